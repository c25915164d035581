// The two lines of --- around the front matter. Without the closing one it would run on to the first horizontal
// rule of the body, and YAML would take "# Title" for a comment and "Warning: never …" for a key.

import { anyKeyOf, KNOWN_KEYS, RESTRICTION, type TypedKey } from "./keys";
import { type Problem, type Range, rangesIn } from "./problem";

export const MAX_HEADER_LENGTH = 32 * 1024;
export const MAX_HEADER_LINES = 500;
/** What people type, or a word processor makes, in place of three dashes. */
const WRONG_DASHES = /^\s*([-–—]+|- - -|\.{3}|[_=*]{3,})\s*$/;
const MARKDOWN = /^(#{2,} |[-*+>] |\d+[.)] |\*\*|```|~~~|[|<])/;
const SENTENCE = /\S \S+ \S|\S \p{Ll}|\p{sc=Han}{5}|[.!。！]$/u;

/** `line` is the first of the file, and `below` what follows it. */
export function badOpening(line: string, range: Range, below: string): Problem {
  const script = /^---\s*\w+( \w+)?$/.test(line) ? " Front matter in another language is never run." : "";
  const message = `The file must start with YAML front matter between two lines of ---.${script}`;
  const lineStart = { ...range.start, character: 0 };
  const fix = anyKeyOf(line)?.isUsed
    ? { title: "Add the opening ---", range: { start: lineStart, end: lineStart }, text: "---\n" }
    : WRONG_DASHES.test(line) && anyKeyOf(below.split("\n", 1).join())?.isUsed
      ? { title: "Write ---", range, text: "---" }
      : undefined;
  return { rule: "front-matter", severity: "error", message, range, fix };
}

/** `headerStart` is where the opening line ends. */
export function findClosing(
  text: string,
  headerStart: number,
  opening: Range,
): { headerEnd: number; bodyOffset: number; unclosed?: Problem } {
  const past = (pattern: RegExp, from: number): number =>
    from + (pattern.exec(text.slice(from))?.[0].length ?? 0);
  const dashes = text.indexOf("\n---", headerStart);
  const isClosed = dashes !== -1;
  const end = isClosed ? dashes : text.length;
  const lines = text
    .slice(headerStart + 1, Math.min(end, headerStart + 2 * MAX_HEADER_LENGTH))
    .split("\n", 2 * MAX_HEADER_LINES);
  const index = firstLineAfterHeader(lines, isClosed);
  if (isClosed && index === undefined) return { headerEnd: end, bodyOffset: past(/^\n-+\s*/, end) };

  const line = lines[index ?? lines.length] ?? "";
  const lineStart =
    index === undefined ? end : headerStart + 1 + lines.slice(0, index).join("").length + index;
  const headerEnd = Math.max(headerStart, text.slice(0, lineStart).trimEnd().length);
  const rangeOf = rangesIn(text);
  const range = line ? rangeOf(lineStart, lineStart + line.length) : opening;
  const isDashes = WRONG_DASHES.test(line);
  const later = isClosed
    ? ` Other tools take all down to line ${rangeOf(end + 1, end + 1).start.line + 1} for front matter, and drop it.`
    : "";
  const where = isDashes
    ? ", exactly three dashes with no indent"
    : line && " above this line, where the instructions seem to start";
  // A last line that is no key may be a wrapped one or the body's first, and only the author knows.
  const lastLine = text.slice(text.lastIndexOf("\n", headerEnd - 1) + 1, headerEnd);
  const isUnsure = /^[^\s#-]/.test(lastLine) && !anyKeyOf(lastLine);
  const unclosed: Problem = {
    rule: "front-matter",
    severity: isClosed ? "warning" : "error",
    message: `The front matter needs a closing line of ---${where}.${later}`,
    range,
    fix: isDashes
      ? { title: "Write ---", range, text: "---" }
      : isUnsure
        ? undefined
        : { title: "Add the closing ---", range: rangeOf(headerEnd, headerEnd), text: "\n---" },
  };
  return { headerEnd, bodyOffset: past(/^\s*/, lineStart + (isDashes ? line.length : 0)), unclosed };
}

/**
 * The index of the first line that is no longer front matter: wrong dashes, or the start of the body.
 * `lines` run from the opening dashes to the next `---` if `isClosed`, and else to the end of the file.
 */
function firstLineAfterHeader(lines: string[], isClosed: boolean): number | undefined {
  const [header = ""] = lines.join("\n").split(/^(?:```|~~~)/m, 1);
  if (header.trimStart().startsWith("{")) return undefined;
  const margin = lines.find((line) => line.trim())?.search(/\S/) ?? 0;
  const keys = lines.map((line) => (line.search(/\S/) > margin + 1 ? undefined : anyKeyOf(line, header)));
  const last = lastSureKey(lines, keys);
  /** The first of the lines just above that may be either, such as a comment or a heading. */
  let doubtful: number | undefined;
  let takesItems = false;
  for (let index = Math.max(last, 0); index < lines.length; index++) {
    const [line = "", key] = [lines[index], keys[index]];
    const text = line.trim();
    const isIndented = line.search(/\S/) > margin;
    const afterBlank = index > 0 && !lines[index - 1]?.trim();
    if (!text || (takesItems && /^-( |\n )/.test(`${text}\n${lines[index + 1]}`))) continue;
    if (WRONG_DASHES.test(line) && !isIndented) return index;
    if (WRONG_DASHES.test(line) || (!isIndented && /^#(?!#+ | ?[a-z][\w-]*:)/.test(text))) doubtful ??= index;
    else if (isIndented) {
      if (doubtful === index - 1) doubtful = undefined;
    } else if (key) {
      const value = line.slice(key.end).trim();
      const isKnown = index === last || KNOWN_KEYS.includes(afterBlank ? key.name : key.name.toLowerCase());
      const isLowercase = /^[a-z\d_$][\w.-]*$/.test(key.name);
      if (index !== last && key.fault === "spelling" && afterBlank) return doubtful ?? index;
      if (!isKnown && !isLowercase && (afterBlank || SENTENCE.test(value))) return doubtful ?? index;
      doubtful = isKnown || (isLowercase && !SENTENCE.test(value)) ? undefined : doubtful;
      if (!isKnown && afterBlank && SENTENCE.test(value)) doubtful ??= index;
      takesItems = /^([#&]|$)/.test(value);
    } else if (text.startsWith("#") ? afterBlank && MARKDOWN.test(text) : afterBlank || MARKDOWN.test(text))
      return doubtful ?? index;
  }
  // A horizontal rule has a blank line above it, and a closing line seldom has.
  return isClosed && lines.at(-1)?.trim() ? undefined : doubtful;
}

/** The front matter goes on at least to here. A body may have "Name: …" lines too, and examples in code blocks. */
function lastSureKey(lines: string[], keys: (TypedKey | undefined)[]): number {
  const seen = new Set<string>();
  let last = -1;
  for (const [index, key] of keys.entries()) {
    if (/^(```|~~~)/.test(lines[index] ?? "")) break;
    if (!key) continue;
    const followsClosely = (): boolean => lines.slice(last + 1, index).every((line) => line.trim());
    // Below a line such as "Warning: never …", "Allowed tools: …" is the body's too.
    const followsProse = (): boolean =>
      lines.slice(last + 1, index).some((line) => /^\p{Lu}/u.test(line) && SENTENCE.test(line));
    const isNew = !seen.has(key.name) && ([RESTRICTION, "description"].includes(key.name) || !followsProse());
    if (key.isUsed ? !key.fault || isNew : KNOWN_KEYS.includes(key.name) && followsClosely()) last = index;
    seen.add(key.name);
  }
  return last;
}
