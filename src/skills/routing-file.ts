import * as path from "node:path";
import { isMap, isNode, isScalar, isSeq, parseDocument, type Scalar } from "yaml";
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
const QUOTED_OR_BLOCK = /^([|>][-+\d]*( +#.*)?|"([^"\\]|\\.)*("( +#.*)?)?|'([^']|'')*('( +#.*)?)?) *$/;
const WRONG_BULLET = /^(-(?!--|\s|$)|([*+]|\d+[.)]) +|[•·–—－] *)/;
/** In "issue #12" the # is part of the request. */
const COMMENT = /\s(#+(\s|$)|\s#).*/;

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
  const { yaml, problems } = maskRequests(text);
  const { contents, errors } = parseDocument(yaml, { schema: "failsafe", prettyErrors: false });
  const [error] = errors;
  if (problems.some(({ severity }) => severity === "error")) return { cases: [], problems };
  if (error) return refused(`Not valid YAML: ${error.message}.`, rangeOf(...error.pos));

  const routing: Routing = { cases: [], problems };
  /** One request may stand alone after its key. YAML reads a list with wrong dashes, or none, as one too. */
  const isFailedList = (item: Scalar, key: unknown): boolean =>
    /^ *-/m.test(String(item.value)) || (item.type === "PLAIN" && at(item).end.line > at(key).start.line + 1);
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
      const request =
        isScalar(item) && !(item === value && isFailedList(item, key)) ? requestOf(item, text) : "";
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
  // A case that is still a TODO would cost requests and prove nothing.
  return {
    cases: routing.cases.filter(({ request }) => !hasPlaceholder(request)),
    problems: [...routing.problems, ...lintPlaceholders(text)],
  };
}

/**
 * A request is prose, and may hold ": " or start with any character. Unless it is properly quoted, YAML gets
 * letters of the same length in its place, and finds only where it lies.
 */
function maskRequests(text: string): { yaml: string; problems: Problem[] } {
  const problems: Problem[] = [];
  const rangeOf = rangesIn(text);
  /** Lines that are indented further continue the request above. */
  let dashColumn = Infinity;
  let isVerbatim = false;
  const yaml = text.replace(
    /^( *)(- +)?(\S.*)$/gm,
    (line, indent: string, dash: string | undefined, rest: string, at: number) => {
      const isWrapped = indent.length > dashColumn;
      const start = at + line.length - rest.length;
      // A wrapped line may start with an option, such as -v.
      const mayBeText =
        dash !== undefined ||
        (isWrapped &&
          (isVerbatim || (indent.length > dashColumn + 1 && !/^-(\p{Lu}\p{Ll}|\p{sc=Han})/u.test(rest))));
      const bullet = mayBeText ? undefined : WRONG_BULLET.exec(rest)?.[0];
      if (bullet) {
        const range = rangeOf(start, start + bullet.length);
        const fix = { title: 'Write "- "', range, text: "- " };
        problems.push({
          ...mistake('A case starts with a dash and a space, as in "- Add a column".', range),
          fix,
        });
      }
      if (rest.startsWith("#") && (!dash || !/^#\S/.test(rest))) return line;
      if (!isWrapped) {
        dashColumn = dash ? indent.length : Infinity;
        isVerbatim = !dash || QUOTED_OR_BLOCK.test(rest);
      }
      if (isVerbatim) return line;
      const request = rest.replace(COMMENT, "").trimEnd();
      const hash = / #\p{L}\S*/u.exec(request);
      if (hash) {
        const message = `${quote(hash[0].trim())} is sent as part of the request. Quote the request if you mean that, and else put a space after the #.`;
        const range = rangeOf(start + hash.index + 1, start + hash.index + hash[0].length);
        problems.push({ ...mistake(message, range), severity: "warning" });
      }
      return line.slice(0, -rest.length) + "x".repeat(request.length).padEnd(rest.length);
    },
  );
  return { yaml, problems };
}

function requestOf(item: Scalar, text: string): string {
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
