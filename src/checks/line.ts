import { existsSync } from "node:fs";
import * as path from "node:path";
import { compilePattern } from "../rules/pattern";
import { shortHash } from "../text/hash";
import { checkKey } from "../transcript/facts";
import type { Rules } from "../transcript/readings";
import {
  bareCommand,
  type CommandLine,
  parseCommandLine,
  type SimpleCommand,
} from "../workspace/processes/command-line";
import type { Shell } from "../workspace/processes/shell";
import { fromUnixFolder, hasUnixPaths } from "../workspace/windows-paths";
import { displayPath, resolvePath, type Workspace } from "../workspace/workspace";
import {
  changesNothing,
  installPlace,
  isAssertion,
  isReader,
  isUsualCheck,
  programName,
  runsNoTests,
  showsFiles,
} from "./names";

/** A command as it stands in a line, before it runs. */
export interface Site extends Invocation {
  id: number;
  command: SimpleCommand;
  /** Its source text. */
  text: string;
  /** `group`: a function, or a shell whose script has sites of its own. Only a `program` may be a runner. */
  role: "program" | "assertion" | "reader" | "group";
  /** What it is called if it is a check. */
  title: string;
  /** Where it runs if every `cd` before it succeeds. Missing if that is only known at run time. */
  directory?: string;
  /** It is a check whatever it prints: by a usual name, by the workspace's rules, or from an earlier run. */
  isCheck: boolean;
  /** Its name in the workspace's rules. */
  name?: string;
  mayWrite: boolean;
  /** Stands for what it is fed apart from its words, which makes it another check. */
  input?: string;
  /** It hands a pipeline to a shell that is not traced, so its exit status may be a filter's. */
  isOpaque: boolean;
  /** For `bash -c '…'`: the script, and which of the command's words it is. */
  nested?: Script & { word: number };
}

export interface Script extends Omit<CommandLine, "commands"> {
  source: string;
  shell: Shell["name"];
  sites: Site[];
}

export interface Line extends Script {
  cwd: string;
  isVerify: boolean;
  /** The sites of nested scripts too, by id. */
  all: Site[];
}

export interface Surroundings {
  workspace: Workspace;
  shell: Shell;
  declaredChecks: Rules["checks"];
  /** Whether a check with this key has run in the chat. */
  isCheck(key: string): boolean;
}

type Invocation = Pick<SimpleCommand, "words" | "assignments">;

interface Variable {
  name: string;
  text: string;
  isExported: boolean;
}

const MAX_NESTING = 2;
const MAX_TITLE = 200;

export function readLine(source: string, cwd: string, around: Surroundings, isVerify = false): Line {
  const all: Site[] = [];

  function readScript(text: string, shell: Shell["name"], start: string | undefined, depth: number): Script {
    const { commands, ...parsed } = parseCommandLine(text);
    // A line that cannot be parsed may still print a runner's summary.
    const known = parsed.valid ? commands : [bareCommand(text.split(/\s+/))];
    const directories = locate(known, start, around.workspace, shell);
    const variables: Variable[] = [];
    const sites = known.map((command, index) => {
      const site = siteOf(command, text, variables, directories[index], parsed.valid ? around : undefined);
      variables.push(...variablesSetBy(command));
      // A function that is named as an installer is taken to be one.
      if (parsed.functions.includes(site.words[0] ?? "") && !installPlace(site.words)) becomeGroup(site);
      all.push(Object.assign(site, { id: all.length }));
      const word = depth < MAX_NESTING && !site.isCheck ? scriptWordOf(site) : undefined;
      if (word === undefined) return site;
      const name = programName(site.words[0]) as Shell["name"];
      const count = all.length;
      const nested = readScript(command.words[word] ?? "", name, site.directory, depth + 1);
      if (nested.valid) becomeGroup(site).nested = { ...nested, word };
      else all.length = count;
      return site;
    });
    return { ...parsed, source: text, shell, sites };
  }

  const { name } = around.shell;
  const text = name === "powershell" || name === "cmd" ? asBash(source) : source;
  const script = readScript(text, name, cwd, 0);
  if (isVerify) appointChecks(all);
  return { ...script, cwd, isVerify, all };
}

