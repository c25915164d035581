import * as path from "node:path";
import { userFile } from "../permissions/paths";
import { sha256 } from "../text/hash";
import { quote } from "../text/quote";
import { abbreviateHome, displayPath, type Workspace } from "../workspace/workspace";
import { type Config, readConfigFile } from "./config-file";
import { type Recipe, recipeFor } from "./launch";
import { serverId } from "./names";
import { isObject, type Json } from "./schema";

export interface Definition extends Recipe {
  name: string;
  /** Its part of a tool's name. No other server has it. */
  id: string;
  /** Missing for the user's setting. */
  file?: string;
  /** Where it is defined, for people. */
  source: string;
  /** The workspace folder that defines it. The user's own servers have none. */
  root?: string;
  /** What the user's answer about it is stored under. Missing if it needs no approval. */
  approvalScope?: string;
  /** Changes with anything that an approval covers. */
  sha256: string;
  /** Tells it from any other server, and from another program under its name. */
  fingerprint: string;
}

export interface Problem {
  file?: string;
  message: string;
  /** The file could not be parsed, so not even the names of its servers are known. */
  isWholeFile?: boolean;
}

type Source = Pick<Definition, "file" | "source" | "root">;

const WORKSPACE_FILES = [path.join(".vscode", "mcp.json"), ".mcp.json"];
export const SETTING = "tally.mcp.servers";
const MAX_SERVERS = 30;
/** Nobody can approve what does not fit on the screen. */
const MAX_SUMMARY = { length: 4000, lines: 60 };

/** The user's servers, then each folder's. Of one name, the user's wins, and within a folder the first. */
export async function readDefinitions(
  workspace: Workspace,
  setting: Json = {},
): Promise<{ definitions: Definition[]; problems: Problem[] }> {
  const ownFile = userFile("mcp.json");
  const sources: Source[] = [
    { source: SETTING },
    { file: ownFile, source: abbreviateHome(ownFile) },
    ...workspace.roots.flatMap((root) =>
      WORKSPACE_FILES.map((name) => path.join(root, name)).map((file) => ({
        file,
        root,
        source: displayPath(workspace, file),
      })),
    ),
  ];
  const definitions: Definition[] = [];
  const problems: Problem[] = [];
  const named: { name: string; root?: string }[] = [];
  for (const from of sources) {
    const { file, source, root } = from;
    const fail = (message: string, isWholeFile = false): undefined =>
      void problems.push({ file, message, isWholeFile });
    const config: Config | undefined = file
      ? await readConfigFile(file).catch(({ message }: Error) =>
          fail(`${source} cannot be used. ${message}`, true),
        )
      : { servers: setting, inputs: [] };
    for (const [name, entry] of Object.entries(config?.servers ?? {})) {
      if (named.some((other) => other.name === name && (!other.root || other.root === root))) continue;
      if (named.push({ name, root }) > MAX_SERVERS) {
        fail(`${source} takes the MCP servers past the limit of ${MAX_SERVERS}. Remove some.`);
        break;
      }
      if (isObject(entry) && entry.disabled === true) continue;
      try {
        const recipe = await recipeFor(entry, config?.inputs ?? [], [
          root ?? workspace.roots[0],
          ...workspace.roots,
        ]);
        definitions.push(define(name, from, recipe, definitions));
      } catch (error) {
        fail(`The MCP server ${quote(name)} in ${source} cannot be used. ${(error as Error).message}`);
      }
    }
  }
  return { definitions, problems };
}

function define(name: string, from: Source, recipe: Recipe, earlier: Definition[]): Definition {
  const { summary, inputs, wantsSandbox } = recipe;
  const approvalScope = from.root ?? (wantsSandbox ? (from.file ?? SETTING) : undefined);
  if (
    approvalScope &&
    (summary.length > MAX_SUMMARY.length || summary.split("\n").length > MAX_SUMMARY.lines)
  ) {
    throw new Error(
      `It is too long to show for approval (over ${MAX_SUMMARY.length} characters or ${MAX_SUMMARY.lines} lines). Shorten it.`,
    );
  }
  const id = serverId(
    name,
    from.file ?? "",
    earlier.map((each) => each.id),
  );
  const hash = sha256(JSON.stringify([recipe.launch(), inputs, ...(wantsSandbox ? ["no sandbox"] : [])]));
  const fingerprint = fingerprintOf(approvalScope, name, hash);
  return { ...recipe, ...from, name, id, approvalScope, sha256: hash, fingerprint };
}

export function fingerprintOf(approvalScope: string | undefined, name: string, hash: string): string {
  return sha256(JSON.stringify([approvalScope, name, hash]));
}
