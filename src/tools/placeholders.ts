import { sharedEnds } from "../text/differences";
import { quote } from "../text/quote";
import { REDACTED } from "../transcript/log";
import type { Keys } from "../transcript/secrets";
import { loadText, type Target, type TextFile } from "./file-access";
import type { CellView } from "./notebook/cells";
import { type ToolContext, ToolError } from "./tool";

/** A file as the model sees it, with placeholders in its `text`. */
export interface ShownFile extends TextFile {
  /** What each placeholder stands for. One that the file really holds stands for itself. */
  hidden: string[];
  /** Set when `text` is a notebook's cells, and not its `json`. */
  cells?: { view: CellView; json: string };
}

/** What tells a placeholder's place from that of the others. */
interface Place {
  at: number;
  /** The last words before it on its line. If there are none, the last word above it. */
  label: string[];
  /** The text on either side, without white space. */
  before: string;
  after: string;
}

const LABEL_WORDS = 4;
const CONTEXT = 1000;
const WORD = /[\p{L}\p{N}_]+/gu;

export async function loadShown(
  target: Target,
  { workspace, keys }: ToolContext,
): Promise<ShownFile | undefined> {
  const file = await loadText(workspace, target);
  return file && withPlaceholders(file, keys);
}

export function withPlaceholders(file: TextFile, keys: Keys): ShownFile {
  const spans = keys.find(file.text);
  const literal = placeholdersIn(file.text).map((at): [number, number] => [at, at + REDACTED.length]);
  const hidden = [...spans, ...literal].sort(([a], [b]) => a - b).map((span) => file.text.slice(...span));
  return { ...file, text: keys.redact(file.text, 0, undefined, spans), hidden };
}

export function placeholdersIn(text: string): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(REDACTED); at !== -1; at = text.indexOf(REDACTED, at + 1)) starts.push(at);
  return starts;
}

export function requireNoPlaceholder(input: string): void {
  if (!input.includes(REDACTED.slice(1, -1))) return;
  throw new ToolError(
    "refused",
    `It holds "${REDACTED}", which only stands for a key. Nothing was run.`,
    "Let the program read the key from its file or a variable, or ask the user. To change that file, use edit_file.",
  );
}

/** What each placeholder of `after` stands for: the key that had its place in `before`. Throws if there is none. */
export function keysFor(after: string, before: string, hidden: string[]): string[] {
  const [olds, news] = [placesIn(before), placesIn(after)];
  if (hidden.length > 0 && hidden.every((key) => key === REDACTED)) return news.map(() => REDACTED);
  const taken = new Set<Place>();
  return news.map((place) => {
    const alike = (places: Place[]): Place[] => places.filter(({ label }) => endsAlike(label, place.label));
    const [candidates, rivals] = [alike(olds), alike(news)];
    const fitting = bestFits(place, candidates);
    // Keys with the same label and like surroundings, as in a list, keep their order, unless one is gone.
    const inOrder = candidates.length === rivals.length ? candidates[rivals.indexOf(place)] : undefined;
    const old =
      inOrder && fitting.includes(inOrder) ? inOrder : fitting.length === 1 ? fitting[0] : undefined;
    if (!old || taken.has(old)) throw misplaced(after, place.at);
    taken.add(old);
    return hidden[olds.indexOf(old)] ?? REDACTED;
  });
}

/** The true text. A key goes back only where it is hidden again, or the next read would show it. */
export function withKeys(text: string, hidden: string[], keys: Keys): string {
  const starts = placeholdersIn(text);
  if (starts.length === 0) return text;
  if (starts.length !== hidden.length) throw misplaced(text, starts.at(-1) ?? 0);
  let next = 0;
  const whole = text.replaceAll(REDACTED, () => hidden[next++] ?? "");
  const spans = keys.find(whole);
  let shift = 0;
  for (const [index, at] of starts.entries()) {
    const key = hidden[index] ?? "";
    const isHidden = spans.some(([start, end]) => start <= at + shift && at + shift + key.length <= end);
    if (key !== REDACTED && !isHidden) throw misplaced(text, at);
    shift += key.length - REDACTED.length;
  }
  return whole;
}

function placesIn(text: string): Place[] {
  return placeholdersIn(text).map((at) => {
    const above = text.slice(Math.max(at - CONTEXT, 0), at).replaceAll(REDACTED, "\0");
    const words = above.slice(above.lastIndexOf("\n") + 1).match(WORD);
    return {
      at,
      label: words?.slice(-LABEL_WORDS) ?? [`\n${above.match(WORD)?.at(-1) ?? ""}`],
      before: above.replace(/\s+/g, ""),
      after: text
        .slice(at, at + CONTEXT)
        .replaceAll(REDACTED, "\0")
        .replace(/\s+/g, ""),
    };
  });
}

/** Reformatting may put more words on the line, or fewer. */
function endsAlike(one: string[], other: string[]): boolean {
  return one.slice(-other.length).join(" ") === other.slice(-one.length).join(" ");
}

/** Those that no other beats, on either side. */
function bestFits({ before, after }: Place, candidates: Place[]): Place[] {
  const sides = [
    candidates.map((each) => sharedEnds(`<${before}`, `>${each.before}`)[1]),
    candidates.map((each) => sharedEnds(after, each.after)[0]),
  ].map((scores) => ({ scores, best: Math.max(...scores) }));
  return candidates.filter((_, index) => sides.every(({ scores, best }) => scores[index] === best));
}

function misplaced(text: string, at: number): ToolError {
  const line = text.slice(text.lastIndexOf("\n", at) + 1, at + REDACTED.length).trim();
  return new ToolError(
    "refused",
    `${quote(line, 120)}: the placeholder stands for a key, which can only stay in its own place in its own file. Nothing was changed.`,
    "Use edit_file on the text around it, leaving the placeholder out of old_text and new_text. Only the user can move or copy a key.",
  );
}
