import { isAscii } from "node:buffer";
import { isDeepStrictEqual } from "node:util";
import { decodeAs, decodeText, encodeText, type TextFormat } from "../../workspace/encoding";

/** Lines `start` up to `end` of the old text become `lines`. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

/** Past this many differing lines a comparison would be slow, and all between the first and the last is one hunk. */
const MAX_EDIT_LENGTH = 1000;

/**
 * `base` with the changes that lead from it to `ours` and to `theirs`. Returns nothing unless there is just one
 * way to read that, in one encoding. Lines are taken whole, with their ends, so no other byte can change.
 */
export async function merge(base: Buffer, ours: Buffer, theirs: Buffer): Promise<Buffer | undefined> {
  const encoding = await sharedEncoding([base, ours, theirs]);
  if (!encoding) return undefined;
  const read = async (bytes: Buffer): Promise<string[]> => linesOf(await decodeAs(bytes, encoding));
  const [old, one, other] = await Promise.all([read(base), read(ours), read(theirs)]);
  const forwards = await mergeLines(old, one, other);
  if (!forwards) return undefined;
  // Among repeated lines a change has several possible places, and the two directions choose opposite ones.
  const backwards = await mergeLines(old.toReversed(), one.toReversed(), other.toReversed());
  if (!isDeepStrictEqual(forwards, backwards?.reverse())) return undefined;
  return encodeText(forwards.join(""), { encoding, bom: false });
}

export interface LineCounts {
  added: number;
  removed: number;
}

export async function countLines(before?: Buffer, after?: Buffer): Promise<LineCounts> {
  const read = async (bytes?: Buffer): Promise<string[]> => linesOf(await textOf(bytes));
  const counts = { added: 0, removed: 0 };
  for (const { start, end, lines } of await hunksOf(await read(before), await read(after))) {
    counts.added += lines.length;
    counts.removed += end - start;
  }
  return counts;
}

/** For showing, never for writing. */
export async function textOf(bytes: Buffer | undefined): Promise<string> {
  return bytes ? ((await decodeText(bytes))?.text ?? bytes.toString()) : "";
}

async function sharedEncoding(versions: Buffer[]): Promise<TextFormat["encoding"] | undefined> {
  const decoded = await Promise.all(versions.map((bytes) => decodeText(bytes)));
  if (decoded.includes(undefined)) return undefined;
  // ASCII reads the same in all of them but UTF-16, which would not give these bytes back.
  const telling = decoded.filter((_, index) => !isAscii(versions[index] ?? Buffer.of()));
  const [encoding = "utf-8", another] = new Set(telling.map((each) => each?.encoding));
  return another || (encoding.startsWith("utf-16") && telling.length < versions.length)
    ? undefined
    : encoding;
}

function linesOf(text: string): string[] {
  return text.match(/^\uFEFF|[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
}

async function mergeLines(base: string[], ours: string[], theirs: string[]): Promise<string[] | undefined> {
  const hunks = [...(await hunksOf(base, ours)), ...(await hunksOf(base, theirs))];
  const parts: string[][] = [];
  let previous: Hunk | undefined;
  for (const hunk of hunks.sort((a, b) => a.start - b.start)) {
    if (isDeepStrictEqual(hunk, previous)) continue;
    // Changes that touch may depend on each other, and have no certain order.
    if (previous && hunk.start <= previous.end) return undefined;
    parts.push(base.slice(previous?.end ?? 0, hunk.start), hunk.lines);
    previous = hunk;
  }
  return [...parts, base.slice(previous?.end ?? 0)].flat();
}

async function hunksOf(before: string[], after: string[]): Promise<Hunk[]> {
  const { diffArrays } = await import("diff");
  const changes = diffArrays(before, after, { maxEditLength: MAX_EDIT_LENGTH });
  if (!changes) return [singleHunk(before, after)];
  const hunks: Hunk[] = [];
  let at = 0;
  for (const { added, removed, value } of changes) {
    const start = at;
    if (!added) at += value.length;
    if (!added && !removed) continue;
    const joined = hunks.at(-1)?.end === start ? hunks.pop() : undefined;
    hunks.push({ start: joined?.start ?? start, end: at, lines: added ? value : (joined?.lines ?? []) });
  }
  return hunks;
}

function singleHunk(before: string[], after: string[]): Hunk {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { start: head, end: before.length - tail, lines: after.slice(head, after.length - tail) };
}
