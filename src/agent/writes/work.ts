import { basename, resolve } from "node:path";
import type { Work } from "../../tools/tool";
import { parseCommandLine, type SimpleCommand } from "../../workspace/processes/command-line";
import { repositoryOf } from "../../workspace/walk";
import { isWithin, throughLinks, type Workspace } from "../../workspace/workspace";

// What a command line's text says about the files that it will touch. The record observes what changed. The text only
// widens what is watched, and orders changes within one line, where no scan can be taken.

const MOST_NAMED = 200;
const LOG = /\.log$|^nohup\.out$/;
const REWRITES = /\s--(fix|write|update)|\s-u\b|\b(fix|format|fmt)\b/;
const LOCK_FILE = /lock|^package\.json$|^go\.(mod|sum)$/;

/** Servers write to their logs all the time, which says nothing about a check. */
export function isLog(file: string): boolean {
  return LOG.test(basename(file));
}

function pathsIn(commands: SimpleCommand[], cwd: string): string[] {
  let folder = cwd;
  return commands.flatMap(({ words: [program, ...args], outputs }) => {
    if (program === "cd") folder = resolve(folder, args[0] ?? "");
    const words = [...args, ...outputs].filter((word) => /^[^-\0\n][^\0\n]{0,250}$/.test(word));
    return words.map((word) => resolve(folder, word));
  });
}

/** The paths in the workspace or its repository that the line may mean, through links. Most name no file. */
export function filesNamed({ line, cwd }: Pick<Work, "line" | "cwd">, { roots }: Workspace): string[] {
  const paths = [...new Set(pathsIn(parseCommandLine(line).commands, cwd))].slice(0, MOST_NAMED);
  const tops = roots.map((root) => repositoryOf(root) ?? root);
  return paths
    .filter((file) => tops.some((top) => isWithin(top, file)) && !isLog(file))
    .map(throughLinks)
    .filter((file) => !/[\\/]\.git([\\/]|$)/.test(file));
}

export function hasChecks({ found }: Work): boolean {
  return !!found?.checks.length;
}

/** Whether a check such as `eslint --fix` is meant to change sources. */
export function hasRewritingCheck({ found }: Work): boolean {
  return !!found?.checks.some(({ command }) => REWRITES.test(command));
}

/** Whether a new file can only have been made by one of the line's checks. */
export function onlyChecksCreate(work: Work): boolean {
  const createsNoFile = ({ words: [program], outputs }: SimpleCommand): boolean =>
    (program === "rm" || program === "mkdir") && outputs.length === 0;
  return hasChecks(work) && !!work.found?.writers.every(createsNoFile);
}

/** Returns the test of whether one of the line's other commands names a file, or a folder that holds it. */
export function namedByWriters({ found, cwd }: Work): (file: string) => boolean {
  const writers = found?.writers ?? [];
  const folders = pathsIn(writers, cwd).filter((folder) => !isWithin(folder, cwd));
  // A script in a here-document names its files too.
  const text = writers.flatMap(({ words, outputs, stdin }) => [...words.slice(1), ...outputs, ...stdin]);
  const names = new Set(text.flatMap((each) => [basename(each), ...each.split(/[\s'"`/\\(),;=]+/)]));
  return (file) =>
    names.has(basename(file)) ||
    folders.some((folder) => isWithin(folder, file)) ||
    (!!found?.installs && LOCK_FILE.test(basename(file)));
}
