import { homedir } from "node:os";
import { type Command, type For, parse, type ParsedScript, type Redirection, type SyntaxNode } from "unbash";
import { quote } from "../text/quote";
import type { Concern } from "../transcript/access";
import { assign, changeFolder, judgeCommand, type Output, type ShellState, Unremembered } from "./command";
import { certain } from "./flags";
import { type Cut, cutBy, requireKeysHidden, worstOf } from "./hidden-keys";
import {
  type Argument,
  locate,
  NeedsApproval,
  requirePath,
  requireTime,
  type Surroundings,
  TOO_MUCH,
} from "./surroundings";
import { asBash, isPosix } from "./windows";
import { expandWord, type Expansion } from "./words";

export interface Finding extends Concern {
  /** Set when remembering a prefix of this command would settle it. */
  unremembered?: Unremembered;
}

/** The states that the shell may be left in, by exit code, and what was printed if that can be known. */
interface Outcome {
  passed: ShellState[];
  failed: ShellState[];
  output?: Output;
}

const MAX_LENGTH = 20_000;
const MAX_STEPS = 2000;
/** Control characters, a word that goes on in the next line and a last backslash are where parsers disagree most. */
const UNCLEAR = /[^\P{Cc}\n\t]|\S\\\n|\\$/u;
/** A range of numbers to zsh, and two redirects to the parser. */
const ZSH_RANGE = /<\d*-\d*>/;

const union = (...lists: ShellState[][]): ShellState[] => [...new Set(lists.flat())];
const all = ({ passed, failed }: Outcome): ShellState[] => union(passed, failed);
const either = (...lists: ShellState[][]): Outcome => ({ passed: union(...lists), failed: union(...lists) });

