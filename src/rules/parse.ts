import type { RE2JS } from "re2js";
import {
  type Alias,
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  LineCounter,
  parseDocument,
  visit,
} from "yaml";
import * as z from "zod";
import { closest } from "../text/closest";
import type { CounterRule, Rules } from "../transcript/readings";
import type { Coverage } from "./hits";
import { compilePattern, escapePattern } from "./pattern";
import { rulesFileSchema } from "./schema";

export interface BrokenRules {
  problem: { line: number; message: string };
  /** The calls that the file may have been meant to limit. */
  mayLimit: Coverage[] | "anything";
}

export type LoadedRules = { rules: Rules } | BrokenRules;

/** The input fields of each tool. */
export type ToolFields = Record<string, string[]>;

type Path = PropertyKey[];
type Counter = NonNullable<z.infer<typeof rulesFileSchema>["counters"]>[number];

/** Matching takes this many steps for each character at worst, and `(.?){1000}` alone has thousands. */
const MAX_PATTERN_STEPS = 1200;
const MCP_TOOL = /^mcp__[\w-]+__[\w-]+$/;

class Mistake extends Error {
  constructor(
    readonly path: Path,
    message: string,
  ) {
    super(message);
  }
}

export function parseRules(source: string, tools: ToolFields): LoadedRules {
  const lineCounter = new LineCounter();
  // Every scalar stays text: `name: 2024` and `labels: [yes, no]` mean what they say.
  const document = parseDocument(tidy(source), {
    lineCounter,
    schema: "failsafe",
    stringKeys: true,
    prettyErrors: false,
  });
  let value: unknown;
  const broken = (offset: number, message: string): BrokenRules => ({
    problem: { line: lineCounter.linePos(offset).line, message },
    mayLimit: coverageOfCounters(value, tools) ?? coverageOfText(source, tools),
  });
  const [error] = document.errors;
  if (error) {
    const fix = error.code === "BAD_DQ_ESCAPE" ? " Put patterns in single quotes." : "";
    const cause = error.code === "NON_STRING_KEY" ? "a key must be plain text" : error.message;
    return broken(error.pos[0], `Not valid YAML: ${cause}.${fix}`);
  }
  const stray = strayAlias(document);
  if (stray)
    return broken(stray.range?.[0] ?? 0, "Not valid YAML: a value that starts with * needs single quotes.");
  try {
    normalize(document);
    value = document.toJS({ maxAliasCount: 50 }) || {};
    return { rules: validate(value, tools) };
  } catch (mistake) {
    return broken(
      mistake instanceof Mistake ? offsetOf(document, mistake.path) : 0,
      (mistake as Error).message,
    );
  }
}

/** Each counter of a broken file is taken to limit every call that the readable part of it matches. */
function coverageOfCounters(value: unknown, tools: ToolFields): Coverage[] | undefined {
  const outline = z.strictObject({
    version: z.unknown().optional(),
    checks: z.unknown().optional(),
    counters: z.array(z.looseObject({ tool: z.string(), match: z.unknown().optional() })).default([]),
  });
  const counters = outline.safeParse(value).data?.counters;
  if (!counters) return undefined;
  const coverage: Coverage[] = [];
  for (const counter of counters) {
    const tool = MCP_TOOL.test(counter.tool) ? counter.tool : closest(counter.tool, Object.keys(tools));
    if (!tool) return undefined;
    const ruleOf = (fields: object): CounterRule | undefined => {
      try {
        return validate({ counters: [fields] }, tools).counters[0];
      } catch {
        return undefined;
      }
    };
    const sound = ruleOf(counter);
    if (sound && (sound.limit === undefined || sound.atLimit === "warn")) continue;
    coverage.push({ tool, match: ruleOf({ name: tool, tool, match: counter.match })?.match ?? {} });
  }
  return coverage;
}

/** With no counters to go by, every call of a tool that the text names. */
function coverageOfText(source: string, tools: ToolFields): BrokenRules["mayLimit"] {
  const named = (source.match(/[\w-]+/g) ?? []).flatMap((word) =>
    MCP_TOOL.test(word) ? [word] : Object.keys(tools).filter((tool) => tool === word.toLowerCase()),
  );
  const counters = source.match(/\btool\b/gi)?.length ?? 0;
  return named.length < Math.max(counters, 1) ? "anything" : named.map((tool) => ({ tool, match: {} }));
}

function strayAlias(document: Document): Alias | undefined {
  const anchors = new Set<string | undefined>();
  let stray: Alias | undefined;
  visit(document, {
    Value: (_, { anchor }) => void anchors.add(anchor),
    Alias(_, alias) {
      if (!anchors.has(alias.source)) stray ??= alias;
    },
  });
  return stray;
}

/** Curly quotes where a value may start. One in straight quotes is matched too, so that those within it stay. */
const QUOTED_VALUE = /([:,[-] *)(?:'(?:[^'\n]|'')*'|"(?:[^"\\\n]|\\.)*"|[‘“]([^‘’“”\n]*)[’”])/g;

/** Undoes what word processors and web pages do to pasted YAML. */
function tidy(source: string): string {
  return source
    .replace(/[\u00a0\u3000]/g, " ")
    .replace(/[\u200b\ufeff]/g, "")
    .replace(/^```\w*$/gm, "")
    .replace(/^[ \t]+/gm, (indent) => indent.replaceAll("\t", "  "))
    .replace(QUOTED_VALUE, (whole, lead: string, curly: string | undefined) =>
      curly === undefined ? whole : `${lead}'${curly.replaceAll("'", "''")}'`,
    );
}

