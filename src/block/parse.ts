/** One reading of a status block, as text. */
export interface Line {
  key: string;
  /** With its advice, and the indented rows below it. */
  text: string;
}

export const QUOTED = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/g;
const KEY = /^([^":]*(?:"[^"\\]*(?:\\.[^"\\]*)*"[^":]*)*): /;

export function formatBlock(lines: Line[]): string {
  return ["<agent_status>", ...lines.map(({ key, text }) => `${key}: ${text}`), "</agent_status>"].join("\n");
}

/** The inverse of `formatBlock`. Text that is no block gives lines with an empty key. */
export function parseBlock(text: string): Line[] {
  const rows = text.split("\n");
  const isWrapped = rows[0] === "<agent_status>" && rows.at(-1) === "</agent_status>";
  const lines: Line[] = [];
  for (const row of isWrapped ? rows.slice(1, -1) : rows) {
    const previous = lines.at(-1);
    const match = KEY.exec(row);
    if (previous && row.startsWith("  ")) previous.text += `\n${row}`;
    else lines.push({ key: match?.[1] ?? "", text: row.slice(match?.[0].length) });
  }
  return isWrapped ? lines : [...lines, { key: "", text: "The block's tags are damaged." }];
}

export function withoutAdvice(text: string): string {
  if (!text.includes(" -> ")) return text;
  const at = text.replace(QUOTED, (token) => "_".repeat(token.length)).search(/ -> [^\n]*$/);
  return at === -1 ? text : text.slice(0, at);
}
