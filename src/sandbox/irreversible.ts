import { lstatSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Line, Site } from "../checks/line";
import { programName } from "../checks/names";
import { quote } from "../text/quote";
import type { Concern } from "../transcript/access";
import { runGit } from "../workspace/git";
import { repositoryOf } from "../workspace/walk";
import { LIST_IGNORED, REMADE } from "./rescue";

// What a sandboxed command could do in the workspace that undo cannot bring back, as far as its words show.

const HISTORY = "It rewrites git's history, which undo cannot bring back.";
/** By git's subcommand: the arguments that make it so, each after a space. */
const GIT: Record<string, [RegExp, string]> = {
  stash: [/^ (drop|clear)\b/, "It drops a stash, which undo cannot bring back."],
  branch: [
    / (-[a-z]*[dDMCf][a-z]*|--delete|--force)( |$)/,
    "It drops a branch, which undo cannot bring back.",
  ],
  checkout: [/ -B/, HISTORY],
  switch: [/ (-C|--force-create)/, HISTORY],
  tag: [/ (-[df]|--delete|--force)( |$)/, HISTORY],
  commit: [/ --amend\b/, HISTORY],
  // With a path, or with no other commit than HEAD, only the index and the files change.
  reset: [
    /^(?!.* -- ).* (\S*[~^]\d*|\S*@\{\S+|[\da-f]{7,40}|origin\/\S+|main|master)( --?\w+)*$| --(hard|soft|keep|mixed) (?!HEAD$)\S/,
    HISTORY,
  ],
  rebase: [/^(?! --(abort|continue|quit)$)/, HISTORY],
  "filter-branch": [/^/, HISTORY],
  "filter-repo": [/^/, HISTORY],
  "update-ref": [/^/, HISTORY],
  reflog: [/^ (expire|delete|drop)\b/, HISTORY],
  prune: [/^/, HISTORY],
  gc: [/ --prune/, HISTORY],
  push: [/ (-[a-z]*[fd]\b|--(force|delete|mirror|prune)|[+:]\S)/, HISTORY],
};

export interface Judging {
  /** Whether the agent's calls were running at this time. */
  wasAgentsTime: (ms: number) => boolean;
  signal: AbortSignal;
}

export async function irreversibleIn(
  { all, sites, source, cwd }: Line,
  judging: Judging,
): Promise<Concern[]> {
  const concerns: Concern[] = [];
  for (const site of all) {
    const why = await whyIrreversible(site, all, cwd, judging);
    const { start = 0, end = source.length } = (sites.includes(site) && site.command.source) || {};
    if (why) concerns.push({ start, end, why });
  }
  return concerns;
}

async function whyIrreversible(
  site: Site,
  all: Site[],
  start: string,
  judging: Judging,
): Promise<string | undefined> {
  const [program, args] = [programName(site.words[0]), site.words.slice(1)];
  const named = args.filter((word) => !word.startsWith("-"));
  const removing = (targets: string[], folder = site.directory): Promise<string | undefined> =>
    whyLost(targets, folder ?? start, judging);
  if (/^(rm|unlink|shred|rimraf)$/.test(program))
    return removing(named.filter((word) => !isTemporary(word, all)));
  const removes = (words: string[]): boolean => words.includes("-delete") || words.includes("rm");
  const feedsRemoval = all.some(
    ({ words, command }) =>
      words[0] === "xargs" && removes(words) && command.source?.start === site.command.pipedInto,
  );
  if (program === "find" && (removes(args) || feedsRemoval)) {
    const folders = startsOfFind(args);
    const names = args.filter((_, at) => /^-i?name$/.test(args[at - 1] ?? ""));
    if (names.length > 0 && names.every((name) => REMADE.test(name))) return undefined;
    return removing(
      names.length > 0 ? folders.flatMap((folder) => names.map((name) => `${folder}/*${name}`)) : folders,
    );
  }
  if (feedsRemoval)
    return removing(program === "ls" || program === "echo" ? (named.length > 0 ? named : ["."]) : []);
  if (program !== "git") return undefined;

  const [subcommand = "", ...rest] = gitArguments(site);
  const text = rest.map((word) => ` ${word.replaceAll(" ", "_")}`).join("");
  const takesIgnored =
    subcommand === "clean" && / -[a-z]*[xX]/.test(text) && !/ (-[a-zX]*n|--dry-run)/.test(text);
  const paths = rest.filter((word) => !word.startsWith("-"));
  if (takesIgnored) return removing(paths.length > 0 ? paths : ["."]);
  const [pattern, why] = (Object.hasOwn(GIT, subcommand) && GIT[subcommand]) || [];
  return pattern?.test(text) ? why : undefined;
}

/** The folders that `find` searches: those before its first test, or else the current one. */
function startsOfFind(args: string[]): string[] {
  const words = args.filter((word) => !/^-[HLP]$/.test(word));
  const firstTest = words.findIndex((word) => /^[-(!]/.test(word));
  const starts = firstTest === -1 ? words : words.slice(0, firstTest);
  return starts.length > 0 ? starts : ["."];
}

/** From the subcommand on, less what only keeps it quiet. */
export function gitArguments({ words }: Site): string[] {
  const args = words.slice(1).filter((word) => word !== "-q" && word !== "--quiet");
  return args.slice(
    args.findIndex((word, index) => !word.startsWith("-") && !/^-[Cc]$/.test(args[index - 1] ?? "")),
  );
}

/** Whether it begins with a variable that the line itself has set to a place for temporary files. */
function isTemporary(word: string, all: Site[]): boolean {
  const name = /^\$\{?(\w+)/.exec(word)?.[1];
  const isSet = ({ command }: Site): boolean =>
    command.assignments.some((each) => new RegExp(`^${name}="?(\\$\\(mktemp|/tmp/)`).test(each));
  return !!name && (name === "TMPDIR" || all.some(isSet));
}

async function whyLost(
  targets: string[],
  folder: string,
  { wasAgentsTime, signal }: Judging,
): Promise<string | undefined> {
  const top = repositoryOf(folder);
  if (targets.some((target) => /(^|\/)\.git(\/(?!.*\.lock$)|$)/.test(target))) return HISTORY;
  // A variable may stand for any name.
  const patterns = targets
    .map((target) => resolve(folder, target.replace(/\$\(.*\)|\$\{?\w+\}?|\{.*\}/g, "*")))
    .filter((path) => top && `${path}/`.startsWith(`${top}/`));
  if (!top || patterns.length === 0) return undefined;
  // Git lists an ignored folder whole, so what is named inside one is asked about by itself.
  const [listed, inside] = await Promise.all([
    runGit(
      top,
      [
        ...LIST_IGNORED.slice(0, patterns.some((path) => /[*?]/.test(path)) ? -1 : undefined),
        "--",
        ...patterns,
      ],
      signal,
    ).catch(() => ""),
    runGit(top, ["-c", "core.quotePath=false", "check-ignore", "--", ...patterns], signal).catch(() => ""),
  ]);
  const isNamed = (file: string): boolean =>
    !patterns.some((path) => path.startsWith(`${file}/`) && !/[*?]/.test(path));
  const lost = [...listed.split("\0"), ...inside.split("\n")]
    .filter((path) => path && !path.split("/").some((name) => REMADE.test(name)))
    .map((path) => resolve(top, path))
    .find((file) => {
      const stats = isNamed(file) && lstatSync(file, { throwIfNoEntry: false });
      return stats && !wasAgentsTime(stats.birthtimeMs);
    });
  return (
    lost &&
    `It removes ${quote(basename(lost))}, which git ignores and the agent did not make. Undo cannot bring that back.`
  );
}
