import type { TurnStats } from "../../context/turn-stats";
import { t } from "../../text/l10n";
import { readable, visible } from "../../text/quote";
import { restoreTags } from "../../text/tags";
import { EVENT_TRAITS } from "../../transcript/event-traits";
import type { ChatEvent, EventOf, ToolCall } from "../../transcript/events";
import { callsOf, textOf } from "../../transcript/messages";
import { readableResult } from "../chat/call-result";
import { subjectOf } from "../chat/call-row";
import type { Source, Sources, TurnBrief } from "./panel-protocol";

const MAX_SOURCES = 100;
const MAX_DETAIL = 2000;

export function briefOf({ request, reply, prompt }: TurnStats): TurnBrief {
  const did = reply && ([...new Set(callsOf(reply).map(({ name }) => name))].join(", ") || textOf(reply));
  const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = reply?.usage ?? {};
  return {
    turn: request.turn,
    label: restoreTags(prompt ?? did ?? "").slice(0, 80) || "…",
    isFirst: prompt !== undefined,
    tokens: reply?.usage && { fresh: input + cacheWrite, cached: cacheRead, output },
  };
}

export function describeSources(
  events: readonly ChatEvent[],
  seqs: number[],
  lineOf: (seq: number) => number,
  group?: string,
): Pick<Sources, "groups" | "total" | "items"> {
  const all = seqs.flatMap((seq) => events[seq] ?? []);
  const groups = new Map<string, number>();
  for (const event of all) for (const name of groupsOf(event)) groups.set(name, (groups.get(name) ?? 0) + 1);
  const chosen = group === undefined ? all : all.filter((event) => groupsOf(event).includes(group));
  return {
    groups: [...groups],
    total: chosen.length,
    items: chosen
      .slice(-MAX_SOURCES)
      .map((event) => ({ ...describe(events, event), line: lineOf(event.seq) })),
  };
}

/** A line for each field, such as `todos.0.content: Tidy`. JSON would show the text with escapes. */
export function describeFields(value: unknown, path: string[] = []): string {
  const fields = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (fields.length > 0)
    return fields.map(([key, inner]) => describeFields(inner, [...path, key])).join("\n");
  const text =
    typeof value === "string" ? restoreTags(value).replaceAll("\n", "\n  ") : JSON.stringify(value);
  return path.length > 0 ? visible(`${path.join(".")}: ${text}`) : "";
}

function groupsOf(event: ChatEvent): string[] {
  if (event.type === "relayed") return groupsOf(event.event);
  return event.type === "tool_result" ? [event.tool, ...(event.failure ? ["failed"] : [])] : [];
}

/** A result does not repeat the call that came with its start. */
function relayedCall(
  events: readonly ChatEvent[],
  { seq, subagent, event }: EventOf<"relayed">,
): ToolCall | undefined {
  for (let at = seq; at >= 0; at--) {
    const earlier = events[at];
    if (earlier?.type === "relayed" && earlier.subagent === subagent && earlier.call?.id === event.callId)
      return earlier.call;
  }
  return undefined;
}

function describe(events: readonly ChatEvent[], event: ChatEvent): Omit<Source, "line"> {
  let turn = 0;
  let call = event.type === "relayed" ? relayedCall(events, event) : undefined;
  for (let seq = event.seq; seq >= 0 && turn === 0; seq--) {
    const earlier = events[seq];
    if (earlier?.type === "reply" && "callId" in event)
      call = callsOf(earlier).find(({ id }) => id === event.callId);
    // A label may be logged turns after its call.
    if (earlier?.type === "request" && (call || !("callId" in event))) turn = earlier.turn;
  }
  const [title, detail] = wordsFor(event, call ? `${call.name} ${subjectOf(call)}` : t("a call"));
  const input =
    call && event.type !== "label" ? `${describeFields(call.input).slice(0, MAX_DETAIL / 2)}\n` : "";
  return {
    seq: event.seq,
    turn: EVENT_TRAITS[event.type].precedesTurn ? turn + 1 : turn,
    title: title.slice(0, 300),
    detail: (input + detail).slice(0, MAX_DETAIL),
  };
}

function wordsFor(event: ChatEvent, call: string): [title: string, detail: string] {
  switch (event.type) {
    case "tool_result":
      return [`${call} ${readable(event.text.split("\n", 1)[0] ?? "")}`, readableResult(event)];
    case "tool_start":
      return [event.verify === undefined ? call : t("verify {0}", event.verify), ""];
    case "relayed": {
      const [title, detail] = wordsFor(event.event, call);
      return [event.subagent ? t("a subagent: {0}", title) : t("the main agent: {0}", title), detail];
    }
    case "part_start":
      return [event.command, ""];
    case "label":
      return [t("model-labelled “{0}”", event.label ?? t("no label")), event.question];
    case "user":
    case "steer":
      return [t("the user's message"), event.text];
    case "todo_edit":
      return [t("the user's edit: {0} “{1}”", event.action, event.title), ""];
    case "observation":
      return [t("observed: {0}", event.reading.kind), describeFields(event.reading)];
    case "request":
      return [t("the request of turn {0}", event.turn), `SHA-256 ${event.sha256}`];
    default:
      return [event.type, ""];
  }
}
