import type { ChatRecord } from "../../context/records";
import { givesWay, requiredRecords } from "../../context/select";
import { CALL_TOKENS, IMAGE_TOKENS, recordTokens } from "../../context/size";
import { estimateTokens } from "../../text/tokens";
import { type Report, ToolError } from "../../tools/tool";
import type { ToolCall } from "../../transcript/events";
import { isFromUser } from "../../transcript/messages";
import { traitsOf } from "../../transcript/tool-traits";
import { factsSummaryTokens, fixedTokens } from "../compact/required-parts";
import { currentWindow } from "../current-settings";
import type { Turn } from "../hooks";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";
import { runCall } from "./call";
import { createQueue } from "./queue";
import { logResult } from "./result";

const MOST_AT_ONCE = 8;
/** For a result's first line, and for what a tool says of how to go on. */
const HEADER_TOKENS = 60;
const LEAST_SHARE = 2 * HEADER_TOKENS;
/** The whole result of a call that is put off. */
const PUT_OFF_TOKENS = 20;
const PUT_OFF = new ToolError("not_run", "No room for its result. Call it again.");
/** For gap markers, and for what a round adds to the block and to a summary. */
const SLACK_TOKENS = 250;
const NO_ROOM_FOR_IMAGE = new ToolError(
  "not_run",
  "The context window has no room for this image among the results of this reply.",
  "Read it in a reply of its own.",
);

/** Runs the calls of one reply, as many as there is room for, and logs their results in the order of the calls. */
export async function runRound(turn: Turn, calls: ToolCall[]): Promise<void> {
  const { session, settings, signal } = turn;
  if (calls.length === 0) return;
  let room = roomForResults(session, settings) - calls.length * CALL_TOKENS;
  const waiting = [...calls];
  while (waiting.length > 0) {
    signal.throwIfAborted();
    const left = waiting.length;
    const fitting = Math.floor((room - left * PUT_OFF_TOKENS) / (LEAST_SHARE - PUT_OFF_TOKENS));
    // The first always runs, so that sending the rest again gets somewhere.
    if (fitting < 1 && left < calls.length) break;
    const batch = waiting.splice(0, Math.min(batchSize(waiting, session), Math.max(fitting, 1)));
    // What a call leaves unused goes to the later ones.
    const share = Math.max(Math.floor(room / left), LEAST_SHARE);
    const nextPlace = createQueue();
    const slot = { maxTokens: share - HEADER_TOKENS, unlogged: new Set<Report>() };
    const running = batch.map((call) => ({
      call,
      ending: runCall(turn, call, { ...slot, place: nextPlace() }),
    }));
    // No call may outlive a failure to log another.
    const settled = Promise.allSettled(running.map(({ ending }) => ending));
    try {
      for (const { call, ending } of running) {
        const outcome = await ending;
        const isCrowdedOut = outcome.report?.image && calls.length > 1 && room < IMAGE_TOKENS;
        const { text, image } = logResult(session, call, {
          ...(isCrowdedOut ? { result: NO_ROOM_FOR_IMAGE } : outcome),
          maxTokens: Math.min(share, Math.max(room, LEAST_SHARE)),
        });
        room -= estimateTokens(text) + (image ? IMAGE_TOKENS : 0);
        if (outcome.report) slot.unlogged.delete(outcome.report);
      }
    } finally {
      await settled;
    }
  }
  for (const call of waiting) logResult(session, call, { result: PUT_OFF });
}

/** The estimated tokens that the latest reply's results may have and still be sent whole, once all else has given way. */
function roomForResults(session: Session, settings: AgentSettings): number {
  const window = currentWindow(session, settings);
  const { conversation, size } = session.state;
  const scale = Math.max(size.scale(), 1);
  if (size.sizeOf(conversation.estimate()) + window.round <= window.compactAbove) return window.round / scale;
  const required = requiredRecords(conversation);
  const staying = new Set(required.keys());
  const [opening] = conversation.records().messages;
  const costOf = (record: ChatRecord): number => {
    const isMessage = isFromUser(record.event);
    const isBare = isMessage && (!required.has(record) || givesWay(record, conversation, window));
    return recordTokens(record, {
      images: isMessage,
      reasoning: conversation.epoch(),
      stubbedAt: isBare ? record.turn : undefined,
    });
  };
  if (opening && costOf(opening) <= window.reply) staying.add(opening);
  const taken = [...staying].reduce(
    (sum, record) => sum + costOf(record),
    fixedTokens(session, settings) + factsSummaryTokens(session, window) + SLACK_TOKENS,
  );
  return Math.min(window.round / scale, (window.tokens - window.reply) / size.scale() - taken);
}

/**
 * How many of the first calls run together: neighbours that only read, or that all delegate. A limit is checked against what has been
 * counted, so it needs order.
 */
function batchSize(calls: ToolCall[], { agent, state }: Session): number {
  const { counters } = state.facts.counters.rules();
  const delegates = traitsOf(calls[0]?.name ?? "").delegates;
  const canJoin = ({ name }: ToolCall): boolean =>
    (delegates
      ? !!traitsOf(name).delegates
      : agent.tools.some(({ spec, effect }) => spec.name === name && effect === "read")) &&
    !counters.some(({ tool }) => tool === name);
  // What a second page of a file adds to the model's knowledge of it depends on the first.
  const isSameFile = (a: ToolCall, b: ToolCall): boolean =>
    [a, b].every(({ name }) => traitsOf(name).file) && a.input.path === b.input.path;
  const together = calls.slice(0, MOST_AT_ONCE);
  const apart = together.findIndex(
    (call, index) => !canJoin(call) || together.slice(0, index).some((other) => isSameFile(call, other)),
  );
  return apart === -1 ? together.length : Math.max(apart, 1);
}
