import { attachmentsOf, isFromUser } from "../transcript/messages";
import { traitsOf } from "../transcript/tool-traits";
import { type ChatRecord, type Records, requestText } from "./records";

export interface Hit {
  record: ChatRecord;
  score: number;
}

const MOST_TERMS = 32;
const END_LENGTH = 1000;
const MOST_CACHED = 500;
const STOP_WORDS = new Set(
  (
    "a about all also an and any are as at be but by can could did do does for from go had has have how i if in is it its " +
    "just me my no not now of ok on or our please should so than that the their then there these they this to us was " +
    "we were what when where which who why will with would yes you your"
  ).split(" "),
);
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}";
const RUNS = new RegExp(`[${UNSPACED}]+|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}_])+`, "gu");
const ENDING = /(?<=^[a-z]{4,})(((?<=([bdgmnpt]))\3)?(ing|ed)|ie[sd]|es|s|e|y)$/;
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "u");

/**
 * Words less their endings, identifiers whole and in parts, and overlapping pairs of characters for scripts that
 * have no spaces.
 */
export function termsOf(query: string): string[] {
  // The question may come before a pasted log or after it.
  const ends =
    query.length > 2 * END_LENGTH ? `${query.slice(0, END_LENGTH)} ${query.slice(-END_LENGTH)}` : query;
  // The records are searched as they are, so full-width letters are looked for in both forms.
  const terms = (`${ends.normalize("NFKC")} ${ends}`.match(RUNS) ?? []).flatMap((run) => {
    if (IS_UNSPACED.test(run)) {
      const characters = Array.from(run);
      return characters.length === 1 ? [run] : characters.slice(1).map((next, at) => characters[at] + next);
    }
    const parts = run.split(/_+|(?<=\p{Ll})(?=\p{Lu})/u).filter(Boolean);
    return (parts.length > 1 ? [run, ...parts] : [run])
      .map((word) => word.toLowerCase())
      .filter((word) => !STOP_WORDS.has(word) && (word.length > 1 || /\d/.test(word)))
      .map((word) => word.replace(ENDING, (ending) => (/^(ie[sd]|y)$/.test(ending) ? "y" : "")));
  });
  const distinct = [...new Set(terms)];
  return distinct.toSpliced(MOST_TERMS / 2, distinct.length - MOST_TERMS);
}

/** As part of a regular expression. */
export function literally(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** A short word or a number must stand by itself. A longer one may be part of an identifier. */
export function patternOf(term: string): RegExp {
  if (/^\d+$/.test(term)) return new RegExp(`(?<!\\d)${term}(?!\\d)`);
  // The bare stem would let "ready" find every "read".
  if (/^[a-z]{4,}y$/.test(term)) return new RegExp(`${term.slice(0, -1)}(?:y|ie[sd])`, "i");
  if (!/^[a-z]{1,3}$/.test(term)) return new RegExp(literally(term), "i");
  const [lower, upper] = [term, term.toUpperCase()];
  return new RegExp(`(?:(?<![A-Za-z])(?:${lower}|${upper})|${upper.charAt(0)}${lower.slice(1)})s?(?![a-z])`);
}

/** Earlier searches and their results are left out, or each search would find the last. */
export function searchableTexts({ event, results }: ChatRecord): string[] {
  if (event.type === "notice") return [];
  if (isFromUser(event))
    return [event.text, ...attachmentsOf(event).flatMap(({ path = "", text = "" }) => [path, text])];
  return [
    ...event.content.flatMap((block) =>
      block.type === "text"
        ? block.text
        : block.type === "tool_use" && !traitsOf(block.name).recalls
          ? stringsIn(block.input)
          : [],
    ),
    ...results.flatMap(({ tool, text }) =>
      traitsOf(tool).recalls ? [] : text.slice(text.indexOf("\n") + 1),
    ),
  ];
}

export function stringsIn(value: unknown): string[] {
  return typeof value === "object" && value !== null
    ? Object.values(value).flatMap(stringsIn)
    : [String(value)];
}

interface Postings {
  pattern: RegExp;
  /** The indices of the records that have the term, among the first `scanned`. */
  found: number[];
  scanned: number;
}

// An index of every word would take seconds to build when a long chat is opened. A term is looked for when it is
// first asked for, and after that only in the records that have been added.
const caches = new WeakMap<Records, Map<string, Postings>>();

function postingsFor(records: Records, terms: string[]): number[][] {
  const cache = caches.get(records) ?? new Map<string, Postings>();
  caches.set(records, cache);
  const lists = terms.map((term) => {
    const list = cache.get(term) ?? { pattern: patternOf(term), found: [], scanned: 0 };
    cache.delete(term);
    cache.set(term, list);
    return list;
  });
  for (const oldest of cache.keys()) if (cache.size > MOST_CACHED) cache.delete(oldest);
  // The last reply may yet gain results.
  const end = records.lastReply()?.index ?? 0;
  for (const list of lists) while ((list.found.at(-1) ?? -1) >= list.scanned) list.found.pop();
  for (const record of records.all.slice(Math.min(...lists.map(({ scanned }) => scanned)))) {
    const texts = searchableTexts(record);
    for (const { pattern, found, scanned } of lists)
      if (record.index >= scanned && texts.some((text) => pattern.test(text))) found.push(record.index);
  }
  for (const list of lists) list.scanned = end;
  return lists.map(({ found }) => found);
}

/** The best first: rare terms count for more. Of each term, only the first and last `depth` matches are weighed. */
export function searchRecords(records: Records, terms: string[], depth = Infinity): Hit[] {
  const scores = new Map<number, number>();
  for (const found of postingsFor(records, terms)) {
    if (found.length === 0) continue;
    const weight = Math.log(1 + (records.all.length - found.length + 0.5) / (found.length + 0.5));
    const weighed = found.length > 2 * depth ? [...found.slice(0, depth), ...found.slice(-depth)] : found;
    for (const index of weighed) scores.set(index, (scores.get(index) ?? 0) + weight);
  }
  const isUsers = ({ record }: Hit): number => Number(isFromUser(record.event));
  return [...scores]
    .flatMap(([index, score]) => {
      const record = records.all[index];
      return record ? [{ record, score }] : [];
    })
    .sort((a, b) => b.score - a.score || isUsers(b) - isUsers(a) || b.record.index - a.record.index);
}

const MOST_HITS = 3;
const DEPTH = 100;
/** Of the best match's score. */
const LEAST_SHARE = 0.6;
/** About one term that no more than a fifth of the records have. */
const LEAST_SCORE = 1.5;

/** The few records that bear on the current request enough to be brought back unasked. */
export function hitsForRequest(records: Records, isWanted: (record: ChatRecord) => boolean): ChatRecord[] {
  const [request, text] = [records.request(), requestText(records)];
  // The request matches itself in full, and so does the same message sent earlier, which tells nothing new.
  const isEcho = (record: ChatRecord): boolean =>
    request.includes(record) || (isFromUser(record.event) && record.event.text === text);
  const hits = searchRecords(records, termsOf(text), DEPTH).filter(({ record }) => !isEcho(record));
  const best = hits[0]?.score ?? 0;
  return hits
    .filter(({ record, score }) => score >= Math.max(LEAST_SCORE, best * LEAST_SHARE) && isWanted(record))
    .slice(0, MOST_HITS)
    .map(({ record }) => record);
}
