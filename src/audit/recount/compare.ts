import type { Value } from "../../block/lines";
import { type Line, QUOTED, withoutAdvice } from "../../block/parse";
import { formatDuration } from "../../text/time";

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields => typeof value === "object" && value !== null;
const isList = (value: Fields): value is { shown: unknown[]; total: number } => Array.isArray(value.shown);

/** Whether the values that a gauge gave are the recounted ones, with lists and names perhaps cut short. */
export function agrees(claimed: unknown, recounted: unknown): boolean {
  if (typeof claimed === "string" && typeof recounted === "string") return standsFor(claimed, recounted);
  if (!isFields(claimed) || !isFields(recounted)) return claimed === recounted;
  if (isList(claimed) && isList(recounted))
    return (
      claimed.total === recounted.total &&
      agrees(claimed.shown, recounted.shown.slice(0, claimed.shown.length || 1))
    );
  const [a, b]: [Fields, Fields] = [claimed, recounted];
  for (const key in a) if (key !== "advice" && !agrees(a[key], b[key])) return false;
  for (const key in b) if (key !== "advice" && b[key] !== undefined && !(key in a)) return false;
  return true;
}

/** Whether `shown` is `full`, or that with an ellipsis for its middle. */
export function standsFor(shown: string, full: string): boolean {
  if (shown === full) return true;
  if (shown.length < 2 || shown.length > full.length) return false;
  for (let at = shown.indexOf("…"); at !== -1; at = shown.indexOf("…", at + 1))
    if (full.startsWith(shown.slice(0, at)) && full.endsWith(shown.slice(at + 1))) return true;
  return false;
}

/** The words, names and numbers that a line must say, in order. */
export function termsOf(value: unknown, field = "", terms: string[] = []): string[] {
  if (value === undefined || field === "advice") return terms;
  if (typeof value === "number" && field.endsWith("Ms")) terms.push(formatDuration(value));
  else if (!isFields(value)) terms.push(typeof value === "string" ? value : JSON.stringify(value));
  else if (isList(value)) termsOf([value.shown, value.total - value.shown.length || undefined], "", terms);
  else for (const key in value) termsOf(value[key], key, terms);
  return terms;
}

const NAME_OR_NUMBER = /["\d]|$/;
const NAME = new RegExp(QUOTED.source, "y");
/** Straight after a number such a word is its label, as in "2 failed". Anywhere else it is a verdict. */
const VERDICT = /(?<!\d )\b(passed|failed|stale|flaky|verified|claimed|completed)\b/;

/**
 * Whether the line says these values and no others, however it is worded: it has each term in turn, and between
 * them no other name, number or verdict.
 */
export function says({ key, text }: Line, value: Value): boolean {
  const line = `${key}: ${withoutAdvice(text)}`;
  // A counter's key is its own name.
  const terms = termsOf(value.line === "counter" ? { ...value, line: undefined } : value);

  function saysFrom(index: number, start: number): boolean {
    const next = start + line.slice(start).search(NAME_OR_NUMBER);
    // The character before shows whether the first word follows a number.
    const isPlain = (end: number): boolean =>
      end <= next && !VERDICT.test(line.slice(Math.max(start - 1, 0), end));
    const term = terms[index];
    if (term === undefined) return isPlain(line.length);
    NAME.lastIndex = next;
    const quoted = NAME.exec(line)?.[0];
    if (
      quoted &&
      isPlain(next) &&
      standsFor(unquote(quoted), term) &&
      saysFrom(index + 1, next + quoted.length)
    )
      return true;
    for (
      let at = line.indexOf(term, start);
      term && at !== -1 && isPlain(at);
      at = line.indexOf(term, at + 1)
    ) {
      const isWhole = !/\w/.test(line[at - 1] ?? "") && !/\w/.test(line[at + term.length] ?? "");
      if (isWhole && saysFrom(index + 1, at + term.length)) return true;
    }
    return false;
  }
  return saysFrom(0, 0);
}

function unquote(token: string): string {
  try {
    return JSON.parse(token) as string;
  } catch {
    return token;
  }
}
