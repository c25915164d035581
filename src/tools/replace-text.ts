import { sharedEnds } from "../text/differences";

export const DIFF_TIMEOUT_MS = 1000;

/** The model always sees `\n`. These functions match and edit as it sees the text, and keep the real line ends. */
export function withLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** Where `needle` begins in `withLf(text)`, overlapping matches too. */
export function findAll(text: string, needle: string): number[] {
  const [plain, wanted] = [withLf(text), withLf(needle)];
  const starts: number[] = [];
  for (let at = plain.indexOf(wanted); at !== -1; at = plain.indexOf(wanted, at + 1)) starts.push(at);
  return starts;
}

/** Replaces `oldText` at each of `starts` that does not overlap the one before. */
export function replaceAt(
  text: string,
  starts: number[],
  oldText: string,
  newText: string,
): { text: string; replaced: number[] } {
  const [from, to] = [withLf(oldText), withLf(newText)];
  // What the two share is left untouched, so its line ends stay as they are even where they are mixed.
  const [head, tail] = sharedEnds(from, to);
  const inserted = to.slice(head, to.length - tail);

  let real = 0;
  let plain = 0;
  const realIndex = (target: number): number => {
    for (; plain < target; plain++) real += text.startsWith("\r\n", real) ? 2 : 1;
    return real;
  };
  // A file of one long line must not be scanned to its end for every match.
  let lineEnd = { text: "", holdsUpTo: -1 };
  const insertedAt = (index: number): string => {
    if (!inserted.includes("\n")) return inserted;
    if (index > lineEnd.holdsUpTo) {
      const next = text.indexOf("\n", index);
      lineEnd = { text: lineEndNear(text, index), holdsUpTo: next === -1 ? Infinity : next };
    }
    return inserted.replaceAll("\n", lineEnd.text);
  };
  const pieces: string[] = [];
  const replaced: number[] = [];
  let copied = 0;
  let free = 0;
  for (const start of starts) {
    if (start < free) continue;
    replaced.push(start);
    free = start + from.length;
    const begin = realIndex(start + head);
    pieces.push(text.slice(copied, begin), insertedAt(begin));
    copied = realIndex(free - tail);
  }
  return { text: pieces.join("") + text.slice(copied), replaced };
}

/** `text` with the line end of the first line of `old`. A line that stays keeps its own. */
export async function withLineEndsOf(old: string, text: string): Promise<string> {
  if (!old.includes("\n")) return text;
  const converted = (part: string): string => part.replaceAll("\n", lineEnd);
  const lineEnd = lineEndNear(old, 0);
  if (converted(withLf(old)) === old) return converted(withLf(text));
  const { diffLines } = await import("diff");
  const changes = diffLines(withLf(old), withLf(text), { timeout: DIFF_TIMEOUT_MS });
  if (!changes) return converted(withLf(text));
  const lines = old.split(/(?<=\n)/);
  let next = 0;
  return changes
    .map(({ added, removed, count, value }) => {
      if (added) return converted(value);
      next += count;
      return removed ? "" : lines.slice(next - count, next).join("");
    })
    .join("");
}

export function lineEndNear(text: string, index: number): string {
  const next = text.indexOf("\n", index);
  return text[(next === -1 ? text.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n";
}
