// Splits the front matter into its entries. Offsets are into the text between the two lines of dashes.

import { type HeaderField, isProse, readValue, readWhole, type Slip } from "./header-values";
import { keyOf, keyWithoutColon, type TypedKey } from "./keys";

/** Reads each entry by itself, so that a slip in one loses no other. */
export function parseHeader(source: string): { entries: HeaderField[]; slips: Slip[] } {
  const slips: Slip[] = [];
  const header = withPlainSpaces(source, slips);
  const whole = /^\s*\{|[\s[,]&\S/.test(header) ? readWhole(header, slips) : undefined;
  if (whole && header.trimStart().startsWith("{")) {
    const at: HeaderField["keyAt"] = [header.indexOf("{"), header.length];
    return { entries: [...whole].map(([key, value]) => ({ key, value, keyAt: at, valueAt: at })), slips };
  }
  const entries = splitEntries(header, slips);
  for (const entry of entries) {
    const usesAnchor = /^[&*]|<<:|[\s[,]\*\w/.test(header.slice(...entry.valueAt));
    entry.value = (usesAnchor ? whole?.get(entry.key) : undefined) ?? readValue(header, entry, slips);
  }
  return { entries, slips };
}

/** Turns the tabs and wide spaces that shape the header into spaces, one for one, so that offsets hold. */
function withPlainSpaces(header: string, slips: Slip[]): string {
  return header.replace(
    /^([^\S\n]*)(?:([\w-]+[:：])([^\S\n]+))?/gm,
    (lead, indent: string, key: string | undefined, gap: string | undefined, start: number) => {
      const isBlankLine = !key && (header[start + lead.length] ?? "\n") === "\n";
      if (!isBlankLine && (/[^ ]/.test(indent) || /[^ \t]/.test(gap ?? ""))) {
        slips.push({
          rule: "yaml-space",
          message: `YAML takes plain spaces here, not ${indent.includes("\t") ? "tabs" : "wide or non-breaking ones"}.`,
          at: [start, start + lead.length],
          fix: { title: "Use plain spaces", text: lead.replaceAll("\t", "  ").replace(/\s/g, " ") },
        });
      }
      return lead.replace(/\s/g, " ");
    },
  );
}

function splitEntries(header: string, slips: Slip[]): HeaderField[] {
  const entries: HeaderField[] = [];
  let margin: number | undefined;
  let open: HeaderField | undefined;
  let afterBlank = false;
  for (const { 0: untrimmed, index: start } of header.matchAll(/(?<=^|\n)[^\n]*/g)) {
    const line = untrimmed.trimEnd();
    const [indent, end] = [line.search(/\S/), start + line.length];
    const soFar = open ? header.slice(...open.valueAt) : "";
    const inText = /^[|>]|^"([^"\\]|\\[^])*\\?$|^'([^']|'')*$/.test(soFar);
    // As in a wrapped "issue #12".
    const isWord = open?.key === "description" && /^ *#\w/.test(line);
    const isOuter = indent <= (margin ?? Infinity);
    if (!line || (line[indent] === "#" && (isOuter || !(inText || isWord)))) {
      afterBlank = true;
      continue;
    }
    const inProse = open !== undefined && isProse(open.key);
    const mayWrap = !afterBlank && (inProse || inText || /^[[{]|,$/.test(soFar));
    const isMidSentence = mayWrap && !/[.!?。！？"'\]}]$/.test(soFar);
    const key =
      (isOuter || !inProse ? keyWithoutColon(line, header, isMidSentence) : undefined) ?? keyOf(line);
    // `name: x` cannot have entries of its own, so an indented key below it is only out of line.
    const isAstray =
      open &&
      key?.isUsed &&
      !inText &&
      /^[^\n&]+$/.test(soFar) &&
      !header.slice(open.keyAt[1], open.valueAt[0]).includes("\n");
    // As in "color blue" after a finished description.
    const isPair = !isMidSentence && /^ *[a-z][\w-]* +\S*[^\s.]$/.test(line);
    const isItem = /^ *-( |$)/.test(line) && (inProse || /^(-|#|&|$)/.test(soFar));
    if (key && (isOuter || isAstray)) {
      margin ??= indent;
      if (indent !== margin || key.fault) slips.push(keySlip(key, line, margin, start));
      const valueStart = end - line.slice(key.end).trimStart().length;
      const keyAt: HeaderField["keyAt"] = [start + indent, start + indent + key.length];
      entries.push((open = { key: key.name, value: "", keyAt, valueAt: [valueStart, end] }));
    } else if (open && (!isOuter || isItem || (mayWrap && !isPair))) {
      open.valueAt = [soFar ? open.valueAt[0] : start + indent, end];
    } else {
      open = undefined;
      const message =
        'This line is ignored, as it does not start with a key and a colon. Write "key: value".';
      slips.push({ rule: "yaml-syntax", message, at: [start, end] });
    }
    afterBlank = false;
  }
  return entries;
}

function keySlip({ name, end, fault }: TypedKey, line: string, margin: number, start: number): Slip {
  const message =
    fault === "colon"
      ? `The colon after "${name}" is missing, so other tools cannot read this line.`
      : `Other tools read this key only as "${name}:", in line with the rest and followed by a space.`;
  const text = `${" ".repeat(margin)}${name}:${end < line.length ? " " : ""}`;
  return { rule: "yaml-key", message, at: [start, start + end], fix: { title: `Write "${name}:"`, text } };
}