/** The parts of a command line that need approval. It follows the line as the shell would, through every branch. */
export async function judgeLine(
  line: string,
  outer: Omit<Surroundings, "sources">,
  prefixes: string[][],
): Promise<Finding[]> {
  const { shell } = outer;
  const findings = new Map<string, Finding>();
  let steps = 0;
  /** What a pipe or a substitution will do to the output of the command at hand. */
  let laterCut: Cut = "whole";

  const surroundingsOf = ({ folder }: ShellState): Surroundings => ({
    ...outer,
    cwd: locate("/", folder),
    sources: new Set(),
  });

  function cutLater(cuts: Cut[], judge: () => Promise<Outcome>): Promise<Outcome> {
    const outerCut = laterCut;
    laterCut = worstOf(outerCut, ...cuts);
    return judge().finally(() => (laterCut = outerCut));
  }

  async function noting<Result>(
    { pos, end }: { pos: number; end: number },
    judge: () => Promise<Result>,
  ): Promise<Result | undefined> {
    try {
      return await judge();
    } catch (error) {
      if (!(error instanceof NeedsApproval)) throw error;
      const unremembered = error instanceof Unremembered ? error : undefined;
      const key = `${pos} ${end}`;
      if (!findings.has(key) || (findings.get(key)?.unremembered && !unremembered))
        findings.set(key, { start: pos, end, why: error.message, unremembered });
      return undefined;
    }
  }

  function expansionOf(state: ShellState): Expansion {
    const known = new Map([["HOME", homedir()], ["PWD", state.folder], ...state.variables]);
    const substitute = async (script: ParsedScript): Promise<string | undefined> =>
      (await cutLater(["parts"], () => visit(script, [state]))).output?.();
    return { around: surroundingsOf(state), variables: known, substitute };
  }

  async function visit(node: SyntaxNode, states: ShellState[], input?: Output): Promise<Outcome> {
    const outcomes: Outcome[] = [];
    for (const state of states) {
      if (++steps > MAX_STEPS) throw new NeedsApproval(TOO_MUCH);
      requireTime(outer);
      outcomes.push((await noting(node, () => follow(node, state, input))) ?? either([state]));
    }
    return {
      passed: union(...outcomes.map(({ passed }) => passed)),
      failed: union(...outcomes.map(({ failed }) => failed)),
      output: outcomes.length === 1 ? outcomes[0]?.output : undefined,
    };
  }

  async function follow(node: SyntaxNode, state: ShellState, input?: Output): Promise<Outcome> {
    let outcome: Outcome = { passed: [state], failed: [] };
    switch (node.type) {
      case "Script":
      case "CompoundList":
        if (node.type === "Script" && node.errors?.length) throw new NeedsApproval("It cannot be parsed.");
        for (const each of node.commands) outcome = await visit(each, all(outcome));
        return node.commands.length === 1 ? outcome : { ...outcome, output: undefined };
      case "Statement":
        outcome = await visit(node.command, [state]);
        // zsh sends only the last command of a chain to the background.
        return node.background ? either([state], all(outcome)) : outcome;
      case "AndOr":
        for (const [index, each] of node.commands.entries()) {
          const isOr = node.operators[index - 1] === "||";
          const reaching = isOr ? outcome.failed : outcome.passed;
          // What follows a `cd` that should not fail is judged all the same.
          const { passed, failed } = await visit(each, reaching.length > 0 ? reaching : all(outcome));
          if (reaching.length === 0) continue;
          outcome = isOr
            ? { passed: union(outcome.passed, passed), failed }
            : { passed, failed: union(outcome.failed, failed) };
        }
        return outcome;
      case "Pipeline":
        for (const [index, each] of node.commands.entries()) {
          const cuts = node.commands.slice(index + 1).map(({ pos, end }) => cutBy(line.slice(pos, end)));
          const piped = node.operators[index - 1] === "|" ? outcome.output : undefined;
          outcome = await cutLater(cuts, () => visit(each, [state], piped));
        }
        // zsh runs the last stage in the shell itself, and bash in a copy.
        return either([state], all(outcome));
      case "Subshell":
        await visit(node.body, [state]);
        return either([state]);
      case "BraceGroup":
        return visit(node.body, [state]);
      case "Redirected":
        await judgeRedirects(node.redirects, state);
        return either([state], all(await visit(node.command, [state])));
      case "If": {
        const after: ShellState[] = [];
        let untested = [state];
        for (const { clause, then } of [node, ...node.elif]) {
          const tested = all(await visit(clause, untested));
          after.push(...all(await visit(then, tested)));
          untested = tested;
        }
        return either(after, node.else ? all(await visit(node.else, untested)) : untested);
      }
      case "For":
        return followLoop(node, state);
      case "Command":
        return followCommand(node, state, input);
      default:
        throw new NeedsApproval("What this kind of shell syntax does is only known when it runs.");
    }
  }

  async function followLoop({ name, wordlist, body }: For, state: ShellState): Promise<Outcome> {
    if (!wordlist?.length) throw new NeedsApproval("What it loops over is only known when it runs.");
    for (const word of wordlist) {
      for (const { value, kind } of await expandWord(word, expansionOf(state))) {
        const before = assign(state, name.text, kind === "opaque" ? undefined : value, shell);
        const carries = (after: ShellState): boolean =>
          after.folder !== before.folder ||
          [...before.variables].some(
            ([key, held]) => !after.variables.has(key) || after.variables.get(key) !== held,
          );
        if (all(await visit(body, [before])).some(carries))
          throw new NeedsApproval("Each round of the loop depends on the one before.");
      }
    }
    return either([
      { ...state, variables: new Map([...state.variables].filter(([key]) => key !== name.text)) },
    ]);
  }

  async function followCommand(node: Command, state: ShellState, input?: Output): Promise<Outcome> {
    const expansion = expansionOf(state);
    await judgeRedirects(node.redirects, state);
    const assigned: [string, Argument][] = [];
    const words: Argument[] = [];
    for (const part of [...node.prefix, ...(node.name ? [node.name] : []), ...node.args]) {
      if (part.type === "Word") words.push(...(await expandWord(part, expansion)));
      if (part.type !== "Assignment") continue;
      const isPlain = part.value.type === "Word" && !part.index && !part.append;
      const [value, ...more] = isPlain ? await expandWord(part.value, expansion, false) : [];
      if (!value || value.kind === "listed" || more.length > 0)
        throw new NeedsApproval(`The value of ${quote(part.name)} is only known when it runs.`);
      if (words.length > 0) words.push({ ...value, value: `${part.name}=${value.value}` });
      else assigned.push([part.name, value]);
    }

    if (!node.name) {
      const [only, ...others] = assigned;
      // Given only a redirect, zsh starts a pager.
      if (!only || others.length > 0 || node.redirects.length > 0)
        throw new NeedsApproval("It names no program.");
      return either([assign(state, only[0], only[1].kind ? undefined : only[1].value, shell)]);
    }
    if (certain(words[0]) === "cd") {
      const { passed, mayFail } = changeFolder(state, words.slice(1), expansion.around);
      if (assigned.length > 0) throw new NeedsApproval("Where it goes is only known when it runs.");
      return { passed, failed: mayFail || node.redirects.length > 0 ? [state] : [] };
    }
    const isQuiet = node.redirects.every((each) => /^2> *\/dev\/null$/.test(line.slice(each.pos, each.end)));
    const output = await judgeCommand(
      assigned,
      words,
      expansion.around,
      prefixes,
      isQuiet ? input : undefined,
      laterCut,
    );
    const text = words.length === 1 ? fixedOutput(node, state) : undefined;
    if (text !== undefined) return { ...either([state]), output: () => Promise.resolve(text) };
    return { ...either([state]), output: isQuiet ? output : undefined };
  }

  async function judgeRedirects(redirects: readonly Redirection[], state: ShellState): Promise<void> {
    for (const redirect of redirects)
      await noting(redirect, () => judgeRedirect(redirect, expansionOf(state)));
  }

  await noting({ pos: 0, end: line.length }, async () => {
    if (line.length > MAX_LENGTH) throw new NeedsApproval(TOO_MUCH);
    const source = isPosix(shell) ? line : asBash(line, shell);
    if (source === undefined) throw new NeedsApproval(`Only plain words can be judged in ${shell}.`);
    if (UNCLEAR.test(source) || (shell === "zsh" && ZSH_RANGE.test(source)))
      throw new NeedsApproval("It cannot be parsed with certainty.");
    await visit(parse(source), [{ folder: outer.cwd, variables: new Map() }]);
  });
  return [...findings.values()].sort((a, b) => a.start - b.start);
}

