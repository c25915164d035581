import { isScalar, isSeq, parseDocument, visit } from "yaml";
import { readSimply } from "./simple-values";

/** Something that strict YAML rejects or reads otherwise. Offsets are into the header. */
export interface Slip {
  rule: string;
  message: string;
  start: number;
  end: number;
  fix?: { title: string; text: string };
  /** The skill cannot load. */
  fatal?: boolean;
}

export interface Entry {
  key: string;
  value: string;
  keyAt: [start: number, end: number];
  valueAt: [start: number, end: number];
}

const USED_KEYS = [
  "name",
  "description",
  "argument-hint",
  "disable-model-invocation",
  "user-invocable",
  "allowed-tools",
];
const KEY = /^( *)(["'“‘]?([\p{L}\w$][\p{L}\w.-]*(?: [\p{L}\w.-]+){0,2})["'”’]?)([ \t]*[:：])([ \t]?)/u;
/** The failsafe schema knows only text, lists and maps: no dates, no numbers and no code. */
const SAFE_YAML = { schema: "failsafe", prettyErrors: false, logLevel: "error" } as const;
const MAX_ALIASES = 50;

/** Reads each entry by itself, so that a slip in one loses no other. */
export function parseHeader(source: string): { entries: Entry[]; slips: Slip[] } {
  const slips: Slip[] = [];
  const header = withPlainSpaces(source, slips);
  const whole = /^\s*\{|[\s[,]&\S/.test(header) ? readWhole(header, slips) : undefined;
  if (whole && header.trimStart().startsWith("{")) {
    const at: Entry["keyAt"] = [header.indexOf("{"), header.length];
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
      const plain = lead.replace(/\s/g, " ");
      const isBlankLine = !key && (header[start + lead.length] ?? "\n") === "\n";
      if (!isBlankLine && (/[^ ]/.test(indent) || /[^ \t]/.test(gap ?? ""))) {
        slips.push({
          rule: "yaml-space",
          message: `YAML takes plain spaces here, not ${indent.includes("\t") ? "tabs" : "wide or non-breaking ones"}.`,
          start,
          end: start + lead.length,
          fix: { title: "Use plain spaces", text: lead.replaceAll("\t", "  ").replace(/\s/g, " ") },
        });
      }
      return plain;
    },
  );
}

/** For what cannot be read an entry at a time: anchors, and a header written as JSON. */
function readWhole(header: string, slips: Slip[]): Map<string, string> | undefined {
  const document = parseDocument(header, SAFE_YAML);
  const aliases: number[] = [];
  try {
    visit(document, { Alias: (_, { range }) => void aliases.push(range?.[0] ?? 0) });
    if (aliases.length > MAX_ALIASES) throw new Error("Excessive alias count");
    if (document.errors.length > 0) return undefined;
    const data = document.toJS({ maxAliasCount: MAX_ALIASES }) as object;
    return new Map(Object.entries(data).map(([key, value]) => [key, typeof value === "string" ? value : ""]));
  } catch (error) {
    if (/excessive alias/i.test((error as Error).message)) {
      const [start = 0] = aliases;
      slips.push({
        rule: "yaml-aliases",
        message: `The front matter expands to more than ${MAX_ALIASES} YAML aliases. Write the values out.`,
        start,
        end: `${header}\n`.indexOf("\n", start),
        fatal: true,
      });
    }
    return undefined;
  }
}

function splitEntries(header: string, slips: Slip[]): Entry[] {
  const entries: Entry[] = [];
  let margin: number | undefined;
  let open: Entry | undefined;
  let afterBlank = false;
  for (const { 0: untrimmed, index: start } of header.matchAll(/(?<=^|\n)[^\n]*/g)) {
    const line = untrimmed.trimEnd();
    const [indent, end] = [line.search(/\S/), start + line.length];
    const soFar = open ? header.slice(...open.valueAt) : "";
    const inText = /^[|>]|^"([^"\\]|\\[^])*\\?$|^'([^']|'')*$/.test(soFar);
    // As in a wrapped "issue #12".
    const isWord = open?.key === "description" && /^ *#\w/.test(line);
    const isOuter = indent <= (margin ?? Infinity);
    const key = keyOf(line);
    // `name: x` cannot have entries of its own, so a key below it is only out of line.
    const isAstray =
      !isOuter && !inText && key?.isUsed && /^[^\n&]+$/.test(soFar) && isOnKeyLine(header, open);
    if (!line || (line[indent] === "#" && (isOuter || !(inText || isWord)))) {
      afterBlank = true;
      continue;
    }
    if (key && (isOuter || isAstray)) {
      margin ??= indent;
      const proper = `${" ".repeat(margin)}${key.name}:${key.end < line.length ? " " : ""}`;
      if (indent !== margin || key.isMistyped) {
        const message = `Other tools read this key only as "${proper.trim()}", in line with the rest and followed by a space.`;
        const fix = { title: `Write "${proper.trim()}"`, text: proper };
        slips.push({ rule: "yaml-key", message, start, end: start + key.end, fix });
      }
      const valueStart = end - line.slice(key.end).trimStart().length;
      const keyAt: Entry["keyAt"] = [start + indent, start + indent + key.length];
      entries.push((open = { key: key.name, value: "", keyAt, valueAt: [valueStart, end] }));
    } else if (open && (!isOuter || !afterBlank || /^ *-( |$)/.test(line))) {
      open.valueAt = [soFar ? open.valueAt[0] : start + indent, end];
    } else {
      open = undefined;
      const message = 'This line is not of the form "key: value", and is ignored.';
      slips.push({ rule: "yaml-syntax", message, start, end });
    }
    afterBlank = false;
  }
  return entries;
}

