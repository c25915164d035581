import { ENCODER_VERSION } from "../context/conversation";
import { afterRejectedThinking } from "../context/delivery";
import type { RequestBody } from "../models/model";
import { profileOf, requestParams } from "../models/profile";
import { formatBlock, MAX_BLOCK_LENGTH, WORDING_VERSION } from "../status/render";
import { TOOL_SPECS } from "../tools/registry";
import type { EventOf } from "../transcript/events";
import type { Session } from "./session";
import type { AgentSettings } from "./settings";
import { SYSTEM_PROMPT } from "./system-prompt";

/** Logs the next turn's epoch if it needs a new one, its status block and its request. */
export function logRequest(session: Session, settings: AgentSettings): { turn: number; body: RequestBody } {
  const { log, state } = session;
  const turn = state.status.task.turn + 1;
  const epoch = ensureEpoch(session, settings, false);
  if (epoch.strategy !== "off") logStatus(session, turn, settings);
  const params = requestParams(profileOf(settings.model, settings.profile), settings.effort);
  const [body, sha256] = [state.conversation.body(params), state.conversation.sha256(params)];
  const last = log.events.length - 1;
  log.append({
    type: "request",
    turn,
    epoch: epoch.seq,
    last,
    params,
    off: settings.gaugesOff,
    encoder: ENCODER_VERSION,
    sha256,
  });
  return { turn, body };
}

/** On record at once, so that it also holds when the task ends before its next turn. */
export function dropRejectedThinking(session: Session, settings: AgentSettings): void {
  ensureEpoch(session, settings, true);
}

function ensureEpoch(
  { log, state }: Session,
  settings: AgentSettings,
  thinkingRejected: boolean,
): EventOf<"epoch"> {
  // Some gateways take the key in the URL, and the epoch is compared as it was logged.
  const target = { endpoint: log.redact(settings.endpoint.url), model: settings.model };
  const { prefixBound, images } = profileOf(settings.model, settings.profile);
  const chosen = state.delivery.choose(settings.strategy, { ...target, prefixBound });
  const delivery = thinkingRejected ? afterRejectedThinking(settings.strategy, chosen) : chosen;
  const next = { ...target, system: SYSTEM_PROMPT, tools: TOOL_SPECS, images, ...delivery };
  const current = state.conversation.epoch();
  const reason = thinkingRejected
    ? "the server rejected earlier thinking"
    : current
      ? whyNewEpoch(current, next)
      : state.lastRequest
        ? "the chat was rewound"
        : "the chat began";
  return current && !reason
    ? current
    : log.append({ type: "epoch", reason: reason ?? "", provider: "anthropic", ...next });
}

type Frozen = Pick<
  EventOf<"epoch">,
  "endpoint" | "model" | "system" | "tools" | "strategy" | "replayThinking" | "images"
>;

function whyNewEpoch(current: Frozen, next: Frozen): string | undefined {
  if (current.endpoint !== next.endpoint) return "the server changed";
  if (current.model !== next.model) return "the model changed";
  if (current.strategy !== next.strategy || (current.replayThinking && !next.replayThinking))
    return "the delivery strategy changed";
  if (!current.images !== !next.images) return "the model's profile changed";
  if (current.system !== next.system) return "the system prompt changed";
  return JSON.stringify(current.tools) === JSON.stringify(next.tools) ? undefined : "the tools changed";
}

/** A value that fails its recount is not sent: a wrong one is worse than none. */
function logStatus({ log, state }: Session, turn: number, { gaugesOff }: AgentSettings): void {
  const lines = state.status.lines(gaugesOff);
  const failed = state.recount.check(formatBlock(lines), gaugesOff).filter(({ agrees }) => !agrees);
  const withheld = failed.map(({ key, claimed, recounted }) => ({ key, computed: claimed, recounted }));
  const sent = lines.map((line, index) =>
    failed.some((finding) => finding.line === index) ? { ...line, text: "unknown" } : line,
  );
  for (const { key } of failed.filter(({ line }) => line === undefined)) {
    const lacking = { key, text: "unknown" };
    if (formatBlock([...sent, lacking]).length <= MAX_BLOCK_LENGTH) sent.push(lacking);
  }
  log.append({ type: "status", turn, text: formatBlock(sent), wording: WORDING_VERSION, withheld });
}
