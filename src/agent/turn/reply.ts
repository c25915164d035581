import { setTimeout as sleep } from "node:timers/promises";
import {
  CALL_AS_TEXT,
  ModelError,
  type ModelReply,
  type RequestBody,
  TRUNCATED_REQUEST,
} from "../../models/model";
import { streamReply } from "../../models/provider";
import { formatDuration } from "../../text/time";
import type { EventOf, ReplyBlock } from "../../transcript/events";
import { notify, type Session, mainOf } from "../session";
import type { AgentSettings } from "../settings";
import { withPlainValues, writesCallAsText } from "./loose-calls";
import { findTruncation } from "./reported-model";

const MAX_ATTEMPTS = 6;
const MAX_WAIT_MS = 5 * 60_000;
const UNUSABLE = ["refusal", "schema_enforcement_failed"];

/** Streams one turn's reply, sending the same bytes again after a failure that may pass, and logs it. */
export async function obtainReply(
  session: Session,
  settings: AgentSettings,
  turn: number,
  body: RequestBody,
  signal: AbortSignal,
): Promise<EventOf<"reply">> {
  const { log, host } = session;
  for (let attempt = 1; ; attempt++) {
    const startedAt = Date.now();
    let shown = "";
    let reply: ModelReply;
    try {
      reply = await streamReply(settings.endpoint, body, signal, (delta) => {
        if (delta.kind === "text") shown += delta.text;
        host.onDelta?.(delta);
      });
    } catch (error) {
      if (signal.aborted && shown.trim()) keepPartial(session, turn, shown, Date.now() - startedAt);
      signal.throwIfAborted();
      if (!(error instanceof ModelError) || error.kind !== "passing") throw error;
      const waitMs = error.retryAfterMs ?? (host.retryWaitMs ?? 1000) * 2 ** (attempt - 1);
      if (attempt === MAX_ATTEMPTS)
        throw new ModelError("fatal", `Gave up after ${attempt} attempts. ${error.message}`);
      if (waitMs > MAX_WAIT_MS)
        throw new ModelError("fatal", `The server asks to wait ${formatDuration(waitMs)}. ${error.message}`);
      log.append({ type: "retry", turn, attempt, waitMs, reason: error.message });
      await sleep(waitMs, undefined, { signal });
      continue;
    }
    const content = withPlainValues(
      withUsableCalls(reply.content, turn, mainOf(session).state.callIds),
      body.tools,
    );
    const isDone = ["end_turn", "tool_use"].includes(reply.stopReason);
    if (isDone && writesCallAsText(content, body.tools)) reply.stopReason = CALL_AS_TEXT;
    const logged = { type: "reply", turn, ...reply, content, latencyMs: Date.now() - startedAt } as const;
    const cut = await findTruncation(session, settings, { body, reply }, signal);
    if (cut) {
      log.append({ ...logged, stopReason: TRUNCATED_REQUEST, discarded: true });
      throw new ModelError("overflow", cut.message, undefined, cut.windowTokens);
    }
    const discarded =
      UNUSABLE.includes(reply.stopReason) ||
      !content.some(({ type }) => type === "text" || type === "tool_use");
    return log.append({ ...logged, discarded });
  }
}

/** The user has read this much, and may well refer to it. */
function keepPartial(session: Session, turn: number, text: string, latencyMs: number): void {
  session.log.append({
    type: "reply",
    turn,
    content: [{ type: "text", text }],
    stopReason: "stopped",
    discarded: false,
    latencyMs,
  });
  notify(session, "stopped", "The user stopped your last reply before it was complete.");
}

/** Other servers reuse ids, or pass on ids and names that the vendor rejects once the chat moves there. */
function withUsableCalls(content: ReplyBlock[], turn: number, used: Set<string>): ReplyBlock[] {
  const isUsable = (id: string): boolean => /^[\w-]{1,128}$/.test(id) && !used.has(id);
  return content.map((block) => {
    if (block.type !== "tool_use") return block;
    let { id } = block;
    for (let serial = 1; !isUsable(id); serial++) id = `tally_${turn}_${serial}`;
    // At once, as a subagent beside this one may be about to get the same id.
    used.add(id);
    // No tool's name begins with a hyphen, so a wrong name does not turn into a right one.
    const name = /[^\w-]/.test(block.name) ? `-${block.name.replace(/[^\w-]/g, "-")}` : block.name;
    return { ...block, id, name: name.slice(0, 128) };
  });
}
