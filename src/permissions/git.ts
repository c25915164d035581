import * as path from "node:path";
import { quote } from "../text/quote";
import { type Arguments, certain, flagsAmong, hasFlag, parseFlags } from "./flags";
import { requirePlainRepository } from "./git-setup";
import { MATCHING_FLAGS } from "./searchers";
import {
  type Argument,
  beyondPrefixes,
  locate,
  NeedsApproval,
  NotReadOnly,
  preview,
  requirePath,
  requireReached,
  type Surroundings,
} from "./surroundings";

/** These decide which commits and files are shown. */
const CHOOSING = `-0i -CM? -GSn= --after= --all --author= --before= --branches? --cached --committer= --date-order
  --diff-filter= --find-renames? --first-parent --follow --grep= --max-count= --merge-base --merges --no-merges
  --no-renames --not --parents --remotes? --reverse --since= --skip= --staged --tags? --topo-order --until=`;
const PATCH = "-Wpu -U? --check --color-words --function-context --patch --unified? --word-diff?";
const SUMMARY = "-s --name-only --name-status --no-patch --numstat --quiet --shortstat --stat? --summary";
const LAYOUT = `-bwz --abbrev? --abbrev-commit --color? --date= --decorate? --exit-code --format? --graph
  --histogram --ignore-all-space --ignore-blank-lines --ignore-space-change --left-right --no-color --no-decorate
  --no-ext-diff --oneline --patience --pretty? --relative-date`;
const HISTORY = `${CHOOSING} ${SUMMARY} ${LAYOUT}`;
const REFS = "--contains= --format= --list --merged? --no-merged? --points-at= --sort=";

const SUBCOMMANDS = new Map(
  Object.entries({
    blame: "-Mbeflnpstw -C? -L= --date= --line-porcelain --porcelain",
    branch: `${REFS} -arv --all --no-color --remotes --show-current --verbose`,
    "check-ignore": "-nqv --no-index --verbose",
    describe: "--abbrev? --all --always --dirty? --exact-match --long --match= --tags",
    diff: `${HISTORY} ${PATCH}`,
    "for-each-ref": `${REFS} --count=`,
    grep: `${MATCHING_FLAGS} -EILWhp --break --cached --extended-regexp --heading --name-only --untracked`,
    log: `${HISTORY} ${PATCH}`,
    "ls-files": `-cdimostuz --cached --deleted --error-unmatch --exclude-standard --full-name --ignored --modified
      --others --stage`,
    "ls-tree": "-dlrtz --full-name --long --name-only",
    "merge-base": "--all --fork-point --is-ancestor",
    reflog: "-0 -n= --all --date= --oneline",
    remote: "-v --verbose",
    "remote get-url": "--all --push",
    "rev-list": `${CHOOSING} --count --left-right --oneline`,
    "rev-parse": `-q --abbrev-ref? --git-dir --is-inside-work-tree --quiet --short? --show-prefix --show-toplevel
      --symbolic-full-name --verify`,
    shortlog: "-ens --all --email --no-merges --numbered --since= --summary --until=",
    show: `${HISTORY} ${PATCH}`,
    "show-ref": "--heads --tags",
    "stash list": "-0 --date= --oneline",
    // Here `-u` would add the untracked files.
    "stash show": `${SUMMARY} -p -U? --patch`,
    status: "-bsz -u? --branch --ignored? --long --no-renames --porcelain? --short --untracked-files?",
    tag: `${REFS} -l -n?`,
    "worktree list": "--porcelain",
  }),
);
const ENTERS_SUBMODULES = ["describe", "diff", "ls-files", "status"];
const SHOWS_TEXT = ["diff", "grep", "log", "show", "stash show"];
const EXCLUDES = /^:([!^]|\(exclude\))/;
const RAW_HEADER = /^:+\d{6} [\da-f ]+ [A-Z]+\d*$/;
/** Refreshing the index would be a write. */
const UNCHANGING = ["-c", "diff.autoRefreshIndex=false"];
const HARMLESS_OPTIONS = ["--no-optional-locks", "--no-pager", "-P"];

