import type { Message } from "../models/model";
import { t } from "../text/l10n";
import { estimateTokens } from "../text/tokens";
import { activeBranch } from "../transcript/branch";
import type { ChatEvent, EventOf, ToolSpec } from "../transcript/events";
import { attachmentsOf, isFromUser } from "../transcript/messages";
import type { Decision, Pinned, View } from "../transcript/view";
import { type Conversation, createConversation, recalledIn } from "./conversation";
import { hasBulk, messageFrom, resultsMessage } from "./messages";
import type { ChatRecord } from "./records";
import { stringsIn } from "./search";
import { headTokens, LEAST_SCALE, recordTokens } from "./size";

export const SIGHTS = ["visible", "stubbed", "summarised", "skipped"] as const;
export const SOURCES = ["transcript", "summary", "memory", "files", "tools"] as const;

/** Where one stored thing stood in one request. */
export interface Placement {
  /** The event that holds it. */
  seq: number;
  source: (typeof SOURCES)[number];
  sight: (typeof SIGHTS)[number];
  reason: string;
  record?: ChatRecord;
  /** Of something that is not a record. */
  title?: string;
  cost(): number;
  /** All of its text, and the part of it that was sent. */
  stored(): string[];
  sent(): string[];
}

/** A compaction's verdict on a record. */
interface Verdict {
  turn: number;
  decision?: Decision;
  /** A model's narrative took its place. */
  isRetold: boolean;
}

const WHY: Record<Decision["why"], string> = {
  request: t("required: the current request"),
  latest: t("required: the latest round"),
  unanswered: t("required: a notice since the last reply"),
  hit: t("a retrieval hit"),
  user: t("a message of the user's"),
  recent: t("in order of recency"),
};

/** Everything that was stored on the active branch when `request` was sent: the tools, the records from the oldest on, and then the rest. */
export function placementsAt(events: readonly ChatEvent[], request: EventOf<"request">): Placement[] {
  const conversation = createConversation();
  const verdicts = new Map<ChatRecord, Verdict>();
  let compaction: EventOf<"epoch"> | undefined;
  let turn = 0;
  for (const event of activeBranch(events, request.seq + 1)) {
    if (event.type === "request") turn = event.turn;
    if (event.type === "epoch" && event.view) {
      compaction = event;
      judge(conversation, event.view, turn, verdicts);
    }
    if (event.type !== "rewind") conversation.fold(event);
  }

  const epoch = conversation.epoch();
  const inView = conversation.inView();
  const recalled = recalledIn(conversation);
  const { skills = [], summary } = compaction?.view ?? {};
  const seq = compaction?.seq ?? 0;
  return [
    ...(epoch?.tools ?? []).map((tool) => placeTool(tool, epoch?.seq ?? 0)),
    ...conversation
      .records()
      .all.map((record) =>
        placeRecord(
          record,
          inView.get(record),
          verdicts.get(record),
          recalled.has(record.event.seq),
          epoch?.images,
        ),
      ),
    ...skills.flatMap(({ name, state, text = "" }) =>
      state === "attached"
        ? placeText(seq, "files", t("The skill {0}", name), text, t("Attached again after the compaction."))
        : [],
    ),
    ...(summary
      ? [placeText(seq, "summary", t("The summary"), summary.text, t("It stands for the turns out of view."))]
      : []),
    ...(epoch?.pinned ?? []).map((pinned) => placePinned(pinned, epoch?.seq ?? 0)),
  ];
}

function judge(
  conversation: Conversation,
  view: View,
  turn: number,
  verdicts: Map<ChatRecord, Verdict>,
): void {
  const { summary, decisions } = view;
  const wasInView = conversation.inView();
  const isRetold = !!summary?.narrative && !summary.failure;
  for (const record of wasInView.keys())
    verdicts.set(record, { turn, isRetold: isRetold && record.event.type !== "notice" });
  for (const decision of decisions) {
    const record = conversation.records().at(decision.seq);
    if (record) verdicts.set(record, { turn, decision, isRetold: verdicts.get(record)?.isRetold ?? false });
  }
}

