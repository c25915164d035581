import { isMap, isScalar, isSeq, parseDocument, visit } from "yaml";
import { RESTRICTION, USED_KEYS } from "./keys";

/** Offsets into the front matter. */
export type Span = [start: number, end: number];

/** Something that strict YAML rejects or reads otherwise. */
export interface Slip {
  rule: string;
  message: string;
  at: Span;
  fix?: { title: string; text: string };
  /** The skill cannot load. */
  fatal?: boolean;
}

export interface HeaderField {
  key: string;
  value: string;
  keyAt: Span;
  valueAt: Span;
}

/** The failsafe schema knows only text, lists and maps: no dates, no numbers and no code. */
const SAFE_YAML = { schema: "failsafe", prettyErrors: false, logLevel: "error" } as const;
const MAX_ALIASES = 50;

/** Whether the value is free text, in which ": " and " #" are meant as typed. */
export function isProse(key: string): boolean {
  return key === "description" || key === "argument-hint";
}

/** For what cannot be read an entry at a time: anchors, and a header written as JSON. */
export function readWhole(header: string, slips: Slip[]): Map<string, string> | undefined {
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
        at: [start, `${header}\n`.indexOf("\n", start)],
        fatal: true,
      });
    }
    return undefined;
  }
}

/** People write `description: Use for: issue #12`, which YAML rejects or cuts short. They mean all of it. */
export function readValue(header: string, entry: HeaderField, slips: Slip[]): string {
  const { key, keyAt, valueAt: at } = entry;
  // A fix replaces a name or a switch, and must leave the comment after it.
  const comment = /^(?:"[^"\n]*" *|'[^'\n]*' *|(?!["']).*?)((?:^|[ \t])#.*)$/.exec(header.slice(...at))?.[1];
  if (comment && ["name", RESTRICTION, "user-invocable"].includes(key)) {
    at[1] = header.slice(0, at[1] - comment.length).trimEnd().length;
    at[0] = Math.min(...at);
  }
  const typed = header.slice(...at);
  // Most values are a line of words, for which the YAML parser would only slow a large scan.
  if (/^[\p{L}\p{N}][^:#\n]*$/u.test(typed)) return typed;
  const lines = typed.split("\n").map((line) => line.trim());
  const plain = lines.filter(Boolean).join(" ");
  const quoteIt = (rule: string, message: string, value: string): string => {
    const fix = { title: "Put the value in straight quotes", text: JSON.stringify(value) };
    slips.push({ rule, message, at, fix });
    return value;
  };

  const curly = /^[“”‘’]([^“”‘]*)[”’"']$|^["']([^"“‘]*)[”’]$/.exec(plain);
  if (curly && USED_KEYS.includes(key)) {
    const message = "Curly quotes are not quotes in YAML. Other tools keep them as part of the text.";
    return quoteIt("yaml-curly-quotes", message, curly[1] ?? curly[2] ?? "");
  }
  const margin = " ".repeat(keyAt[0] - header.lastIndexOf("\n", keyAt[0]) - 1);
  const isBelowKey = header.slice(keyAt[1], at[0]).includes("\n");
  const lead = isBelowKey ? header.slice(header.lastIndexOf("\n", at[0]), at[0]) : " ";
  const strict = readStrictly(`${margin}value:${lead}${typed}`);
  const isBlock = /^[|>][-+\d]*( +#.*)?$/.test(lines[0] ?? "");
  if (!strict.error) {
    if (strict.text !== undefined && (isBlock || /^["']/.test(typed))) return strict.text;
    if (!isProse(key)) return strict.text ?? strict.list?.join(", ") ?? plain;
    if (strict.text === undefined && (key === "argument-hint" || typed.startsWith("- "))) return plain;
    if (strict.text?.replace(/\s+/g, " ") === plain.replace(/\s+/g, " ")) return strict.text;
  }
  if (!USED_KEYS.includes(key) && (lines.length > 1 || isBelowKey)) {
    slips.push({ rule: "yaml-syntax", message: `This is not valid YAML: ${strict.error}.`, at });
    return plain;
  }
  if (/^"[^"]*$|^'[^']*$/.test(plain) && (key === "name" || key === "description")) {
    const message = `The ${key} is not valid YAML: its quote is never closed. Close it.`;
    const fix = { title: "Close the quote", text: JSON.stringify(plain.slice(1)) };
    slips.push({ rule: "yaml-syntax", message, at, fix, fatal: true });
    return plain.slice(1);
  }
  const unquoted = /^(["'])(.*)\1$/.exec(plain)?.[2];
  const meant = isBlock
    ? plain.replace(/^\S+ ?/, "")
    : unquoted === undefined
      ? plain
      : (readStrictly(`value: ${plain}`).text ?? unquoted);
  return quoteIt("yaml-quote", `${causeOf(typed, margin)} Tally reads all of it as text.`, meant);
}

function readStrictly(entry: string): { text?: string; list?: string[]; error?: string } {
  const document = parseDocument(entry, SAFE_YAML);
  const hasSecondKey = isMap(document.contents) && document.contents.items.length > 1;
  const error = hasSecondKey ? "A wrapped line must be indented" : document.errors[0]?.message;
  const node = error ? undefined : document.get("value", true);
  if (isSeq(node) && node.items.every(isScalar)) return { list: node.items.map(String) };
  return { text: isScalar(node) ? String(node.value) : undefined, error };
}

function causeOf(typed: string, margin: string): string {
  if (new RegExp(`\\n(?!${margin} |\\n)`).test(typed))
    return "In YAML a wrapped line must be indented, and a key needs a colon.";
  if (/^["']/.test(typed)) return "In YAML a value that starts with a quote must be one quoted string.";
  if (/^[-?:,[\]{}#&*!|>%@`]/.test(typed))
    return `In YAML a text that starts with "${typed[0]}" needs quotes.`;
  if (/:(\s|$)/.test(typed)) return 'In YAML a text with ": " in it needs quotes.';
  return 'In YAML " #" starts a comment, so other tools cut the text there.';
}