function normalize(document: Document): void {
  visit(document, {
    Pair(_, { key, value }, ancestors) {
      // The keys under `match` are a tool's inputs, which may be named `limit` or `repoName`.
      const isInput = ancestors.some(
        (outer) => isPair(outer) && isScalar(outer.key) && outer.key.value === "match",
      );
      if (!isScalar(key) || isInput) return undefined;
      const name = (key.value = String(key.value).toLowerCase());
      if (!isScalar(value)) return undefined;
      const text = String(value.value);
      if (["counters", "checks"].includes(name) && text === "") return visit.REMOVE;
      if (["at_limit", "scope"].includes(name)) value.value = text.toLowerCase();
      if (name === "required" && /^(true|false|yes|no)$/i.test(text)) value.value = /^[ty]/i.test(text);
      if (["limit", "version"].includes(name) && /^-?\d+(\.0+)?$/.test(text)) value.value = Number(text);
      return undefined;
    },
  });
}

function validate(value: unknown, tools: ToolFields): Rules {
  const parsed = rulesFileSchema.safeParse(value, {
    error: ({ input }) => (input === undefined || input === "" ? "a value is missing" : undefined),
  });
  if (!parsed.success) {
    const { issues } = parsed.error;
    // A misspelt key is the cause of the missing one that comes with it.
    const unknown = issues.find((issue) => issue.code === "unrecognized_keys");
    if (unknown) throw unknownKey(unknown.path, unknown.keys[0] ?? "");
    const { path = [], message = "" } = issues[0] ?? {};
    if (path[0] === "version")
      throw new Mistake(path, "This Tally reads version 1. Update Tally, or write 1.");
    throw new Mistake(path, `${String(path.at(-1) ?? "The file")}: ${message}.`);
  }
  const { counters = [], checks = [] } = parsed.data;
  return {
    checks: checks.map((check, index) => {
      // A simple command is matched with its quotes removed.
      const match =
        check.match ?? (check.command && `^${escapePattern(check.command.replace(/["']/g, ""))}$`);
      if (!match) throw new Mistake(["checks", index], "A check needs match or command. Give one, or both.");
      groupsOf(match, ["checks", index, "match"]);
      return { ...check, match };
    }),
    counters: counters.map((counter, index) => {
      if (counters.findIndex(({ name }) => name === counter.name) < index) {
        throw new Mistake(
          ["counters", index, "name"],
          `Two counters are named "${counter.name}". Rename one.`,
        );
      }
      return toRule(counter, ["counters", index], tools);
    }),
  };
}

function unknownKey(path: Path, key: string): Mistake {
  const { shape } = rulesFileSchema;
  const list = path[0] === "checks" ? shape.checks : shape.counters;
  const known = Object.keys(path.length === 0 ? shape : list.unwrap().element.shape);
  return new Mistake([...path, key], `Unknown key "${key}". ${suggest(key, known)}`);
}

function toRule(counter: Counter, at: Path, tools: ToolFields): CounterRule {
  const { name, match: typed = {}, limit, scope = "chat", question, labels } = counter;
  // Only its server knows an MCP tool and its fields, so those are checked when a task starts.
  const isMcp = MCP_TOOL.test(counter.tool);
  const tool = isMcp ? counter.tool : counter.tool.toLowerCase();
  const own = Object.hasOwn(tools, tool) ? tools[tool] : undefined;
  const fields = isMcp ? [...Object.keys(typed), ...(counter.by ? [counter.by] : [])] : own;
  if (!fields)
    throw new Mistake([...at, "tool"], `Unknown tool "${tool}". ${suggest(tool, Object.keys(tools))}`);
  const match: CounterRule["match"] = {};
  const groups = Object.entries(typed).flatMap(([key, pattern]) => {
    const path = [...at, "match", key];
    const field = isMcp ? key : key.toLowerCase();
    match[field] = pattern;
    if (!fields.includes(field))
      throw new Mistake(path, `${tool} has no input "${field}". ${suggest(field, fields)}`);
    return groupsOf(pattern, path);
  });
  const names = [...groups, ...fields];
  const by =
    names.find((each) => each === counter.by) ??
    names.find((each) => each.toLowerCase() === counter.by?.toLowerCase());
  if (counter.by && !by) {
    throw new Mistake(
      [...at, "by"],
      `"${counter.by}" is not a named group or an input. ${suggest(counter.by, names)}`,
    );
  }
  if (!question !== !labels) throw new Mistake(at, "question and labels go together. Give both or neither.");
  const atLimit = question ? "warn" : (counter.at_limit ?? "block");
  return { name, tool, match, by, limit, atLimit, scope, question, labels };
}

function groupsOf(pattern: string, path: Path): string[] {
  let compiled: RE2JS;
  try {
    compiled = compilePattern(pattern);
  } catch (error) {
    const message = (error as Error).message;
    throw new Mistake(path, `Bad pattern (${message}). Patterns are RE2: no look-around or back-references.`);
  }
  if (compiled.programSize() > MAX_PATTERN_STEPS)
    throw new Mistake(path, "This pattern is too slow to match. Write + or * in place of large counts.");
  return Object.keys(compiled.namedGroups());
}

function suggest(given: string, known: string[]): string {
  const near = closest(given, known);
  return near ? `Did you mean "${near}"?` : `Use one of: ${known.join(", ")}.`;
}

/** Where the deepest part of `path` that exists begins. */
function offsetOf(document: Document, path: Path): number {
  if (path.length === 0) return 0;
  const parent: unknown = document.getIn(path.slice(0, -1), true);
  const node: unknown = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}
