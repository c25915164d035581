import { userMessage, withoutThinking } from "../../context/messages";
import { rebuildRequest } from "../../context/rebuild";
import type { TurnStats } from "../../context/turn-stats";
import type { Message, ModelReply, RequestBody } from "../../models/model";
import { profileOf, requestParams } from "../../models/profile";
import { askAside } from "../../models/provider";
import { protocolOf, withQuirks } from "../../models/quirks";
import type { ChatEvent } from "../../transcript/events";
import type { AgentSettings } from "../settings";
import { isSameTarget } from "./reported-model";

/** A transcript from elsewhere may hold others, such as servers for the vendor to call. */
const OWN_PARAMS = ["max_tokens", "thinking", "output_config"];

/**
 * Sends a past turn once more, with `block` in place of its status block, or none if that is blank.
 * Nothing is run or logged. It goes to the user's own server and model, whatever the transcript names.
 */
export async function askAgain(
  events: readonly ChatEvent[],
  { request, epoch, status }: TurnStats,
  block: string,
  settings: AgentSettings,
  signal: AbortSignal,
): Promise<ModelReply> {
  const { system, tools, messages: sent } = rebuildRequest(events, request).body;
  const messages = withBlockReplaced(sent, status, block.toWellFormed());

  const endpoint = withQuirks(
    settings.endpoint,
    settings.model,
    epoch && isSameTarget(epoch, settings) ? epoch.quirks : [],
  );
  const isSameModel = !!epoch && isSameTarget(epoch, settings) && epoch.provider === protocolOf(endpoint);
  const body: RequestBody = {
    model: settings.model,
    system,
    // A tool with a type is one that the server itself would run.
    tools: tools?.filter((tool) => !("type" in tool)),
    messages: isSameModel ? messages : messages.map(withoutThinking),
    ...(isSameModel
      ? Object.fromEntries(Object.entries(request.params).filter(([name]) => OWN_PARAMS.includes(name)))
      : requestParams(profileOf(settings.model, settings.profile), settings.effort)),
  };
  return askAside(endpoint, body, signal);
}

function withBlockReplaced(sent: Message[], status: TurnStats["status"], text: string): Message[] {
  const last = status ? sent.at(-1) : undefined;
  if (!last) return text.trim() ? [...sent, userMessage(text)] : sent;
  const content = last.content.flatMap((each) =>
    each.type !== "text" || each.text !== status?.text ? each : text.trim() ? { ...each, text } : [],
  );
  return [...sent.slice(0, -1), ...(content.length > 0 ? [{ ...last, content }] : [])];
}