function placeText(
  seq: number,
  source: Placement["source"],
  title: string,
  text: string,
  reason: string,
): Placement {
  return {
    seq,
    source,
    title,
    reason,
    sight: "visible",
    cost: () => estimateTokens(text),
    stored: () => [text],
    sent: () => [text],
  };
}

function placePinned({ source, path, text }: Pinned, seq: number): Placement {
  const from = ({ file: "files", memory: "memory", note: "memory", message: "transcript" } as const)[source];
  return placeText(seq, from, path ?? t("Pinned: {0}", text), text, t("Pinned, so it is in every request."));
}

function placeTool(tool: ToolSpec, seq: number): Placement {
  const title = t("The tool {0}", tool.name);
  return {
    ...placeText(seq, "tools", title, textOfTool(tool), t("Its definition is in every request.")),
    cost: () => headTokens({ system: "", tools: [tool] }),
  };
}

function placeRecord(
  record: ChatRecord,
  isStubbed: boolean | undefined,
  verdict: Verdict | undefined,
  isRecalled: boolean,
  images: boolean | undefined,
): Placement {
  const { event, results, turn } = record;
  const stubbedAt = isStubbed && !isRecalled ? turn : undefined;
  const isSent = isStubbed !== undefined || isRecalled;
  const own = (): string[] =>
    event.type === "reply" ? textsOf(event.content.filter(({ type }) => type !== "thinking")) : [event.text];
  const sentTexts = (): string[] =>
    isFromUser(event) && event.attachments
      ? textsOf(messageFrom(event, { images, stubbedAt }).content)
      : [...own(), ...textsOf(resultsMessage(results, { stubbedAt }).content)];
  return {
    seq: event.seq,
    record,
    source: event.type === "notice" && event.kind.startsWith("skill") ? "files" : "transcript",
    sight: stubbedAt ? "stubbed" : isSent ? "visible" : verdict?.isRetold ? "summarised" : "skipped",
    reason: isRecalled ? t("Brought back by retrieval, in a notice.") : reasonFor(record, verdict),
    cost: () => recordTokens(record, { images, stubbedAt }),
    stored: () => [...own(), ...[...attachmentsOf(event), ...results].flatMap(({ text }) => text ?? [])],
    sent: () => (isSent ? sentTexts() : []),
  };
}

function reasonFor(record: ChatRecord, verdict: Verdict | undefined): string {
  if (!verdict) return t("No compaction has come after it.");
  const { turn, decision } = verdict;
  if (!decision)
    return t("Left out after turn {0}: such a notice is spent by then, or is sent afresh.", turn);
  const { why, shown, cost, left } = decision;
  if (shown === "no") {
    const asStubs = hasBulk(record) && cost < recordTokens(record, {}) * LEAST_SCALE;
    return asStubs
      ? t(
          "Left out after turn {0}: even with stubs it needed {1} tokens, and {2} were left.",
          turn,
          cost,
          left,
        )
      : t("Left out after turn {0}: it needed {1} tokens, and {2} were left.", turn, cost, left);
  }
  return shown !== "whole"
    ? t("Kept after turn {0} with stubs, {1}; {2} tokens were left.", turn, WHY[why], left)
    : t("Kept after turn {0}, {1}; {2} tokens were left.", turn, WHY[why], left);
}

/** What the model can read in a tool's definition, the names of its inputs included. */
export function textOfTool({ name, description, input_schema }: ToolSpec): string {
  const wordsIn = (value: unknown): string[] =>
    typeof value === "object" && value !== null
      ? Object.entries(value).flatMap(([key, inner]) => [
          ...(Array.isArray(value) ? [] : [key]),
          ...wordsIn(inner),
        ])
      : [String(value)];
  return [name, description, ...wordsIn(input_schema)].join("\n");
}

/** What the model can read in these blocks. */
export function textsOf(blocks: Message["content"]): string[] {
  return blocks.flatMap((block) => {
    if (block.type === "text") return block.text;
    if (block.type === "thinking") return block.thinking;
    if (block.type === "tool_use") return stringsIn(block.input);
    if (block.type !== "tool_result") return [];
    return typeof block.content === "string"
      ? block.content
      : block.content.flatMap((part) => (part.type === "text" ? part.text : []));
  });
}