/** A verify command is judged by its checks and assertions. With neither, its last program stands for it. */
function appointChecks(sites: Site[]): void {
  for (const site of sites) site.isCheck ||= site.role === "assertion" && !site.command.isCondition;
  const last = sites.findLast((site) => mayBeCheck(site) && !site.command.inBackground);
  if (last && !sites.some(({ isCheck }) => isCheck)) last.isCheck = true;
}

/** Every program in a line that a project names as its check is one, and so is every assertion. */
export function asProjectCheck(line: Line): Line {
  for (const site of line.all)
    site.isCheck ||=
      (mayBeCheck(site) || site.role === "assertion") &&
      !site.command.inBackground &&
      !site.command.isCondition;
  return line;
}

/** Near enough to find the commands. Only such a line's own text is ever run. */
function asBash(source: string): string {
  return source.replaceAll("\\", "/").replace(/(^|[;|]\s*|&&\s*)& (?=\S)/g, "$1");
}

function siteOf(
  command: SimpleCommand,
  source: string,
  variables: Variable[],
  directory: string | undefined,
  around: Surroundings | undefined,
): Site {
  const { words, assignments: own } = withoutWrappers(command);
  const { pipeline, source: range } = command;
  const text = range ? source.slice(range.start, range.end) : command.words.join(" ");
  const isReached = ({ name, isExported }: Variable): boolean =>
    isExported ||
    /\bset -[a-z]*a\b/.test(source) ||
    variables.some((other) => other.name === name && other.isExported) ||
    words.some((word) => word.includes(`$${name}`) || word.includes(`\${${name}`));
  const assignments = [...variables.filter(isReached).map((variable) => variable.text), ...own];
  const input = inputOf(command, text, source);
  const name = around?.declaredChecks.find(({ match }) => compilePattern(match).test(words.join(" ")))?.name;
  const isDenial = !!pipeline?.isNegated && pipeline.stages === 1;
  const asserts = (isDenial || isAssertion(words, !!pipeline?.stage)) && !command.isCaptured;
  const role = name !== undefined || !isReader(words) ? "program" : asserts ? "assertion" : "reader";
  // An assertion means nothing without the commands that feed it, and the `!` before them.
  const assertion = range && pipeline ? source.slice(pipeline.start, range.end) : text;
  const title = role === "program" ? titleOf({ words, assignments }, input) : checkTitle(assertion);
  const isKnown = (): boolean =>
    !!directory &&
    !!around?.isCheck(checkKey({ command: title, cwd: displayPath(around.workspace, directory) }));
  const isCheck = name !== undefined || (!!around && role === "program" && isUsualCheck(words)) || isKnown();
  const isOpaque =
    /^(bash|sh|zsh|eval)$/.test(programName(words[0])) &&
    [...words, ...command.stdin].some((each) => each.includes("|"));
  const mayWrite = command.outputs.length > 0 || !changesNothing(words);
  return {
    id: 0,
    command,
    text,
    words,
    assignments,
    role,
    title,
    directory,
    isCheck,
    name,
    mayWrite,
    input,
    isOpaque,
  };
}

