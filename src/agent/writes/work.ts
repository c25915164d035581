import { readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import picomatch from "picomatch";
import type { Work } from "../../tools/tool";
import { parseCommandLine, type SimpleCommand } from "../../workspace/processes/command-line";
import { repositoryOf } from "../../workspace/walk";
import { isWithin, throughLinks, type Workspace } from "../../workspace/workspace";

// What a command line's text says about the files that it will touch. The record observes what changed. The text only
// widens what is watched, and tells a command's own files from a check's output where no scan lies between the two.

const MOST_NAMED = 200;
const MOST_MATCHES = 20;
const PATH_IN_SCRIPT = /[\w./@*-]+/g;
/** With few stars, as matching backtracks and the text is the model's. */
const GLOB = /^([^*?]*[*?]){1,3}[^*?]*$/;
const LOG = /\.log$|^nohup\.out$/;
const REWRITES = /\s--(fix|write|update)|\s-u\b|\b(fix|format|fmt)\b/;
const LOCK_FILE = /lock|^package\.json$|^go\.(mod|sum)$/;

/** Servers write to their logs all the time, which says nothing about a check. */
export function isLog(file: string): boolean {
  return LOG.test(basename(file));
}

/** Each word that may be a path, or a pattern of paths. With `inScripts`, also those within a script's text. */
function pathsIn(commands: SimpleCommand[], cwd: string, inScripts = false): string[] {
  let folder = cwd;
  return commands.flatMap(({ words: [program, ...args], outputs, stdin }) => {
    if (program === "cd") folder = resolve(folder, args[0] ?? "");
    const inner = inScripts ? [...args, ...stdin].flatMap((text) => text.match(PATH_IN_SCRIPT) ?? []) : [];
    const words = [...args, ...outputs, ...inner.filter((word) => word.includes("."))];
    return words.filter((word) => /^[^-\0\n][^\0\n]{0,250}$/.test(word)).map((word) => resolve(folder, word));
  });
}

function matcherOf(pattern: string): (name: string) => boolean {
  return picomatch(basename(pattern) || "/", { noextglob: true, nobrace: true, nonegate: true });
}

/** A pattern that matches much, such as all of a build, means no file in particular. */
function expand(pattern: string): string[] {
  if (!GLOB.test(basename(pattern))) return [pattern];
  try {
    const isMatch = matcherOf(pattern);
    const names = readdirSync(dirname(pattern)).filter((name) => isMatch(name));
    return names.length > MOST_MATCHES ? [] : names.map((name) => join(dirname(pattern), name));
  } catch {
    return [];
  }
}

/** The paths in the workspace or its repository that the line may mean, through links. Most name no file. */
export function filesNamed({ line, cwd }: Pick<Work, "line" | "cwd">, { roots }: Workspace): string[] {
  const tops = roots.map((root) => repositoryOf(root) ?? root);
  return [...new Set(pathsIn(parseCommandLine(line).commands, cwd, true))]
    .filter((file) => tops.some((top) => isWithin(top, file)))
    .slice(0, MOST_NAMED)
    .flatMap(expand)
    .filter((file) => !isLog(file))
    .map(throughLinks)
    .filter((file) => !/[\\/]\.git([\\/]|$)/.test(file));
}

export function hasChecks({ found }: Work): boolean {
  return !!found?.checks.length;
}

/** Whether a check such as `eslint --fix` is meant to change sources. */
export function hasRewritingCheck({ found }: Work): boolean {
  return !!found?.checks.some((title) => REWRITES.test(title));
}

/** Whether a new file can only have been made by one of the line's checks. */
export function onlyChecksCreate(work: Work): boolean {
  const createsNoFile = ({ words: [program], outputs }: SimpleCommand): boolean =>
    (program === "rm" || program === "mkdir") && outputs.length === 0;
  return hasChecks(work) && !!work.found?.writers.every(({ command }) => createsNoFile(command));
}

/** Returns the test of whether one of the line's other commands names a file, or a folder that holds it. */
export function namedByWriters({ found, cwd }: Work): (file: string) => boolean {
  const writers = found?.writers.map(({ command }) => command) ?? [];
  const folders = (found?.writers ?? [])
    .flatMap((writer) => pathsIn([writer.command], writer.cwd ?? cwd))
    .filter((folder) => !isWithin(folder, cwd));
  const patterns = folders
    .filter((each) => GLOB.test(basename(each)))
    .map((each) => [dirname(each), matcherOf(each)] as const);
  // A script in a here-document names its files too.
  const text = writers.flatMap(({ words, outputs, stdin }) => [...words.slice(1), ...outputs, ...stdin]);
  const names = new Set(text.flatMap((each) => [basename(each), ...each.split(/[\s'"`/\\(),;=]+/)]));
  return (file) =>
    names.has(basename(file)) ||
    folders.some((folder) => isWithin(folder, file)) ||
    patterns.some(([folder, isMatch]) => dirname(file) === folder && isMatch(basename(file))) ||
    (!!found?.installs && LOCK_FILE.test(basename(file)));
}
