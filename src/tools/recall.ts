import * as z from "zod";
import { recordText } from "../context/record-text";
import type { ChatRecord, Records } from "../context/records";
import { patternOf, searchableTexts, searchRecords, termsOf } from "../context/search";
import { oneLine, wholeCharacters } from "../text/clip";
import { plural } from "../text/counts";
import { restoreTags } from "../text/tags";
import { estimateTokens, fitTokens } from "../text/tokens";
import { defineTool, type ToolContext, ToolError } from "./tool";

const MOST_HITS = 5;
const MOST_TOKENS = 12_000;
const FOOTER_TOKENS = 40;
const EXCERPT_LENGTH = 160;

export const recallTool = defineTool({
  name: "recall",
  description: "Search this chat's full record by keywords, also the turns out of view, or return one turn.",
  effect: "none",
  input: z.object({
    query: z.string().trim().max(2000).optional(),
    turn: z.int().min(1).optional(),
    offset: z.int().min(0).optional(),
  }),

  run({ query, turn, offset = 0 }, context) {
    const { records, maxTokens, report } = context;
    const room = Math.min(maxTokens, MOST_TOKENS) - FOOTER_TOKENS;
    if (turn !== undefined) return Promise.resolve(oneTurn(records, turn, offset, room));
    if (!query) throw new ToolError("invalid_input", "Give a query or a turn.");
    const found = search(context, query, offset, room);
    report.facts.empty = found === undefined;
    return Promise.resolve(found ?? "Nothing in this chat matches. Try other words, or fewer.");
  },
});

/** `offset` counts characters. */
function oneTurn(records: Records, turn: number, offset: number, room: number): string {
  const text = records.all
    .filter(
      (record) =>
        record.turn === turn && !(record.event.type === "notice" && record.event.kind === "recalled"),
    )
    .map((record) => recordText(record))
    .join("\n");
  if (!text) {
    const fix = `The last turn is ${records.lastReply()?.turn}. One that got no reply, or that was rewound, has no record.`;
    throw new ToolError("not_found", `There is no record of turn ${turn}.`, fix);
  }
  if (offset >= text.length)
    throw new ToolError(
      "invalid_input",
      `Turn ${turn} has only ${text.length} characters.`,
      "Use a smaller offset.",
    );
  const page = fitTokens(text.slice(offset), room);
  const end = offset + page.length;
  return end < text.length
    ? `${page}\n[Characters ${offset}-${end} of ${text.length}. Go on with offset ${end}.]`
    : page;
}

/** `offset` counts matches. A record comes whole, or is named with an excerpt. */
function search(context: ToolContext, query: string, offset: number, room: number): string | undefined {
  // "C++" or "to do" has no keyword, and "nothing matches" would be untrue.
  const keywords = termsOf(query);
  const terms = keywords.length > 0 ? keywords : [query.toLowerCase()];
  // The model asks for what it cannot see, and its own question about that is often the best match.
  const visible = new Set(context.inView());
  const hits = searchRecords(context.records, terms).sort(
    (a, b) => Number(visible.has(a.record)) - Number(visible.has(b.record)),
  );
  if (hits.length === 0) return undefined;
  if (offset >= hits.length)
    throw new ToolError(
      "invalid_input",
      `Only ${plural(hits.length, "record matches", "records match")}.`,
      "Use a smaller offset.",
    );
  const shown: string[] = [];
  for (const { record } of hits.slice(offset, offset + MOST_HITS)) {
    const text = [recordText(record), pointerTo(record, terms)].find((each) => estimateTokens(each) <= room);
    if (text === undefined && shown.length > 0) break;
    shown.push(text ?? `Turn ${record.turn} matches.`);
    room -= estimateTokens(text ?? "");
  }
  const end = offset + shown.length;
  const more = end < hits.length ? ` Go on with offset ${end}.` : "";
  return `${shown.join("\n\n")}\n\n[Matches ${offset + 1}-${end} of ${hits.length}, the best first.${more}]`;
}

function pointerTo(record: ChatRecord, terms: string[]): string {
  const text = restoreTags(searchableTexts(record).join("\n"));
  // The longest term is most likely the telling one.
  const places = terms.toSorted((a, b) => b.length - a.length).map((term) => text.search(patternOf(term)));
  const start = Math.max((places.find((place) => place >= 0) ?? 0) - EXCERPT_LENGTH / 4, 0);
  const excerpt = oneLine(wholeCharacters(text.slice(start, start + EXCERPT_LENGTH)));
  return `Turn ${record.turn} matches, and is too long to show here; recall with turn ${record.turn} returns it.\n> …${excerpt}…`;
}
