import { execFile } from "node:child_process";
import { lstatSync, readlinkSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import * as path from "node:path";
import { quote } from "../text/quote";
import { childEnvironment, findProgram } from "../workspace/environment";
import { displayPath, throughLinks } from "../workspace/workspace";
import { type Bounds, isLikelySecret, objectionTo, type PathUse } from "./paths";

/** Where one command of a line would run. */
export interface Scene {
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

export function requireTime({ signal, deadline }: Pick<Scene, "signal" | "deadline">): void {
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

export function requirePath(scene: Scene, given: string, use: PathUse): void {
  if (given === "/dev/null") return;
  requireTime(scene);
  if (given.length > MAX_PATH) throw new NeedsApproval(TOO_MUCH);
  // Merely resolving a network path on Windows would connect to its host.
  const isRemote = process.platform === "win32" && /^[\\/]{2}/.test(given);
  const file = isRemote ? given : locate(scene.cwd, given);
  const objection = objectionTo(file, use, scene.bounds, path.resolve(scene.cwd, given));
  if (objection) throw new NeedsApproval(`${quote(given)} ${objection}.`);
  if (use === "read") scene.sources.add(file);
}

/** For a file that the command comes upon by itself. */
export function requireReached(scene: Scene, file: string): void {
  const objection = objectionTo(file, "read", scene.bounds);
  if (!objection) return void scene.sources.add(file);
  const name = quote(displayPath(scene.bounds.workspace, file));
  throw new NeedsApproval(`It would read ${name}, which ${objection}.`);
}

/** For a program that reads all under a folder, ignored files too. */
export async function requireTree(
  scene: Scene,
  given: string,
  {
    followsLinks = false,
    skips,
  }: { followsLinks?: boolean; skips?: (name: string, isFolder: boolean) => boolean },
): Promise<void> {
  requirePath(scene, given, "read");
  const folders = new Set([locate(scene.cwd, given)]);
  let count = 0;
  for (const folder of folders) {
    requireTime(scene);
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      if (++count > MAX_ENTRIES) throw new NeedsApproval(TOO_MUCH);
      const isLink = entry.isSymbolicLink();
      if (isLink && !followsLinks) continue;
      const isDoubtful = isLink || (entry.isDirectory() && entry.name.includes("\ufffd"));
      const file = isDoubtful ? locate(folder, entry.name) : path.join(folder, entry.name);
      const isFolder = (isLink ? await stat(file).catch(() => entry) : entry).isDirectory();
      if (skips?.(entry.name, isFolder)) continue;
      (isFolder ? folders : scene.sources).add(file);
      if (isLink || (!isFolder && isLikelySecret(file))) requireReached(scene, file);
    }
  }
}

/**
 * What a program prints, whatever its exit code. Only for a call that is known to be read-only: which files git
 * or ripgrep would open is best answered by git or ripgrep.
 */
export function preview(scene: Scene, name: string, args: string[], input = ""): Promise<string> {
  requireTime(scene);
  const program = findProgram(name);
  if (!program) throw new NotReadOnly(`${quote(name)} is not installed in a usual place.`);
  const options = {
    cwd: scene.cwd,
    env: childEnvironment(),
    signal: scene.signal,
    timeout: Math.ceil(Math.max(1, scene.deadline - performance.now())),
    maxBuffer: 64 * 1024 * 1024,
    windowsHide: true,
  };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, options, (error, output) => {
      if (!error || typeof error.code === "number") resolve(output);
      else reject(new NeedsApproval(error.code === "ENOENT" ? "Its folder does not exist." : TOO_MUCH));
    });
    child.stdin?.on("error", () => undefined).end(input);
  });
}
