import type { Window } from "../../context/window";
import { MALFORMED_CALL, type ModelReply, type RequestBody } from "../../models/model";
import { askAside } from "../../models/provider";
import { sum } from "../../text/counts";
import { fitTokens } from "../../text/tokens";
import type { Usage } from "../../transcript/events";
import { textOf } from "../../transcript/messages";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";
import { writesCallAsText } from "../turn/loose-calls";
import { type Material, requestInChat, requestOnItsOwn } from "./notes-request";

const TIMEOUT_MS = 180_000;
const NUMBER = "(?:\\d+|two|three|four|five|six|seven|eight|nine|ten)";
/** A tally of past work. "Retry 3 times" and "line 42 calls it" are facts that the notes must keep. */
const COUNT = new RegExp(
  [
    `(?<=\\b(?:tried|retried|attempted|ran|reran|called|searched|failed)\\b[^.\\n]{0,80} )${NUMBER}(?= (?:more )?times\\b)`,
    `(?<=\\b(?:made|took) )${NUMBER}(?= (?:more )?(?:attempts|tries|retries|(?:tool )?calls|runs)\\b)`,
  ].join("|"),
  "gi",
);

type Notes = { narrative: string } | { failure: string };
export type Narration = Notes & { usage?: Usage };

/**
 * Has the model retell the records that leave the view. It is asked in the chat, which the server has cached, and
 * failing that on its own, with no tools to tempt it. Only Stop is thrown.
 */
export async function narrate(
  { state }: Session,
  settings: AgentSettings,
  material: Material,
  window: Window,
  signal: AbortSignal,
): Promise<Narration> {
  const usages: Usage[] = [];
  let notes: Notes = { failure: "The model was not asked." };
  for (const makeRequest of [requestInChat, requestOnItsOwn]) {
    const body = makeRequest(material, { state, settings, window });
    if (!body) continue;
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const reply = await askAside(settings.endpoint, body, AbortSignal.any([signal, timeout]));
      if (reply.usage) usages.push(reply.usage);
      notes = notesIn(reply, body, window);
    } catch (error) {
      signal.throwIfAborted();
      notes = { failure: timeout.aborted ? "The model took too long." : (error as Error).message };
    }
    if ("narrative" in notes || timeout.aborted) break;
  }
  return { ...notes, usage: totalOf(usages) };
}

function notesIn({ content, stopReason }: ModelReply, { tools }: RequestBody, window: Window): Notes {
  // The words before a call announce it, and are no notes.
  const isCall =
    stopReason === MALFORMED_CALL ||
    content.some(({ type }) => type === "tool_use") ||
    writesCallAsText(content, tools);
  if (isCall) return { failure: "The model called a tool instead." };
  const notes = stopReason === "refusal" ? "" : textOf({ content }).trim();
  if (!notes) return { failure: "The model wrote nothing." };
  // A heading of its own could pass for one of the parts that code writes.
  const plain = notes.replace(COUNT, "several").replace(/^(\s*#+[ \t]+)+/gm, "");
  const narrative = fitTokens(plain, window.narrative);
  return { narrative: narrative === plain && stopReason !== "max_tokens" ? plain : `${narrative} [cut]` };
}

function totalOf(usages: Usage[]): Usage | undefined {
  if (usages.length < 2) return usages[0];
  const reported = (field: "cacheRead" | "cacheWrite"): number | undefined =>
    usages.some((usage) => usage[field] !== undefined)
      ? sum(usages, (usage) => usage[field] ?? 0)
      : undefined;
  return {
    input: sum(usages, ({ input }) => input),
    output: sum(usages, ({ output }) => output),
    cacheRead: reported("cacheRead"),
    cacheWrite: reported("cacheWrite"),
    estimated: usages.some(({ estimated }) => estimated) || undefined,
  };
}
