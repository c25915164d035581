import { existsSync } from "node:fs";
import * as path from "node:path";
import { shortHash } from "../text/hash";
import type { CheckRun } from "../transcript/facts";
import type { Rules } from "../transcript/readings";
import { parseCommandLine, type SimpleCommand } from "../workspace/processes/command-line";
import { displayPath, resolvePath, type Workspace } from "../workspace/workspace";
import { compilePattern } from "./pattern";
import { type InstallPlace, installPlace, isUsualCheck } from "./runners";

export interface FoundCheck extends Pick<CheckRun, "command" | "cwd" | "name"> {
  /** What the line's exit code says about this check. */
  provenBySuccess: boolean;
  provenByFailure: boolean;
}

export interface LineChecks {
  checks: FoundCheck[];
  /** The other commands that may change files, and where they stand to the checks. */
  writers: SimpleCommand[];
  others?: "before" | "after" | "around";
  installs?: InstallPlace;
}

type Invocation = Pick<SimpleCommand, "words" | "assignments">;

const NEVER_FAILS = new Set(["", "echo", "printf", "export", "true", ":", "pwd", "set"]);
const ONLY_READS = new Set([...NEVER_FAILS, ..."cd cat grep head tail wc ls sort sleep test".split(" ")]);
/** After one of these, the shell may end, or skip what follows, with an exit code of 0. */
const ENDS_EARLY = new Set(["exit", "exec", "return", "trap", "alias"]);

export function findChecks(
  source: string,
  cwd: string,
  workspace: Workspace,
  declared: Rules["checks"],
): LineChecks {
  const { commands, valid } = parseCommandLine(source);
  if (!valid) return { checks: [], writers: [] };
  const located = locate(commands, cwd, workspace);
  const mayFail = located.filter(
    ({ command, entered }) => !entered && !NEVER_FAILS.has(command.words[0] ?? ""),
  );
  const anyCanEndLine = source.includes("||") || commands.some(({ words }) => words[0] === "set");

  const found = located.flatMap((entry, index) => {
    const { command, directory } = entry;
    const { words, assignments } = withoutWrappers(command);
    const name = declared.find(({ match }) => compilePattern(match).test(words.join(" ")))?.name;
    if (name === undefined && !isUsualCheck(words)) return [];
    const earlier = commands.slice(0, index);
    const provenBySuccess = command.provenBySuccess && !earlier.some(mayEndWithSuccess);
    const rivals = mayFail.filter(
      (other) => other !== entry && (anyCanEndLine || other.command.provenBySuccess),
    );
    const check: FoundCheck = {
      command: checkTitle(
        [...earlier.flatMap(variablesSetBy), ...assignments, ...words.map(requote)].join(" "),
      ),
      cwd: displayFolder(workspace, directory),
      name,
      provenBySuccess,
      provenByFailure: provenBySuccess && rivals.length === 0,
    };
    return [{ index, check }];
  });

  const isCheck = (index: number): boolean => found.some((each) => each.index === index);
  const writers = commands.flatMap((command, index) =>
    !isCheck(index) && mayWrite(command, isCheck(index - 1)) ? [index] : [],
  );
  const isBefore = writers.some((index) => index < (found.at(-1)?.index ?? Infinity));
  const isAfter = writers.some((index) => index > (found[0]?.index ?? Infinity));
  const places = commands.map(({ words }) => installPlace(words));
  return {
    checks: found.map(({ check }) => check),
    writers: commands.filter((_, index) => writers.includes(index)),
    others: isBefore ? (isAfter ? "around" : "before") : isAfter ? "after" : undefined,
    installs: places.includes("anywhere") ? "anywhere" : places.find(Boolean),
  };
}

