import { existsSync } from "node:fs";
import * as path from "node:path";
import { quote } from "../text/quote";
import { rootOf, throughLinks } from "../workspace/workspace";
import { type Arguments, certain, parseFlags, splitScript, unknownFlag } from "./flags";
import { judgeGit } from "./git";
import type { PathUse } from "./paths";
import { judgeGrep, judgeRipgrep } from "./searchers";
import {
  type Argument,
  beyondPrefixes,
  MAX_ARGUMENTS,
  NeedsApproval,
  NotReadOnly,
  preview,
  requirePath,
  requireTree,
  type Surroundings,
  TOO_MUCH,
} from "./surroundings";
import { isPosix, judgeWindowsBuiltin } from "./windows";

/** Throws unless the program, with these arguments, only reads what needs no approval. */
type Judge = (args: Argument[], around: Surroundings) => void | Promise<void>;

const NOT_THIS_WAY = "With these arguments it is not known to be read-only.";

/** GNU programs take flags after an operand and BSD ones do not, so both readings must pass. */
function withFlags(
  allowed: string,
  check: (parsed: Arguments, around: Surroundings) => void | Promise<void>,
): Judge {
  return async (args, around) => {
    for (const permutes of [true, false]) await check(parseFlags(args, allowed, permutes), around);
  };
}

function onPaths(use: PathUse, allowed: string, maxOperands = Infinity): Judge {
  return withFlags(allowed, ({ operands }, around) => {
    if (operands.length > maxOperands) throw new NotReadOnly(NOT_THIS_WAY);
    for (const { value } of operands) requirePath(around, value, use);
  });
}

function onScript(allowed: string, givenBy: string, isPlain: (script: string) => boolean): Judge {
  return withFlags(allowed, (parsed, around) => {
    const { scripts, files } = splitScript(parsed, givenBy);
    for (const file of files) requirePath(around, file, "read");
    if (!scripts.every((script) => script.length <= 2000 && isPlain(script)))
      throw new NotReadOnly("Its script is not known to be read-only.");
  });
}

/** For programs that open no file. `pattern` sees the arguments with a space after each. */
function shaped(pattern: RegExp): Judge {
  return (args) => {
    if (!pattern.test(args.map((each) => `${certain(each)} `).join(""))) throw new NotReadOnly(NOT_THIS_WAY);
  };
}

const harmless: Judge = () => undefined;

/** Versions of sed disagree on whether a delimiter in brackets ends a pattern, so none may be there. */
const sedPattern = (end: string): string =>
  String.raw`(?:\\[^\nc]|\[(?!\^?\])(?:\[:\w+:\]|[^\][\\\n${end}])+\]|[^\\[\n${end}])*`;
const SED_ADDRESS = String.raw`(?:\d+(?:~\d+)?|\+\d+|\$|/${sedPattern("/")}/I?)`;
const SED_SUBSTITUTION = ["/", "|", "#"]
  .map((end) => String.raw`s[${end}]${sedPattern(end)}[${end}](?:\\.|[^\\\n${end}])*[${end}][gpI\d]*`)
  .join("|");
const SED_COMMAND = new RegExp(
  String.raw`\s*(?:${SED_ADDRESS}(?:,${SED_ADDRESS})? *)?!?(?:\{|(?:[pdqnl=}]|${SED_SUBSTITUTION}) *(?:[;\n]|$|(?=\})))`,
  "gy",
);
const AWK_REACHES_OUT = /system|getline|extension|ARG[CV]|ENVIRON|SYMTAB|@|\\\n|print[^]*[>|]/;
const JQ_REACHES_OUT = /(?<![.\w])(env|ENV|import|include|modulemeta)\b/;

const FIND_SWITCHES =
  /^([()!]|-(a|and|o|or|not|depth|empty|executable|false|true|prune|quit|readable|xdev))$/;
const FIND_PRINTS = /^-(print0?|printf|ls)$/;
const FIND_TESTS =
  /^-(i?(name|path|regex|wholename)|(max|min)depth|[acm](min|time)|newermt|perm|printf|regextype|size|type)$/;
/** What `find -exec` and `xargs` may run: more operands only make these read more files. */
const FILE_READERS = ["cat", "du", "file", "grep", "head", "ls", "stat", "tail", "wc"];

