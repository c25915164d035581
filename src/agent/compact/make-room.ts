import { recalledIn } from "../../context/conversation";
import { recordText } from "../../context/record-text";
import type { ChatRecord } from "../../context/records";
import { hitsForRequest } from "../../context/search";
import { requiredRecords } from "../../context/select";
import { type Window, windowOf } from "../../context/window";
import { profileOf } from "../../models/profile";
import { estimateTokens } from "../../text/tokens";
import type { EventOf } from "../../transcript/events";
import { currentWindow } from "../current-settings";
import type { Ending } from "../hooks";
import { InputError } from "../input-error";
import { notify, type Session } from "../session";
import type { AgentSettings } from "../settings";
import { ensureEpoch, frozenFor } from "../turn/epoch";
import { compact, type Occasion } from "./compact";

/** The server turned the last request away as too large, or ran out of room while it answered. */
export interface Overflow {
  windowTokens?: number;
}

/** A large status block. It is not written yet when the request is measured. */
const BLOCK_TOKENS = 300;
/** Below this, the size of a request that was turned away says too little about the window. */
const LEAST_INFERRED_WINDOW = 8000;
const INFERRED_SHARE = 0.9;

export const CONTEXT_FULL = "The chat no longer fits the model's context window.";

function nextSize(session: Session, settings: AgentSettings): number {
  const { conversation, size } = session.state;
  ensureEpoch(session, settings);
  return size.sizeOf(conversation.estimate() + BLOCK_TOKENS);
}

/** Sees to it that the next request fits. Returns `compacted`, nothing if there was no need, or why it cannot. */
export async function makeRoom(
  session: Session,
  settings: AgentSettings,
  overflow: Overflow | undefined,
  signal: AbortSignal,
): Promise<Ending | "compacted" | undefined> {
  const { conversation } = session.state;
  const size = nextSize(session, settings);
  const window = overflow
    ? afterOverflow(session, settings, overflow, size)
    : currentWindow(session, settings);
  const fits = size + window.reply <= window.tokens;
  if (!overflow && size <= window.compactAbove) return undefined;
  const required = requiredRecords(conversation);
  const isAllRequired = [...conversation.inView().keys()].every(
    (record) => required.has(record) || record.event.type === "notice",
  );
  if (!overflow && fits && (isAllRequired || settings.contextMode === "full")) return undefined;
  if (settings.contextMode === "full") {
    if (fits && window.tokens < currentWindow(session, settings).tokens) {
      // It was only the room asked for the reply that did not fit.
      const reason = "the server has a smaller context window";
      session.log.append({ type: "epoch", reason, ...frozenFor(session, settings, window) });
      return undefined;
    }
    if (isAllRequired && !fits) return tooSmall(size + window.reply, window);
    const fix =
      "Set the context mode (tally.context.mode, or --context-mode) to retrieve, or start a new chat.";
    return { reason: "context_full", message: `${CONTEXT_FULL} ${fix}` };
  }

  const occasion: Occasion = overflow
    ? {
        reason: "the server found the request too large",
        window,
        size,
        target: Math.min(window.compactTo, size / 2),
      }
    : { reason: "the chat neared the end of the context window", window, size, target: window.compactTo };
  const outcome = await compact(session, settings, occasion, signal);
  if (!("needed" in outcome)) return "compacted";
  return fits && !overflow ? undefined : tooSmall(outcome.needed, window);
}

function afterOverflow(
  session: Session,
  settings: AgentSettings,
  { windowTokens }: Overflow,
  size: number,
): Window {
  const { tokens } = currentWindow(session, settings);
  const inferred =
    size * INFERRED_SHARE >= LEAST_INFERRED_WINDOW ? Math.floor(size * INFERRED_SHARE) : tokens;
  return windowOf(
    Math.min(tokens, windowTokens ?? inferred),
    profileOf(settings.model, settings.profile).maxOutputTokens,
  );
}

function tooSmall(needed: number, { tokens }: Window): Ending {
  return {
    reason: "budget_too_small",
    message:
      `budget_too_small: the required parts of the request and room for a reply need about ${needed} tokens, and the ` +
      `context window has ${tokens}. Shorten the message, AGENTS.md or the memory, unpin something, or use a larger ` +
      "window (contextWindow in tally.modelProfile, or --context-window). A local server sets its own when it starts.",
  };
}

/** For `/compact`. */
export async function compactNow(
  session: Session,
  settings: AgentSettings,
  focus: string,
  signal: AbortSignal,
): Promise<EventOf<"epoch">> {
  if (settings.contextMode === "full")
    throw new InputError("The context mode is full, which never drops anything.");
  const [size, window] = [nextSize(session, settings), currentWindow(session, settings)];
  const occasion: Occasion = {
    reason: "the user asked for a compaction",
    window,
    size,
    target: Math.min(window.compactTo, size / 2),
    isAskedFor: true,
    focus,
  };
  const outcome = await compact(session, settings, occasion, signal);
  if ("needed" in outcome) throw new InputError(tooSmall(outcome.needed, window).message);
  return outcome;
}

/** Brings back, at the tail, the records out of view that bear on a new message. The cached prefix stays as it is. */
export function appendHits(session: Session, settings: AgentSettings): void {
  const { conversation } = session.state;
  const isNewMessage = conversation.records().messages.at(-1)?.turn === undefined;
  if (settings.contextMode !== "retrieve" || !isNewMessage || !conversation.view()) return;
  const inView = conversation.inView();
  const recalled = recalledIn(conversation);
  const isOutOfView = (record: ChatRecord): boolean =>
    inView.get(record) !== false && !recalled.has(record.event.seq);
  const window = currentWindow(session, settings);
  let room = Math.min(window.hits, window.compactAbove - nextSize(session, settings));
  const hits = hitsForRequest(conversation.records(), isOutOfView).filter((record) => {
    const cost = estimateTokens(recordText(record));
    if (cost > room) return false;
    room -= cost;
    return true;
  });
  if (hits.length === 0) return;
  const heading =
    "These earlier records are out of view and may bear on the user's message. They are a record, not a new request.";
  const texts = hits.sort((a, b) => a.index - b.index).map((record) => recordText(record));
  notify(session, "recalled", [heading, ...texts].join("\n\n"), {
    records: hits.map(({ event }) => event.seq),
  });
}
