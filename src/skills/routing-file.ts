import * as path from "node:path";
import { isMap, isNode, isScalar, isSeq, type Node, parseDocument } from "yaml";
import { oneLine } from "../text/clip";
import { closest } from "../text/closest";
import { quote } from "../text/quote";
import { findEntry, readTypedFile } from "../workspace/files";
import { FILE_START, type Problem, type Range, rangesIn } from "./problem";
import { explain } from "./read";
import { hasPlaceholder, lintPlaceholders } from "./skeleton";

export interface RoutingCase {
  expect: "should" | "should_not";
  request: string;
  range: Range;
}

export interface Routing {
  cases: RoutingCase[];
  problems: Problem[];
}

const MAX_BYTES = 64 * 1024;
/** Each case costs a few requests. */
const MAX_CASES = 100;
const KEYS = ["version", "should", "should_not"];

/** Nothing when the skill has no routing tests. */
export async function loadRouting(skill: {
  file: string;
}): Promise<(Routing & { file: string }) | undefined> {
  if (!/^skill\.md$/i.test(path.basename(skill.file))) return undefined;
  const folder = path.dirname(skill.file);
  const file = findEntry(folder, "routing.yaml", "routing.yml");
  if (!file) return undefined;
  try {
    return { file, ...parseRouting(await readTypedFile(file, MAX_BYTES)) };
  } catch (error) {
    return { file, ...refused(explain(error)) };
  }
}

export function parseRouting(source: string): Routing {
  if (Buffer.byteLength(source) > MAX_BYTES)
    return refused(`It is larger than the limit of ${MAX_BYTES / 1024} KB.`);
  const text = source
    .replace(/^\ufeff+/, "")
    .replace(/\r\n?/g, "\n")
    .replace(/^```\w*$/gm, "")
    .replace(/^[^\S\n]*(-[^\S\n])?/gm, (lead) => lead.replace(/\s/g, " "))
    .replace(/^(\w[\w -]*)[:：][^\S\n]?/gm, "$1: ");
  const rangeOf = rangesIn(text);
  const at = (node: unknown): Range =>
    isNode(node) && node.range ? rangeOf(node.range[0], node.range[1]) : FILE_START;
  const { contents, errors } = parseDocument(masked(text), { schema: "failsafe", prettyErrors: false });
  const [error] = errors;
  if (error) return refused(`Not valid YAML: ${error.message}.`, rangeOf(...error.pos));

  const routing: Routing = { cases: [], problems: [] };
  const refuse = (message: string, node: unknown): void =>
    void routing.problems.push(mistake(message, at(node)));
  for (const { key, value } of isMap(contents) ? contents.items : []) {
    const name = String(key).toLowerCase().replace(/[- ]/, "_");
    if (name === "version") {
      if (Number(String(value)) === 1) continue;
      return refused("This Tally reads version 1. Update Tally, or write 1.", at(value));
    }
    if (name !== "should" && name !== "should_not") {
      const near = closest(name, KEYS);
      refuse(
        `Unknown key ${quote(String(key))}. ${near ? `Did you mean "${near}"?` : `Use ${KEYS.join(", ")}.`}`,
        key,
      );
      continue;
    }
    for (const item of isSeq(value) ? value.items : [value]) {
      if (isScalar(item) ? item.value === "" : !item) continue;
      const request = isScalar(item) ? requestOf(item, text) : "";
      const twin = routing.cases.find((each) => each.request === request);
      if (!request) refuse('Each case is one request as text, after a "- " in line with the others.', item);
      else if (!twin) routing.cases.push({ expect: name, request, range: at(item) });
      else if (twin.expect !== name)
        refuse("This request is under both should and should_not. Remove one.", item);
    }
  }
  if (routing.cases.length > MAX_CASES)
    return refused(`There are over ${MAX_CASES} cases. Keep the most telling.`);
  if (routing.cases.length + routing.problems.length === 0)
    refuse('List some requests under "should:" and "should_not:".', contents);
  // The skeleton's description holds the same words, so such a case would be paid for, and pass.
  return {
    cases: routing.cases.filter(({ request }) => !hasPlaceholder(request)),
    problems: [...routing.problems, ...lintPlaceholders(text)],
  };
}

/**
 * A request is prose, and may hold ": " or " #" or start with any character. Unless it is properly quoted, YAML
 * gets letters of the same length in its place, and finds only where it lies.
 */
function masked(text: string): string {
  let wrapsBeyond = Infinity;
  let isVerbatim = false;
  return text.replace(
    /^( *)(- +)?(\S.*)$/gm,
    (line, indent: string, dash: string | undefined, rest: string) => {
      if (indent.length <= wrapsBeyond) {
        wrapsBeyond = dash ? indent.length : Infinity;
        isVerbatim =
          !dash || /^([|>][-+\d]*|"([^"\\]|\\.)*("( +#.*)?)?|'([^']|'')*('( +#.*)?)?) *$/.test(rest);
      } else if (rest.startsWith("#")) return line;
      return isVerbatim
        ? line
        : `${indent}${dash ?? ""}${"x".repeat(rest.trimEnd().length).padEnd(rest.length)}`;
    },
  );
}

function requestOf(item: Node & { type?: string; value: unknown }, text: string): string {
  if (item.type !== "PLAIN") return String(item.value).trim();
  const lines = text.slice(item.range?.[0], item.range?.[1]);
  // A dash out of line would join two requests into one.
  if (/\n *- /.test(lines)) return "";
  const typed = oneLine(lines);
  return /^[“‘]([^“‘]*)[”’]$/.exec(typed)?.[1] ?? typed;
}

function refused(message: string, range = FILE_START): Routing {
  return { cases: [], problems: [mistake(message, range)] };
}

function mistake(message: string, range: Range): Problem {
  return { rule: "routing", severity: "error", message, range };
}
