import { existsSync } from "node:fs";
import * as path from "node:path";
import { findProgram } from "./processes/environment";
import { runProgram } from "./processes/launch";
import { NEVER_LISTED, rulesAbove } from "./walk";
import { rootOf, throughLinks, type Workspace } from "./workspace";

/** Past this the walker takes over, which never holds the whole list. */
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

export interface Narrowing {
  /** A pattern over bytes that a line of the file must match. */
  content?: string;
  /** A glob that the file's name must match. */
  name?: string;
}

/** The ripgrep of the VS Code at `appRoot`, whose place differs between builds. */
export function ripgrepIn(appRoot: string): string | undefined {
  const name = process.platform === "win32" ? "rg.exe" : "rg";
  const folders = ["ripgrep/bin", `ripgrep-universal/bin/${process.platform}-${process.arch}`];
  return ["node_modules", "node_modules.asar.unpacked"]
    .flatMap((modules) => folders.map((folder) => path.join(appRoot, modules, "@vscode", folder, name)))
    .find((file) => existsSync(file));
}

/**
 * The regular files under `folder` that ripgrep finds, in no order. They may include some that the walker would
 * ignore. Returns nothing if there is no ripgrep, or if it failed.
 */
export async function ripgrepFiles(
  workspace: Workspace,
  folder: string,
  { content, name }: Narrowing,
  signal: AbortSignal,
): Promise<string[] | undefined> {
  const program = programFor(workspace);
  if (!program) return undefined;
  // Left to itself, ripgrep reads ignore files above the repository too. Of those that the walker reads, the
  // nearest are safe to pass: no other can overrule them.
  const above = (await rulesAbove(folder, rootOf(workspace, folder))).at(-1);
  const cwd = above?.folder ?? folder;
  const args = [
    ...["--no-config", "--no-messages", "--no-ignore-messages", "--null", "--hidden"],
    ...["--no-require-git", "--no-ignore-global", "--no-ignore-parent"],
    ...(above?.files ?? []).map((file) => `--ignore-file=${file}`),
    ...[...NEVER_LISTED].map((each) => `--glob=!${each}`),
    ...(name ? [`--type-add=wanted:${name}`, "--type=wanted"] : []),
    ...(content === undefined ? ["--files"] : ["--files-with-matches", `--regexp=${content}`]),
    `.${path.sep}${path.relative(cwd, folder)}`,
  ];
  const output = await runProgram(program, args, { cwd, env: {}, signal, maxBuffer: MAX_OUTPUT_BYTES }).then(
    // 1 is for no match. 2 with no message is for a file that could not be read, which the walker skips too.
    ({ exit, stdout, stderr }) => (exit === 0 || (exit <= 2 && stderr === "") ? stdout : undefined),
    () => undefined,
  );
  signal.throwIfAborted();
  const prefix = path.join(cwd, path.sep);
  return output
    ?.split("\0")
    .slice(0, -1)
    .map((file) => prefix + file.slice(2));
}

function programFor(workspace: Workspace): string | undefined {
  if (!workspace.trusted) return undefined;
  if (workspace.ripgrep) return workspace.ripgrep;
  const found = findProgram("rg");
  // PATH may lead into the repository, as under `npm run`, and a search needs no approval.
  const isForeign = found && [found, throughLinks(found)].every((file) => !rootOf(workspace, file));
  return isForeign ? found : undefined;
}
