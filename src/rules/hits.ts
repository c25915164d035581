import { posix } from "node:path";
import type { ToolCall } from "../transcript/events";
import type { CounterRule } from "../transcript/readings";
import { traitsOf } from "../transcript/tool-traits";
import { parseCommandLine, type SimpleCommand } from "../workspace/processes/command-line";
import { matchGroups } from "./pattern";

export interface CountedCall {
  tool: string;
  input: Record<string, unknown>;
  /** The places of the line's commands that are left out, as they are counted each time that they start. */
  held?: number[];
}

/** A verify command counts as the command that it is, or it would be a way round a limit. */
export function countedAs({ name, input }: ToolCall, verify: string | undefined): CountedCall {
  return verify === undefined ? { tool: name, input } : { tool: "run_command", input: { command: verify } };
}

/** One command of a call's line, as it is about to start. */
export function countedPart({ tool, input }: CountedCall, command: string): CountedCall {
  return { tool, input: { ...input, command } };
}

/** One use of what a counter counts. */
export interface Hit {
  /** The value of `by`: empty without one, and missing when it is only known at run time. */
  key?: string;
  /** False inside a loop, a wrapper or an expansion, where it may happen any number of times. */
  exact: boolean;
  /** For a command that the line runs itself, and not through another: its place among the line's commands. */
  place?: number;
  /** A line that goes as planned may not get to it. */
  isOptional?: boolean;
}

/** Programs that never run their arguments. */
const INERT = new Set(
  "cat cd chmod diff echo file grep head ls printf rg stat tail test [ wc which".split(" "),
);
const SHELLS = new Set(["sh", "bash", "zsh", "dash", "eval", "source", "."]);
/** Programs that add arguments of their own to what they run. */
const FEEDERS = new Set(["xargs", "parallel", "find"]);
const INTERPRETER = /^(python|node|perl|ruby)/;
const MAX_DEPTH = 3;
const MAX_WORDS = 200;
/** Every word is tried as the start of a command, so only this many characters are looked at first. */
const GLANCE = 500;

/** The part of a counter that says which calls it counts. */
export type Coverage = Pick<CounterRule, "tool" | "match" | "by">;

export function hitsOf(rule: Coverage, { tool, input, held = [] }: CountedCall): Hit[] {
  if (tool !== rule.tool) return [];
  const keyFor = (fields: Record<string, unknown>): string | undefined => {
    const groups: Record<string, unknown> = {};
    for (const [field, pattern] of Object.entries(rule.match)) {
      const found = matchGroups(pattern, asText(fields[field]));
      if (!found) return undefined;
      Object.assign(groups, found);
    }
    return rule.by ? asText(groups[rule.by] ?? fields[rule.by]) : "";
  };
  const pattern = rule.match.command;
  if (!traitsOf(tool).runsShell || pattern === undefined) {
    // A list of edits must not be a way round a limit on what an edit holds.
    const edits =
      traitsOf(tool).file === "edits" && Array.isArray(input.edits) ? (input.edits as object[]) : [];
    const forms = edits.length > 0 ? edits.map((edit) => ({ ...input, ...edit })) : [input];
    return [...new Set(forms.map(keyFor))].flatMap((key) => (key === undefined ? [] : { key, exact: true }));
  }

  const unknown: Hit = { key: rule.by ? undefined : "", exact: false };
  const keyOf = (words: string[]): string | undefined => keyFor({ ...input, command: words.join(" ") });
  let patternWords: Set<string> | undefined;
  const isNamed = (word: string): boolean => (patternWords ??= wordsIn(pattern)).has(posix.basename(word));

  function inLine(source: string, depth: number): Hit[] {
    const { commands, valid } = parseCommandLine(source);
    if (!valid) return source.split(/[^\w./-]+/).some(isNamed) ? [unknown] : [];
    const feedsShell = commands.some(({ words }) => words.some((word) => SHELLS.has(word) && word !== "."));
    return commands.flatMap((command, place) => {
      if (depth === 0 && held.includes(place)) return [];
      const own = ownHit(command);
      if (own) return { ...own, place: depth === 0 ? place : undefined, isOptional: command.isOptional };
      return INERT.has(posix.basename(command.words[0] ?? "")) && !feedsShell
        ? []
        : wrappedIn(command, depth);
    });
  }

  function ownHit({ words, firstExpansion, repeats }: SimpleCommand): Hit | undefined {
    if (firstExpansion === 0) return unknown;
    const key = keyOf(words);
    if (key !== undefined) {
      const isFixed = firstExpansion === undefined || keyOf(words.slice(0, firstExpansion)) === key;
      return isFixed ? { key, exact: !repeats } : unknown;
    }
    return firstExpansion !== undefined && isNamed(words[0] ?? "") ? unknown : undefined;
  }

  /** What the command may run on its arguments' behalf: `env x`, `sh -c "x"`, or x by another path. */
  function wrappedIn({ words, firstExpansion, stdin }: SimpleCommand, depth: number): Hit[] {
    const isOpenEnded =
      firstExpansion !== undefined || words.some((word) => FEEDERS.has(posix.basename(word)));
    if (isOpenEnded && (words.some(isNamed) || SHELLS.has(words[0] ?? ""))) return [unknown];
    for (const [index, word] of words.slice(0, MAX_WORDS).entries()) {
      if (/\s/.test(word)) continue;
      const base = posix.basename(word);
      for (const name of new Set([word, base, `./${base}`])) {
        const rest = [name, ...words.slice(index + 1, MAX_WORDS)].join(" ");
        const key = keyOf([rest.slice(0, GLANCE)]) === undefined ? undefined : keyOf([rest]);
        if (key !== undefined) return [{ key, exact: false }];
      }
    }
    const scripts = [...words.slice(1).filter((word) => /[\s;&|]/.test(word)), ...stdin].filter((script) =>
      script.split(/[^\w./-]+/).some(isNamed),
    );
    // Code in another language cannot be parsed, so naming the program is enough to ask.
    if (scripts.length > 0 && INTERPRETER.test(posix.basename(words[0] ?? ""))) return [unknown];
    return scripts
      .flatMap((script) => (depth < MAX_DEPTH ? inLine(script, depth + 1) : [unknown]))
      .map((hit) => ({ ...hit, exact: false }));
  }

  return inLine(asText(input.command), 0);
}

function wordsIn(pattern: string): Set<string> {
  return new Set(
    pattern
      .replace(/\\[a-zA-Z]/g, " ")
      .replaceAll("\\", "")
      .match(/[\w.-]+/g),
  );
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value ?? undefined) ?? "");
}