async function judgeFind(args: Argument[], around: Surroundings): Promise<void> {
  const firstTest = args.findIndex(({ value }) => /^(-|[()!]$)/.test(value));
  const starts = firstTest === -1 ? args : args.slice(0, firstTest);
  for (const start of starts)
    requirePath(around, start.kind === "listed" ? start.value : certain(start), "list");
  const rest = args.slice(starts.length).map(certain);
  const listing = starts.map(({ value }) => value);
  let command: string[] | undefined;
  let prints = false;
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    prints ||= FIND_PRINTS.test(word);
    if (word === "-newer") requirePath(around, rest[0] ?? "", "list");
    if (FIND_TESTS.test(word) || word === "-newer") listing.push(word, ...rest.splice(0, 1));
    else if (FIND_SWITCHES.test(word) || FIND_PRINTS.test(word)) listing.push(word);
    else if (word === "-exec") {
      const end = rest.findIndex((each) => each.includes("{}") || each === ";");
      if (rest[end] !== "{}" || !/^[;+]$/.test(rest[end + 1] ?? "")) throw unknownFlag(word);
      command = rest.splice(0, end + 2).slice(0, end);
      // The listing takes the command to succeed, and may start from more names than the shell would give.
      if (prints || rest.length > 0 || listing.includes("-quit")) throw unknownFlag(word);
      listing.push("-print0");
    } else throw unknownFlag(word);
  }
  if (!command) return;
  await judgeOnNames(command, async () => (await preview(around, "find", listing)).split("\0"), around);
}

async function judgeOnNames(
  [name = "", ...args]: string[],
  names: () => Promise<string[]>,
  around: Surroundings,
): Promise<void> {
  if (!FILE_READERS.includes(name)) throw new NotReadOnly(`It runs ${quote(name)} on files that it finds.`);
  const listed = (await names()).filter(Boolean).map((value): Argument => ({ value, kind: "listed" }));
  if (listed.length > MAX_ARGUMENTS) throw new NeedsApproval(TOO_MUCH);
  const fixed = args.map((value) => ({ value }));
  // A filter may leave no name, and `grep -r` then reads the whole folder.
  for (const added of [listed, []]) await judgeProgram(name, [...fixed, ...added], around);
}

