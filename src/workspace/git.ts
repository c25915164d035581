import { devNull } from "node:os";
import { childEnvironment, findProgram } from "./processes/environment";
import { outputOf } from "./processes/launch";
import { repositoryOf } from "./walk";

export interface GitStatus {
  /** Missing on a detached HEAD. */
  branch?: string;
  changed: number;
}

const GIT_TIMEOUT_MS = 10_000;
const NO_PROGRAMS = { "core.fsmonitor": "false", "core.hooksPath": devNull, "protocol.allow": "never" };
const STATUS_ARGUMENTS = [
  "status",
  "--porcelain=v2",
  "--branch",
  "-z",
  "--untracked-files=normal",
  "--no-renames",
  "--no-ahead-behind",
  // Looking inside a submodule would use that repository's own filters.
  "--ignore-submodules=dirty",
];

/** Returns nothing outside a repository, and rejects when git fails. */
export async function readGitStatus(folder: string, signal: AbortSignal): Promise<GitStatus | undefined> {
  if (!repositoryOf(folder)) return undefined;
  // `git status` pipes changed files through their filters, and no one switch turns those off.
  const names = await runGit(folder, ["config", "--null", "--name-only", "--list"], signal);
  const filters = names.split("\0").filter((name) => name.startsWith("filter."));
  const unfiltered = Object.fromEntries(filters.map((name) => [name, ""]));
  const output = await runGit(folder, STATUS_ARGUMENTS, signal, unfiltered);
  const records = output.split("\0").filter(Boolean);
  const head = records.find((record) => record.startsWith("# branch.head "))?.slice("# branch.head ".length);
  if (head === undefined) throw new Error("git status named no branch.");
  return {
    branch: head === "(detached)" ? undefined : head,
    changed: records.filter((record) => !record.startsWith("#")).length,
  };
}

/** Takes no lock, and starts none of the programs that a repository can name, but for its filters. */
export async function runGit(
  cwd: string,
  args: string[],
  signal: AbortSignal,
  settings: Record<string, string> = {},
): Promise<string> {
  const program = findProgram("git");
  if (!program) throw new Error("git is not installed.");
  const inherited = Object.entries(childEnvironment()).filter(([name]) => !name.startsWith("GIT_"));
  const env: NodeJS.ProcessEnv = {
    ...Object.fromEntries(inherited),
    GIT_OPTIONAL_LOCKS: "0",
    GIT_NO_LAZY_FETCH: "1",
  };
  // Unlike `-c`, this works for a name with "=" in it, and a git too old for it fails rather than ignores it.
  const overrides: string[] = [];
  for (const [name, value] of Object.entries({ ...NO_PROGRAMS, ...settings })) {
    const variable = `TALLY_GIT_${overrides.length}`;
    env[variable] = value;
    overrides.push(`--config-env=${name}=${variable}`);
  }
  return outputOf(program, [...overrides, ...args], {
    cwd,
    env,
    signal,
    timeout: GIT_TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
}