function isOnKeyLine(header: string, entry: Entry | undefined): boolean {
  return entry !== undefined && !header.slice(entry.keyAt[1], entry.valueAt[0]).includes("\n");
}

function keyOf(
  line: string,
): { name: string; length: number; end: number; isUsed: boolean; isMistyped: boolean } | undefined {
  const [whole, , typed = "", bare = "", colon = "", space] = KEY.exec(line) ?? [];
  if (!whole) return undefined;
  const used = USED_KEYS.find((key) => key === bare.toLowerCase().replace(/[_ ]/g, "-"));
  const isYaml = colon.endsWith(":") && (space !== "" || whole.length === line.length);
  // Otherwise a wrapped line that starts with a URL would count.
  if (!used && !isYaml) return undefined;
  const isMistyped = used !== undefined && (used !== bare || !isYaml || /[“‘]/.test(typed));
  return { name: used ?? bare, length: typed.length, end: whole.length, isUsed: !!used, isMistyped };
}

/** People write `description: Use for: issue #12`, which YAML rejects or cuts short. They mean all of it. */
function readValue(header: string, entry: Entry, slips: Slip[]): string {
  const { key, keyAt, valueAt } = entry;
  const [start, end] = valueAt;
  const typed = header.slice(start, end);
  const isProse = key === "description" || key === "argument-hint";
  const lines = typed.split("\n").map((line) => line.trim());
  const joined = lines.filter(Boolean).join(" ");
  const plain = isProse ? joined : joined.replace(/(^| )#.*/, "").trim();
  const quoteIt = (rule: string, message: string, value: string): string => {
    const fix = { title: "Put the value in straight quotes", text: JSON.stringify(value) };
    slips.push({ rule, message, start, end, fix });
    return value;
  };

  const curly = /^[“”‘’]([^“”‘]*)[”’"']$|^["']([^"“‘]*)[”’]$/.exec(plain);
  if (curly && USED_KEYS.includes(key)) {
    const message = "Curly quotes are not quotes in YAML. Other tools keep them as part of the text.";
    return quoteIt("yaml-curly-quotes", message, curly[1] ?? curly[2] ?? "");
  }
  const margin = " ".repeat(keyAt[0] - header.lastIndexOf("\n", keyAt[0]) - 1);
  const lead = isOnKeyLine(header, entry) ? " " : header.slice(header.lastIndexOf("\n", start), start);
  const simple = readSimply(lead + typed, margin.length);
  // A description on the next line that has ": " in it looks like a map, and is a slip.
  if (simple !== undefined && !(isProse && lead !== " ")) return simple;
  const strict = readStrictly(`${margin}value:${lead}${typed}`);
  const isBlock = /^[|>][-+\d]*( +#.*)?$/.test(lines[0] ?? "");
  if (!strict.error) {
    if (strict.text !== undefined && (isBlock || /^["']/.test(typed))) return strict.text;
    if (!isProse) return strict.text ?? strict.list?.join(", ") ?? plain;
    if (strict.text === undefined && (key === "argument-hint" || typed.startsWith("- "))) return plain;
    if (strict.text?.replace(/\s+/g, " ") === plain.replace(/\s+/g, " ")) return strict.text;
  }
  if (!USED_KEYS.includes(key) && (lines.length > 1 || lead !== " ")) {
    slips.push({ rule: "yaml-syntax", message: `This is not valid YAML: ${strict.error}.`, start, end });
    return plain;
  }
  if (/^"[^"]*$|^'[^']*$/.test(plain) && (key === "name" || key === "description")) {
    const message = `The ${key} is not valid YAML: its quote is never closed. Close it.`;
    const fix = { title: "Close the quote", text: JSON.stringify(plain.slice(1)) };
    slips.push({ rule: "yaml-syntax", message, start, end, fix, fatal: true });
    return plain;
  }
  const meant = isBlock
    ? lines.slice(1).filter(Boolean).join(" ")
    : (readStrictly(`value: ${/^["']/.test(plain) ? plain : "[]"}`).text ??
      /^(["'])(.*)\1$/.exec(plain)?.[2] ??
      plain);
  return quoteIt("yaml-quote", `${causeOf(typed, margin)} Tally reads all of it as text.`, meant);
}

function readStrictly(entry: string): { text?: string; list?: string[]; error?: string } {
  const document = parseDocument(entry, SAFE_YAML);
  const error = document.errors[0]?.message;
  const node = error ? undefined : document.get("value", true);
  if (isSeq(node) && node.items.every(isScalar)) return { list: node.items.map(String) };
  return { text: isScalar(node) ? String(node.value) : undefined, error };
}

function causeOf(typed: string, margin: string): string {
  if (new RegExp(`\\n(?!${margin} |\\n)`).test(typed)) return "In YAML a wrapped line must be indented.";
  if (/^["']/.test(typed)) return "In YAML a value that starts with a quote must be one quoted string.";
  if (/^[-?:,[\]{}#&*!|>%@`]/.test(typed))
    return `In YAML a text that starts with "${typed[0]}" needs quotes.`;
  if (/:(\s|$)/.test(typed)) return 'In YAML a text with ": " in it needs quotes.';
  return 'In YAML " #" starts a comment, so other tools cut the text there.';
}