function inputOf(
  { words, stdin, pipeline }: SimpleCommand,
  text: string,
  source: string,
): string | undefined {
  const [, file] = /\s<\s*([^\s<(&]\S*)/.exec(text.replace(/'[^']*'|"[^"]*"/g, "…")) ?? [];
  // Its arguments or its input come from elsewhere in the line, so only the same line repeats it.
  const isFed = !!pipeline?.stage || words[0] === "xargs" || words.some((word) => /\$\{?[@*1-9]/.test(word));
  if (stdin.length > 0 || isFed) return `< input ${shortHash(isFed ? source : stdin.join()).slice(0, 6)}`;
  return file && `< ${file}`;
}

function becomeGroup(site: Site): Site {
  return Object.assign(site, {
    role: "group",
    isCheck: false,
    isOpaque: false,
    mayWrite: site.command.outputs.length > 0,
  });
}

/** Which word is the script, in `bash -c 'script'` with nothing left to expand. */
function scriptWordOf({ words, command }: Site): number | undefined {
  if (!/^(bash|sh|zsh)$/.test(programName(words[0]))) return undefined;
  const flag = words.findIndex((word, index) => index > 0 && !/^-[elu]+$/.test(word));
  if (!/^-[elu]*c$/.test(words[flag] ?? "") || !/^[^-+]/.test(words[flag + 1] ?? "")) return undefined;
  const word = command.words.length - words.length + flag + 1;
  return word < (command.firstExpansion ?? Infinity) ? word : undefined;
}

/** Whether it may turn out to be a check. */
export function mayBeCheck({ role, words, isCheck }: Site): boolean {
  return isCheck || (role === "program" && !installPlace(words));
}

/** Of commands whose output is mixed, the only one that can have printed a runner's summary. */
export function soleRunner(sites: Site[]): Site | undefined {
  const programs = sites.filter((site) => site.role === "program" && mayBeCheck(site));
  const suspects =
    programs.length > 1 ? programs.filter((site) => !site.isCheck || !runsNoTests(site.words)) : programs;
  const isShown = sites.some(
    ({ role, words, command }) => role !== "program" && !command.pipeline?.stage && showsFiles(words),
  );
  return suspects.length === 1 && !isShown ? suspects[0] : undefined;
}

export function titleOf({ words, assignments }: Invocation, input?: string): string {
  return checkTitle([...assignments, ...words.map(requote), ...(input ? [input] : [])].join(" "));
}

/** One name for one command, short enough for a result's first line. */
function checkTitle(command: string): string {
  const title = command.replace(/^npm (run test|run-script test|t)(?!\S)/, "npm test");
  return title.length <= MAX_TITLE
    ? title
    : `${title.slice(0, 120)}…${shortHash(title)}…${title.slice(-60)}`.toWellFormed();
}

function locate(
  commands: SimpleCommand[],
  cwd: string | undefined,
  workspace: Workspace,
  shell: string,
): (string | undefined)[] {
  const directories = new Map([[0, cwd]]);
  return commands.map(({ words: [program = "", given], scope, firstExpansion }) => {
    const directory = directories.get(scope.findLast((each) => directories.has(each)) ?? 0);
    if (!/^(cd|pushd|popd|set-location)$/i.test(program)) return directory;
    const target = hasUnixPaths(shell) && given?.startsWith("/") ? fromUnixFolder(given) : given;
    const isFixed = directory && target && !target.startsWith("-") && firstExpansion === undefined;
    const next =
      isFixed && resolvePath(workspace, target.startsWith("~") ? target : path.resolve(directory, target));
    directories.set(scope.at(-1) ?? 0, next && existsSync(next) ? next : undefined);
    return directory;
  });
}

/** A variable can filter a suite, so one that the line sets is part of the name of each check that gets it. */
function variablesSetBy({ words: [program, ...args], assignments }: SimpleCommand): Variable[] {
  const set = program === undefined ? assignments : program === "export" ? args : [];
  return set.map((text) => ({ text, name: text.split("=", 1)[0] ?? "", isExported: program === "export" }));
}

/** These pass on the exit code of what they run, and do not make it another check. */
export function withoutWrappers({ words, assignments }: Invocation): Invocation {
  const [program = "", first = "", ...rest] = words;
  if (program === "timeout" && /^\d/.test(first)) return withoutWrappers({ words: rest, assignments });
  if (program === "timeout" && /^(-[ks]|--(kill-after|signal|foreground))/.test(first)) {
    const hasValueNext = /^(-[ks]|--kill-after|--signal)$/.test(first);
    return withoutWrappers({ words: [program, ...rest.slice(Number(hasValueNext))], assignments });
  }
  if (program === "env" && /^\w+=/.test(first))
    return withoutWrappers({ words: [program, ...rest], assignments: [...assignments, first] });
  const isWrapper = ["time", "nice", "command", "env", "exec"].includes(program) && /^[^-]/.test(first);
  return isWrapper ? withoutWrappers({ words: words.slice(1), assignments }) : { words, assignments };
}

function requote(word: string): string {
  return /^$|[\s'"|&;<>()]/.test(word) ? `'${word.replaceAll("'", `'\\''`)}'` : word;
}