function mayWrite(
  { words: [program = "", ...args], outputs, scope }: SimpleCommand,
  followsCheck: boolean,
): boolean {
  if (outputs.length > 0) return true;
  if (program === "git") return !/^(status|diff|log|show|add)$/.test(args[0] ?? "");
  // In `npm test | tee log`, the file is the check's own output.
  if (program === "tee") return !(followsCheck && scope.length > 0);
  return !ONLY_READS.has(program) || (program === "sort" && args.some((word) => /^-(\w*|-)o/.test(word)));
}

/** One name for one command, short enough for a result's first line. */
export function checkTitle(command: string): string {
  const title = command.replace(/^npm (run test|run-script test|t)(?!\S)/, "npm test");
  return title.length <= 200
    ? title
    : `${title.slice(0, 120)}…${shortHash(title)}…${title.slice(-60)}`.toWellFormed();
}

export function resultOf(check: FoundCheck, exit: number | undefined): CheckRun["result"] {
  if (exit === 0) return check.provenBySuccess ? "passed" : "hidden";
  if (!check.provenByFailure) return "hidden";
  return exit === undefined ? "timed_out" : "failed";
}

interface Located {
  command: SimpleCommand;
  /** Absolute, or after a `cd` whose target is only known at run time, the words that name it. */
  directory: string;
  /** This is a `cd` to a directory that exists. */
  entered: boolean;
}

function locate(commands: SimpleCommand[], cwd: string, workspace: Workspace): Located[] {
  const directories = new Map([[0, cwd]]);
  return commands.map((command) => {
    const directory = directories.get(command.scope.findLast((scope) => directories.has(scope)) ?? 0) ?? cwd;
    const [program, target] = command.words;
    if (program !== "cd" && program !== "pushd" && program !== "popd")
      return { command, directory, entered: false };
    const isFixed =
      path.isAbsolute(directory) && target && !target.startsWith("-") && command.firstExpansion === undefined;
    const from = directory === cwd ? "" : `${displayFolder(workspace, directory)}; `;
    const next = isFixed
      ? resolvePath(workspace, target.startsWith("~") ? target : path.resolve(directory, target))
      : checkTitle(`(${from}${command.words.join(" ")})`);
    directories.set(command.scope.at(-1) ?? 0, next);
    return { command, directory, entered: path.isAbsolute(next) && existsSync(next) };
  });
}

function displayFolder(workspace: Workspace, directory: string): string {
  return path.isAbsolute(directory) ? displayPath(workspace, directory) : directory;
}

/** `cd sub || exit 1` ends the line too, but never with an exit code of 0. */
function mayEndWithSuccess({ words: [program = "", code = ""] }: SimpleCommand): boolean {
  return ENDS_EARLY.has(program) && !(program === "exit" && /^[1-9]\d?$/.test(code));
}

/** A variable can filter a suite, so those that the line sets are part of a check's name. */
function variablesSetBy({ words: [program, ...args], assignments }: SimpleCommand): string[] {
  return program === undefined ? assignments : program === "export" ? args : [];
}

/** These pass on the exit code of what they run, and do not make it another check. */
function withoutWrappers({ words, assignments }: Invocation): Invocation {
  const [program = "", first = "", ...rest] = words;
  if (program === "timeout" && /^\d/.test(first)) return withoutWrappers({ words: rest, assignments });
  if (program === "timeout" && /^(-[ks]|--(kill-after|signal|foreground))/.test(first)) {
    const hasValueNext = /^(-[ks]|--kill-after|--signal)$/.test(first);
    return withoutWrappers({ words: [program, ...rest.slice(Number(hasValueNext))], assignments });
  }
  if (program === "env" && /^\w+=/.test(first))
    return withoutWrappers({ words: [program, ...rest], assignments: [...assignments, first] });
  const isWrapper = ["time", "nice", "command", "env"].includes(program);
  return isWrapper ? withoutWrappers({ words: words.slice(1), assignments }) : { words, assignments };
}

function requote(word: string): string {
  return /^$|[\s'"|&;<>()]/.test(word) ? `'${word.replaceAll("'", `'\\''`)}'` : word;
}
