import { lstatSync, readlinkSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import * as path from "node:path";
import { quote } from "../text/quote";
import { childEnvironment, findProgram } from "../workspace/processes/environment";
import { runProgram } from "../workspace/processes/launch";
import { differsInUnixTree, hasUnixPaths } from "../workspace/windows-paths";
import { displayPath, throughLinks } from "../workspace/workspace";
import { type Bounds, isLikelySecret, objectionTo, type PathUse } from "./paths";

/** Where one command of a line would run. */
export interface Surroundings {
  bounds: Bounds;
  shell: string;
  /** Absolute, through links. */
  cwd: string;
  signal: AbortSignal;
  /** By `performance.now()`. */
  deadline: number;
  /** What the command has been found to read: files, and ways to get the text that git would show. */
  sources: Set<string | (() => Promise<string>)>;
}

/** One argument as the program would get it. */
export interface Argument {
  value: string;
  /** `listed`: one of several names whose order and number are not certain. `opaque`: `value` means nothing. */
  kind?: "listed" | "opaque";
}

/** Ends the judging of a command. The message is the reason that the user is given. */
export class NeedsApproval extends Error {}

/** The one reason that a remembered prefix can answer. */
export class NotReadOnly extends NeedsApproval {}

/** For a program that finds files by itself: no prefix may stand in for knowing which. */
export async function beyondPrefixes<Result>(judge: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await judge();
  } catch (error) {
    throw error instanceof NotReadOnly ? new NeedsApproval(error.message) : error;
  }
}

export const TOO_MUCH = "It covers too much to be checked beforehand.";
export const MAX_ARGUMENTS = 5000;
export const MAX_PATH = 4096;
const MAX_ENTRIES = 200_000;
/** The system gives up on a longer chain. */
const MAX_LINKS = 40;

export function requireTime({ signal, deadline }: Pick<Surroundings, "signal" | "deadline">): void {
  if (signal.aborted || performance.now() > deadline) throw new NeedsApproval(TOO_MUCH);
}

/**
 * The file that a command would open. Unlike `path.resolve`, it follows a link before the `..` after it, and
 * unlike `realpath`, a link to a file that does not exist yet. It stops at `/proc`, whose links lead elsewhere
 * for each process.
 */
export function locate(cwd: string, given: string): string {
  if (process.platform === "win32") return throughLinks(path.resolve(cwd, given));
  let at = path.isAbsolute(given) ? "/" : cwd;
  const rest = given.split("/").reverse();
  for (let links = 0; rest.length > 0 && at !== "/proc" && links <= MAX_LINKS;) {
    const name = rest.pop() ?? "";
    if (name.includes("\ufffd")) throw new NeedsApproval(`${quote(name)} may not be the file's real name.`);
    at = path.join(at, name);
    const target = linkAt(at);
    if (target === undefined) continue;
    links++;
    at = path.isAbsolute(target) ? "/" : path.dirname(at);
    rest.push(...target.split("/").reverse());
  }
  return throughLinks(at);
}

function linkAt(file: string): string | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(file) : undefined;
  } catch {
    return undefined;
  }
}

export function requirePath(around: Surroundings, given: string, use: PathUse): void {
  if (given === "/dev/null") return;
  requireTime(around);
  if (given.length > MAX_PATH) throw new NeedsApproval(TOO_MUCH);
  if (hasUnixPaths(around.shell) && differsInUnixTree(around.cwd, given))
    throw new NeedsApproval(`${quote(given)} may be another file to ${around.shell} than to Windows.`);
  // Merely resolving a network path on Windows would connect to its host.
  const isRemote = process.platform === "win32" && /^[\\/]{2}/.test(given);
  const file = isRemote ? given : locate(around.cwd, given);
  const objection = objectionTo(file, use, around.bounds, path.resolve(around.cwd, given));
  if (objection) throw new NeedsApproval(`${quote(given)} ${objection}.`);
  if (use === "read") around.sources.add(file);
}

/** For a file that the command comes upon by itself. */
export function requireReached(around: Surroundings, file: string): void {
  const objection = objectionTo(file, "read", around.bounds);
  if (!objection) return void around.sources.add(file);
  const name = quote(displayPath(around.bounds.workspace, file));
  throw new NeedsApproval(`It would read ${name}, which ${objection}.`);
}

/** For a program that reads all under a folder, ignored files too. */
export async function requireTree(
  around: Surroundings,
  given: string,
  {
    followsLinks = false,
    skips,
  }: { followsLinks?: boolean; skips?: (name: string, isFolder: boolean) => boolean },
): Promise<void> {
  requirePath(around, given, "read");
  const folders = new Set([locate(around.cwd, given)]);
  let count = 0;
  for (const folder of folders) {
    requireTime(around);
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      if (++count > MAX_ENTRIES) throw new NeedsApproval(TOO_MUCH);
      const isLink = entry.isSymbolicLink();
      if (isLink && !followsLinks) continue;
      const isDoubtful = isLink || (entry.isDirectory() && entry.name.includes("\ufffd"));
      const file = isDoubtful ? locate(folder, entry.name) : path.join(folder, entry.name);
      const isFolder = (isLink ? await stat(file).catch(() => entry) : entry).isDirectory();
      if (skips?.(entry.name, isFolder)) continue;
      (isFolder ? folders : around.sources).add(file);
      if (isLink || (!isFolder && isLikelySecret(file))) requireReached(around, file);
    }
  }
}

/**
 * What a program prints, whatever its exit code. Only for a call that is known to be read-only: which files git
 * or ripgrep would open is best answered by git or ripgrep.
 */
export function preview(around: Surroundings, name: string, args: string[], input = ""): Promise<string> {
  requireTime(around);
  // Windows has an unrelated program of that name, whose silence would pass for an empty list.
  if (name === "find" && process.platform === "win32")
    throw new NeedsApproval("Which files it finds is only known when it runs.");
  const program = findProgram(name);
  if (!program) throw new NotReadOnly(`${quote(name)} is not installed in a usual place.`);
  const options = {
    cwd: around.cwd,
    env: childEnvironment(),
    signal: around.signal,
    timeout: Math.ceil(Math.max(1, around.deadline - performance.now())),
  };
  return runProgram(program, args, { ...options, input }).then(
    ({ stdout }) => stdout,
    (error: NodeJS.ErrnoException) => {
      throw new NeedsApproval(error.code === "ENOENT" ? "Its folder does not exist." : TOO_MUCH);
    },
  );
}
