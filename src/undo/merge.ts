import { isAscii } from "node:buffer";
import { isDeepStrictEqual } from "node:util";
import { sharedEnds } from "../text/differences";
import { type DecodedText, decodeText, encodeText } from "../workspace/encoding";

/** Lines `start` up to `end` of the old text become `lines`. */
interface Replacement {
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
  const { encoding, lines: [old, one, other] = [] } = (await asLines([base, ours, theirs])) ?? {};
  if (!encoding || !old || !one || !other) return undefined;
  const forwards = (await mergeLines(old, one, other))?.join("");
  if (forwards === undefined) return undefined;
  // Among repeated lines a change has several possible places, and the two directions choose opposite ones.
  const backwards = await mergeLines(old.toReversed(), one.toReversed(), other.toReversed());
  if (forwards !== backwards?.reverse().join("")) return undefined;
  return encodeText(forwards, { encoding, bom: false });
}

/** Nothing unless all are text in one encoding. */
async function asLines(versions: Buffer[]): Promise<{ encoding: string; lines: string[][] } | undefined> {
  const decoded = await Promise.all(versions.map((bytes) => decodeText(bytes)));
  const encoding = sharedEncoding(versions, decoded);
  const lines = decoded.flatMap((each) =>
    each ? [linesOf(each.bom ? `\uFEFF${each.text}` : each.text)] : [],
  );
  return encoding && lines.length === versions.length ? { encoding, lines } : undefined;
}

/** One run of lines in which two versions differ. */
export interface Hunk extends LineCounts {
  /** In the newer version, from 0. For a removal, the line that follows it. */
  line: number;
  /** The older version with only this hunk. */
  applied(): Promise<Buffer>;
  /** The newer version without it. */
  undone(): Promise<Buffer>;
}

/** There are none between versions that are not text in one encoding. */
export async function hunksBetween(before: Buffer, after: Buffer): Promise<Hunk[]> {
  const { encoding, lines: [old, fresh] = [] } = (await asLines([before, after])) ?? {};
  if (!encoding || !old || !fresh) return [];
  async function encode(...parts: string[][]): Promise<Buffer> {
    const bytes = encoding && (await encodeText(parts.flat().join(""), { encoding, bom: false }));
    if (!bytes) throw new Error("The file's encoding cannot hold these lines.");
    return bytes;
  }
  // A byte order mark is compared as a line of its own, and shown as none.
  const marks = Number(fresh[0] === "\uFEFF");
  let shift = 0;
  return (await replacementsOf(old, fresh)).map(({ start, end, lines }) => {
    const at = start + shift;
    shift += lines.length - (end - start);
    return {
      line: Math.max(at - marks, 0),
      added: lines.length,
      removed: end - start,
      applied: () => encode(old.slice(0, start), lines, old.slice(end)),
      undone: () => encode(fresh.slice(0, at), old.slice(start, end), fresh.slice(at + lines.length)),
    };
  });
}

export interface LineCounts {
  added: number;
  removed: number;
}

export async function countLines(before?: Buffer, after?: Buffer): Promise<LineCounts> {
  const read = async (bytes?: Buffer): Promise<string[]> =>
    bytes ? linesOf((await decodeText(bytes))?.text ?? bytes.toString()) : [];
  const whole = await read(before);
  const { start: head, end: tail, lines: fresh } = singleReplacement(whole, await read(after));
  const old = whole.slice(head, tail);
  // A line on one side only is a change for certain. Without those, few comparisons reach the limit.
  const among = (lines: string[], others: Set<string>): string[] => lines.filter((line) => others.has(line));
  const shared = among(old, new Set(fresh));
  let same = shared.length;
  for (const { start, end } of await replacementsOf(shared, among(fresh, new Set(old)))) same -= end - start;
  return { added: fresh.length - same, removed: old.length - same };
}

function sharedEncoding(versions: Buffer[], decoded: (DecodedText | undefined)[]): string | undefined {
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
  const hunks = [...(await replacementsOf(base, ours)), ...(await replacementsOf(base, theirs))];
  const parts: string[][] = [];
  let previous: Replacement | undefined;
  for (const hunk of hunks.sort((a, b) => a.start - b.start)) {
    if (isDeepStrictEqual(hunk, previous)) continue;
    // Changes that touch may depend on each other, and have no certain order.
    if (previous && hunk.start <= previous.end) return undefined;
    parts.push(base.slice(previous?.end ?? 0, hunk.start), hunk.lines);
    previous = hunk;
  }
  return ([] as string[]).concat(...parts, base.slice(previous?.end ?? 0));
}

async function replacementsOf(before: string[], after: string[]): Promise<Replacement[]> {
  const { diffArrays } = await import("diff");
  const changes = diffArrays(before, after, { maxEditLength: MAX_EDIT_LENGTH });
  if (!changes) return [singleReplacement(before, after)];
  const hunks: Replacement[] = [];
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

function singleReplacement(before: string[], after: string[]): Replacement {
  const [head, tail] = sharedEnds(before, after);
  return { start: head, end: before.length - tail, lines: after.slice(head, after.length - tail) };
}