export async function judgeGit(args: Argument[], outer: Surroundings): Promise<void> {
  const around = { ...outer };
  const rest = [...args];
  let name = certain(rest.shift());
  for (; name.startsWith("-"); name = certain(rest.shift())) {
    if (name === "--version" && rest.length === 0) return;
    if (name === "-C") {
      const folder = certain(rest.shift());
      requirePath(around, folder, "list");
      around.cwd = locate(around.cwd, folder);
    } else if (!HARMLESS_OPTIONS.includes(name))
      throw new NeedsApproval(`With ${quote(name)} first, git may read or run anything.`);
  }
  const words = SUBCOMMANDS.has(`${name} ${rest[0]?.value}`) ? [name, certain(rest.shift())] : [name];
  const subcommand = words.join(" ");
  const allowed = name.includes(" ") ? undefined : SUBCOMMANDS.get(subcommand);
  if (allowed === undefined) throw new NotReadOnly(`${quote(`git ${name}`)} is not known to be read-only.`);
  const canShowText = SHOWS_TEXT.includes(subcommand);
  const parsed = canShowText
    ? await beyondPrefixes(() => parseFlags(rest, allowed))
    : parseFlags(rest, allowed);
  const operands = parsed.operands.map(({ value }) => value);
  if (operands.length > 0 && !takesOperands(subcommand, parsed))
    throw new NotReadOnly(`With ${quote(operands[0] ?? "")} it is not known to be read-only.`);
  if (subcommand === "grep" && !hasFlag(parsed, "-e")) {
    certain(parsed.operands[0]);
    operands.shift();
    parsed.separator = parsed.separator ? parsed.separator - 1 : undefined;
  }

  // Remotes, messages and old versions are in no file that could be looked at.
  const addOutput = (gitArgs: string[]): void =>
    void around.sources.add(() => preview(around, "git", ["--no-optional-locks", ...UNCHANGING, ...gitArgs]));
  addOutput([...words, ...rest.map(({ value }) => value)]);
  const findTop = (): Promise<string> =>
    requirePlainRepository(around, ENTERS_SUBMODULES.includes(subcommand));
  const isPatchUsual = subcommand !== "log" && !hasFlag(parsed, SUMMARY);
  const showsText = canShowText && (subcommand === "grep" || isPatchUsual || hasFlag(parsed, `${PATCH} -GS`));
  for (const each of operands.filter((operand) => !EXCLUDES.test(operand)))
    requirePath(around, each, showsText || subcommand === "blame" ? "read" : "list");
  // `git show --stat HEAD:file` still prints the file.
  if (!showsText && subcommand !== "show") return void (await findTop());
  const top = await beyondPrefixes(findTop);
  const revisions = operands.slice(0, parsed.separator);
  const blobs = await requireNamedFiles(around, top, revisions, subcommand === "show");
  const others = revisions.filter((each) => !blobs.includes(each));
  if (!showsText || (blobs.length > 0 && others.length === 0)) return;

  // The listing keeps neither the place of `--not` among the revisions, nor just the names that a glob gives.
  if (hasFlag(parsed, "--not") || parsed.operands.some(({ value, kind }) => kind && /[?[]/.test(value)))
    throw new NeedsApproval("Which files it shows is only known when it runs.");
  const choosing = flagsAmong(parsed, subcommand === "grep" ? "--cached --untracked" : CHOOSING);
  const targets = [
    ...others,
    ...(parsed.separator === undefined ? [] : ["--", ...operands.slice(parsed.separator)]),
  ];
  // A search of the history could be a guess at a key, so all that it searches counts, whether it matches or not.
  const scope = flagsAmong(parsed, "--all --branches? --cached --remotes? --staged --tags?").flatMap(
    (flag) => flag.words,
  );
  if (hasFlag(parsed, "-GS --color-words --word-diff") && subcommand !== "grep")
    addOutput([...words, ...scope, "-p", ...targets]);
  if (subcommand === "grep" && targets.length + scope.length > 0)
    addOutput(["grep", ...scope, "-hI", "-e", "", ...targets]);
  const listing = [
    ...["-c", "diff.relative=false", ...UNCHANGING, ...words],
    ...choosing.flatMap((flag) => flag.words),
    ...(hasFlag(parsed, "--graph") ? ["--topo-order"] : []),
    // The raw form also names the file that another was renamed or copied from.
    ...(subcommand === "grep" ? ["-lz", "--full-name", "-e", ""] : ["--raw", "-z"]),
    ...(subcommand === "log" || subcommand === "show" ? ["--format="] : []),
    ...targets,
  ];
  for (const entry of new Set((await preview(around, "git", listing)).split(/[\0\n]/))) {
    if (!entry || RAW_HEADER.test(entry)) continue;
    const revision = others.find((each) => entry.startsWith(`${each}:`));
    requireReached(around, path.resolve(top, revision ? entry.slice(revision.length + 1) : entry));
  }
}

/** Given a name, these make or change something. */
function takesOperands(subcommand: string, parsed: Arguments): boolean {
  if (subcommand === "branch" || subcommand === "tag")
    return hasFlag(parsed, "-l --contains --list --merged --no-merged --points-at");
  if (subcommand === "reflog") return ["show", "HEAD"].includes(certain(parsed.operands[0]));
  return subcommand !== "remote" && subcommand !== "stash list";
}

/** Judges each `REVISION:PATH` by its path, and returns those that are files. */
async function requireNamedFiles(
  around: Surroundings,
  top: string,
  revisions: string[],
  takesFolders: boolean,
): Promise<string[]> {
  if (revisions.length === 0) return [];
  if (revisions.some((each) => each.includes("\n"))) throw new NeedsApproval("A name holds a line break.");
  const ends = [...new Set(revisions.flatMap((each) => [each, ...each.split(/\.{2,3}(?!\/)/)]))];
  const types = await preview(
    around,
    "git",
    ["cat-file", "--batch-check=%(objecttype)"],
    `${ends.join("\n")}\n`,
  );
  const typeOf = types.split("\n");
  const folder = ends[typeOf.indexOf("tree")];
  if (folder && !takesFolders)
    throw new NeedsApproval(`Git does not give the whole names of the files in ${quote(folder)}.`);
  const blobs = ends.filter((_, index) => typeOf[index] === "blob");
  for (const blob of blobs) {
    const name = /^(?::\d)?[^:]*:([^:]+)$/.exec(blob)?.[1];
    if (!name)
      throw new NeedsApproval(`${quote(blob)} does not say which file it is, so it may hold secrets.`);
    requireReached(around, path.resolve(/^\.\.?\//.test(name) ? around.cwd : top, name));
  }
  return blobs;
}