/** `input` gives what the command before it in a pipe prints, where that can be known. */
export async function judgeXargs(
  args: Argument[],
  around: Surroundings,
  input?: () => Promise<string>,
): Promise<void> {
  const { flags, operands } = parseFlags(args, "-r -0 -n= --no-run-if-empty --null", false);
  if (!input) throw new NeedsApproval("The arguments that it adds are only known when it runs.");
  const byNul = flags.some(({ name }) => name === "-0" || name === "--null");
  async function names(): Promise<string[]> {
    const text = (await input?.()) ?? "";
    if ((byNul ? /\n/ : /["'\\\0]|[^\S \n]/).test(text))
      throw new NeedsApproval("A name in its input is not plain.");
    return text.split(byNul ? "\0" : /[ \n]/);
  }
  await judgeOnNames(operands.map(certain), names, around);
}

/** Other operators make some shells evaluate an operand as arithmetic, which can run commands. */
function judgeTest(args: Argument[], around: Surroundings): void {
  const [first, second, third, ...more] = args[0]?.value === "!" ? args.slice(1) : args;
  if (!third && /^-[zn]$/.test(certain(first)) && second?.kind !== "listed") return;
  if (!third && /^-[defhLrswx]$/.test(certain(first))) return requirePath(around, certain(second), "list");
  const isComparison = /^(=|==|!=)$/.test(certain(second)) && more.length === 0;
  if (!isComparison || [first, third].some((each) => each?.kind === "listed"))
    throw new NotReadOnly(NOT_THIS_WAY);
}

const judgeDiff = withFlags(
  "-BNabiqrsuwy -U= --brief --color? --recursive --unified?",
  async ({ operands }, around) => {
    for (const { value } of operands) await requireTree(around, value, { followsLinks: true });
  },
);

const ENDS = "-0qv -cn= --bytes= --lines= --quiet";
const PROGRAMS = new Map<string, Judge>(
  Object.entries({
    ":": harmless,
    "[": (args, around) => judgeTest(args.slice(0, -1), around),
    awk: onScript("-Fv=", "", (script) => !AWK_REACHES_OUT.test(script)),
    basename: harmless,
    cat: onPaths("read", "-AETbenstv --number"),
    cksum: onPaths("read", ""),
    cmp: onPaths("read", "-bls"),
    column: onPaths("read", "-t -s="),
    comm: onPaths("read", "-123"),
    command: shaped(/^-[vV] ([\w.+-]+ )+$/),
    cut: onPaths("read", "-s -bcdf= --complement --delimiter= --fields="),
    date(args) {
      if (!args.every((each) => /^(-u$|-I\w*$|\+)/.test(certain(each)))) throw new NotReadOnly(NOT_THIS_WAY);
    },
    df: onPaths("list", "-PThik"),
    diff: (args, around) => beyondPrefixes(() => judgeDiff(args, around)),
    dirname: harmless,
    du: onPaths("list", "-achkmsx -d= --apparent-size --exclude= --max-depth= --summarize"),
    echo: harmless,
    egrep: judgeGrep,
    exit: shaped(/^(\d+ )?$/),
    false: harmless,
    fgrep: judgeGrep,
    file: onPaths("read", "-bi --brief --mime --mime-encoding --mime-type"),
    find: (args, around) => beyondPrefixes(() => judgeFind(args, around)),
    git: judgeGit,
    grep: judgeGrep,
    head: onPaths("read", ENDS),
    hexdump: onPaths("read", "-Ccv -ns="),
    id: shaped(/^(-[gnu]+ )*$/),
    jq: onScript(
      "-CMRScejnrs --compact-output --raw-output --slurp --tab",
      "",
      (filter) => !JQ_REACHES_OUT.test(filter),
    ),
    ls: onPaths(
      "list",
      "-1ACFGRSUXacdghilnoprstuv --all --color? --full-time --group-directories-first --sort= --time-style=",
    ),
    md5sum: onPaths("read", ""),
    nl: onPaths("read", "-bnsvw="),
    nproc: shaped(/^$/),
    od: onPaths("read", "-abcvx -ANjt="),
    paste: onPaths("read", "-s -d="),
    // With `-v` or `%n` it sets a variable, and zsh evaluates the argument of `%d`.
    printf: (args, around) => shaped(/^(?!-)([^%\\]|\\[nt\\]|%%|%-?\d*s)* $/)(args.slice(0, 1), around),
    pwd: shaped(/^(-[LP] )?$/),
    readlink: onPaths("list", "-ef"),
    realpath: onPaths("list", ""),
    rg: judgeRipgrep,
    sed: onScript("-Enr -e= --quiet", "-e", (script) => script.replace(SED_COMMAND, "").trim() === ""),
    seq: harmless,
    set: shaped(/^(-[eux]+ |-[eux]*o pipefail )+$/),
    sha1sum: onPaths("read", ""),
    sha256sum: onPaths("read", ""),
    shasum: onPaths("read", "-a="),
    sleep: harmless,
    sort: onPaths("read", "-MVbcdfghnrsuz -kt= --numeric-sort --reverse --unique"),
    stat: onPaths("list", "-c= --format= --printf="),
    tac: onPaths("read", ""),
    tail: onPaths("read", ENDS),
    test: judgeTest,
    tr: harmless,
    tree: (args, around) => {
      // It takes a flag's value from the next word, and what is attached for more flags.
      if (args.some(({ value }) => /^-\w*[ILP]./.test(value))) throw new NotReadOnly(NOT_THIS_WAY);
      return onPaths("list", "-Fadfhis -ILP= --dirsfirst --gitignore --noreport --prune")(args, around);
    },
    true: harmless,
    type: shaped(/^(-a )?(\w[\w.+-]* )+$/),
    uname: shaped(/^(-[amnoprsv]+ )*$/),
    // A second operand is a file to write.
    uniq: onPaths("read", "-cdiu -f= --count", 1),
    wc: onPaths("read", "-Lclmw --bytes --chars --lines --words"),
    which: shaped(/^(-a )?(\w[\w.+-]* )+$/),
    whoami: shaped(/^$/),
    xxd: onPaths("read", "", 1),
  } satisfies Record<string, Judge>),
);

export async function judgeProgram(name: string, args: Argument[], around: Surroundings): Promise<void> {
  if (!isPosix(around.shell) && name !== "git") return judgeWindowsBuiltin(name, args, around);
  const judge = PROGRAMS.get(name);
  if (!judge) throw new NotReadOnly(`${quote(name)} is not known to be read-only.`);
  requireGenuine(name, around);
  await judge(args, around);
}

/** The workspace could supply a program of this name: through PATH, or because cmd looks in its own folder. */
export function requireGenuine(name: string, { bounds, cwd, shell }: Surroundings): void {
  const folders = [...(shell === "cmd" ? ["."] : []), ...(process.env.PATH ?? "").split(path.delimiter)];
  const endings = [
    "",
    ...(isPosix(shell) && process.platform !== "win32" ? [] : ".com .exe .bat .cmd .ps1 .vbs .js".split(" ")),
  ];
  for (const folder of folders) {
    const absolute = throughLinks(path.resolve(cwd, folder));
    if (path.isAbsolute(folder) && !rootOf(bounds.workspace, absolute)) continue;
    if (endings.some((ending) => existsSync(path.join(absolute, name + ending))))
      throw new NotReadOnly(
        `The workspace has its own ${quote(name)}, which may run in place of the usual one.`,
      );
  }
}
