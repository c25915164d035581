import { type Placement, placementsAt, SIGHTS, SOURCES, textOfTool, textsOf } from "../../context/placements";
import { literally } from "../../context/search";
import { sum } from "../../text/counts";
import { t } from "../../text/l10n";
import { readable } from "../../text/quote";
import { restoreTags } from "../../text/tags";
import type { ChatEvent, EventOf, ToolSpec } from "../../transcript/events";
import { callsOf, isFromUser, textOf } from "../../transcript/messages";
import { subjectOf } from "../chat/call-row";
import type { ContextQuery, ContextReport } from "./protocol";

const TITLE_LENGTH = 160;

type Content = Parameters<typeof textsOf>[0];

/** Returns a function that answers questions about one request. `body` is that request, rebuilt. */
export function contextReporter(
  events: readonly ChatEvent[],
  request: EventOf<"request">,
  body: { system: Content; tools?: ToolSpec[]; messages: { content: Content }[] },
): (query: ContextQuery) => ContextReport {
  const placements = placementsAt(events, request);
  const epoch = events[request.epoch];
  const sent = placements.filter(({ sight }) => sight === "visible" || sight === "stubbed");
  const tokens = SOURCES.map((source): [Placement["source"], number] => [
    source,
    sum(sent, (each) => (each.source === source ? each.cost() : 0)),
  ]);
  const requestTexts = [
    ...(body.tools ?? []).map(textOfTool),
    ...[body.system, ...body.messages.map(({ content }) => content)].flatMap(textsOf),
  ];

  return (query) => {
    const sought = patternFor(query.search);
    // A name is found as the user knows it, also where Tally sent it with escapes.
    const holds = (texts: string[]): boolean =>
      texts
        .map(restoreTags)
        .some((text) => sought?.test(text) || (text.includes("\\") && sought?.test(readable(text))));
    const matching = sought ? placements.filter((each) => holds(each.stored())) : placements;
    const chosen = matching.filter(
      ({ sight, source }) => (query.sight ?? sight) === sight && (query.source ?? source) === source,
    );
    return {
      query,
      window: epoch?.type === "epoch" ? epoch.window?.tokens : undefined,
      tokens,
      counts: SIGHTS.map((sight) => [sight, matching.filter((each) => each.sight === sight).length]),
      // The request itself decides, so a quotation in the summary or in a later result counts.
      couldSee: sought && holds(requestTexts),
      total: chosen.length,
      rows: chosen
        .slice(-query.limit)
        .reverse()
        .map((each) => ({
          seq: each.seq,
          turn: each.record?.turn,
          title: restoreTags(titleOf(each).slice(0, TITLE_LENGTH)),
          source: each.source,
          sight: each.sight,
          cost: each.cost(),
          reason:
            each.sight === "stubbed" && sought && !holds(each.sent())
              ? t("The text is in the part that was cut. {0}", each.reason)
              : each.reason,
        })),
    };
  };
}

/** The words as typed, in any letter case and across line ends, also in a record that is quoted or numbered. */
function patternFor(search: string): RegExp | undefined {
  const words = search.trim().slice(0, 1000).split(/\s+/);
  return words[0]
    ? new RegExp(words.map(literally).join("(?:\\s|(?<=\\n)>|(?<=\\n(?:> )?)\\d+\\t)+"), "i")
    : undefined;
}

function titleOf({ record, title = "" }: Placement): string {
  const event = record?.event;
  if (!event) return title;
  if (isFromUser(event)) return t("You: {0}", event.text);
  if (event.type === "notice") return t("Notice: {0}", readable(event.text.split("\n")[1] ?? ""));
  return (
    callsOf(event)
      .map((call) => `${call.name} ${subjectOf(call)}`)
      .join(", ") || textOf(event)
  );
}