/** `$(pwd)`, and `$(cat <<'END' …)`, which is the usual way to pass a long message. */
function fixedOutput({ name, redirects }: Command, state: ShellState): string | undefined {
  const [only, ...others] = redirects;
  if (name?.value === "pwd" && !only) return state.folder;
  const isText =
    only?.type === "HereDoc" && only.operator === "<<" && !only.descriptor && others.length === 0;
  return name?.value === "cat" && isText ? only.body.text : undefined;
}

async function judgeRedirect(redirect: Redirection, expansion: Expansion): Promise<void> {
  const { around } = expansion;
  const { descriptor, operator } = redirect;
  // To sh, `&>` ends the command, and a longer number is an argument.
  if (
    (descriptor && descriptor.end - descriptor.pos > 1) ||
    (around.shell === "sh" && operator.startsWith("&"))
  )
    throw new NeedsApproval("Shells differ on what this redirect means.");
  if (redirect.type === "HereDoc") {
    const expands = !redirect.delimiter?.quoted && /[$`\\]/.test(redirect.body.text);
    if (expands || !redirect.closing) throw new NeedsApproval("Its text is only known when it runs.");
    return;
  }
  if (!redirect.target) throw new NeedsApproval("It cannot be parsed.");
  const targets = await expandWord(redirect.target, expansion);
  if (redirect.type === "HereString") return;
  for (const target of targets) {
    const file = certain(target);
    if (operator === "<") requirePath(around, file, "read");
    // Not `/dev/stdout`: after `1<file`, that opens the file for writing.
    else if (operator.endsWith("&") ? !/^[012-]$/.test(file) : file !== "/dev/null")
      throw new NeedsApproval(`It writes to ${quote(file)}.`);
  }
  await requireKeysHidden(around, "parts");
}
