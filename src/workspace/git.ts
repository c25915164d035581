import { devNull, homedir } from "node:os";
import { join, resolve } from "node:path";
import { stampOf } from "./files";
import { childEnvironment, findProgram } from "./processes/environment";
import { outputOf } from "./processes/launch";
import { repositoryOf } from "./walk";

export interface GitStatus {
  /** Missing on a detached HEAD. */
  branch?: string;
  changed: number;
}

const GIT_TIMEOUT_MS = 10_000;
/** Before 2.36, git takes any other value of `core.fsmonitor`, even "false", for a program to run. */
const NO_PROGRAMS = { "core.fsmonitor": "", "core.hooksPath": devNull, "protocol.allow": "never" };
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

/** `git status` pipes changed files through their filters, and no one switch turns those off. */
interface Filters {
  /** Each of their settings, emptied. */
  off: Record<string, string>;
  sources: string[];
  stamp: string;
}

/** Starting git costs as much as a small command does, so its settings are listed again only when they change. */
const knownFilters = new Map<string, Filters>();

async function filtersOf(top: string, signal: AbortSignal): Promise<Filters["off"]> {
  const stampOfAll = (files: string[]): string => files.map((file) => stampOf(file)).join();
  const known = knownFilters.get(top);
  if (known && known.stamp === stampOfAll(known.sources)) return known.off;
  const listed = await runGit(top, ["config", "--null", "--show-origin", "--name-only", "--list"], signal);
  const fields = listed.split("\0");
  const names = fields.filter((_, index) => index % 2 === 1);
  const off = Object.fromEntries(names.flatMap((name) => (name.startsWith("filter.") ? [[name, ""]] : [])));
  const origins = fields.flatMap((field, index) =>
    index % 2 === 0 && field.startsWith("file:") ? field : [],
  );
  const sources = [...new Set(origins)].map((origin) => resolve(top, origin.slice("file:".length)));
  sources.push(join(top, ".git"), join(homedir(), ".gitconfig"));
  // These bring in files that need not exist yet.
  if (names.some((name) => /^(include|extensions\.worktreeconfig)/.test(name))) knownFilters.delete(top);
  else knownFilters.set(top, { off, sources, stamp: stampOfAll(sources) });
  return off;
}

/** Returns nothing outside a repository, and rejects when git fails. */
export async function readGitStatus(folder: string, signal: AbortSignal): Promise<GitStatus | undefined> {
  const top = repositoryOf(folder);
  if (!top) return undefined;
  const output = await runGit(folder, STATUS_ARGUMENTS, signal, await filtersOf(top, signal));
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
  const overrides: string[] = [];
  for (const [name, value] of Object.entries({ ...NO_PROGRAMS, ...settings })) {
    if (!name.includes("=")) {
      overrides.push("-c", `${name}=${value}`);
      continue;
    }
    // `-c` would cut this name short. Before 2.31, git fails on this option rather than run without the override.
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
