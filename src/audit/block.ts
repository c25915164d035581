import { quote } from "../text/quote";

/** One reading of a status block, as text. */
interface BlockLine {
  key: string;
  /** With its policy, and the indented rows below it. */
  text: string;
}

/**
 * A block as the model saw it. The recount works out each line afresh and compares the two as text; all
 * that it takes from the block is how much was cut to fit.
 */
export interface Block {
  lines: BlockLine[];
  /** The value of the first line with this key. */
  valueAt(key: string): string;
  /** The name, quoted and shortened as the block has it. */
  name: (full: string) => string;
  /** `first` and a count of the rest, cut where the line with this key cuts it. */
  list(key: string, first: string[], total?: number): string;
}

export const QUOTED = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/g;
const KEY = /^([^":]*(?:"[^"\\]*(?:\\.[^"\\]*)*"[^":]*)*): /;

export function parseBlock(text: string): Block {
  const rows = text.split("\n");
  const isWrapped = rows[0] === "<agent_status>" && rows.at(-1) === "</agent_status>";
  const lines: BlockLine[] = [];
  for (const row of isWrapped ? rows.slice(1, -1) : rows) {
    const previous = lines.at(-1);
    const match = KEY.exec(row);
    if (previous && row.startsWith("  ")) previous.text += `\n${row}`;
    else lines.push({ key: match?.[1] ?? "", text: row.slice(match?.[0].length) });
  }
  if (!isWrapped) lines.push({ key: "", text: "The block's tags are damaged." });

  const tokens = new Map<string, string>();
  for (const token of text.match(QUOTED) ?? []) tokens.set(unquote(token), token);
  // The longest first: "a…z", as a name of its own, would pass for any other from a to z.
  const shortened = [...tokens.keys()]
    .filter((name) => name.includes("…"))
    .sort((a, b) => b.length - a.length);
  const valueAt = (key: string): string => withoutPolicy(lines.find((line) => line.key === key)?.text ?? "");
  return {
    lines,
    valueAt,
    name: (full) =>
      tokens.get(full) ?? tokens.get(shortened.find((name) => isShortFor(name, full)) ?? full) ?? quote(full),
    list(key, first, total = first.length) {
      if (total === 0) return "";
      const cutAt = (count: number): string =>
        first.slice(0, count).join(", ") + (count < total ? ` and ${total - count} more` : "");
      const claimed = valueAt(key);
      for (let count = first.length; count > 0; count--)
        if (claimed.includes(cutAt(count))) return cutAt(count);
      return cutAt(Math.min(first.length, 5));
    },
  };
}

/** Whether `shown` is `full` with an ellipsis for its middle. */
export function isShortFor(shown: string, full: string): boolean {
  if (shown.length < 2 || shown.length > full.length) return false;
  for (let at = shown.indexOf("…"); at !== -1; at = shown.indexOf("…", at + 1)) {
    if (full.startsWith(shown.slice(0, at)) && full.endsWith(shown.slice(at + 1))) return true;
  }
  return false;
}

export function unquote(token: string): string {
  if (!token.includes("\\")) return token.slice(1, -1);
  try {
    return JSON.parse(token) as string;
  } catch {
    return token;
  }
}

/** A policy is advice, not a value. The request's hash covers it. */
export function withoutPolicy(text: string): string {
  if (!text.includes(" -> ")) return text;
  const at = text.replace(QUOTED, (token) => "_".repeat(token.length)).search(/ -> [^\n]*$/);
  return at === -1 ? text : text.slice(0, at);
}
