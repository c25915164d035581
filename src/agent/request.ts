import { ENCODER_VERSION } from "../context/encoder";
import { replyRoom } from "../context/window";
import type { RequestBody } from "../models/model";
import { profileOf, requestParams } from "../models/profile";
import type { Line } from "../status/gauge";
import { formatBlock, MAX_BLOCK_LENGTH, WORDING_VERSION } from "../status/render";
import type { GaugeName } from "../status/status";
import type { EventOf } from "../transcript/events";
import { ensureEpoch } from "./epoch";
import type { Session } from "./session";
import type { AgentSettings } from "./settings";
import { currentWindow } from "./window";

/** Logs the next turn's epoch if it needs a new one, its status block and its request. */
export function logRequest(session: Session, settings: AgentSettings): { turn: number; body: RequestBody } {
  const { log, state } = session;
  const turn = state.status.task.turn + 1;
  const epoch = ensureEpoch(session, settings);
  if (epoch.strategy !== "off") {
    const { lines, withheld } = checkedLines(session, settings.gaugesOff);
    log.append({ type: "status", turn, text: formatBlock(lines), wording: WORDING_VERSION, withheld });
  }
  const profile = profileOf(settings.model, settings.profile);
  const estimate = state.conversation.estimate();
  const maxOutputTokens = replyRoom(
    currentWindow(session, settings),
    state.size.sizeOf(estimate),
    profile.maxOutputTokens,
  );
  const params = requestParams({ ...profile, maxOutputTokens }, settings.effort);
  const [body, sha256] = [state.conversation.body(params), state.conversation.sha256(params)];
  const last = log.events.length - 1;
  log.append({
    type: "request",
    turn,
    epoch: epoch.seq,
    last,
    params,
    off: settings.gaugesOff,
    estimate,
    encoder: ENCODER_VERSION,
    sha256,
  });
  return { turn, body };
}

/** A value that fails its recount is not sent: a wrong one is worse than none. */
export function checkedLines(
  { state }: Session,
  off: GaugeName[],
): { lines: Line[]; withheld: EventOf<"status">["withheld"] } {
  const computed = state.status.lines(off);
  const failed = state.recount.check(formatBlock(computed), off).filter(({ agrees }) => !agrees);
  const lines = computed.map((line, index) =>
    failed.some((finding) => finding.line === index) ? { ...line, text: "unknown" } : line,
  );
  for (const { key } of failed.filter(({ line }) => line === undefined)) {
    const lacking = { key, text: "unknown" };
    if (formatBlock([...lines, lacking]).length <= MAX_BLOCK_LENGTH) lines.push(lacking);
  }
  return {
    lines,
    withheld: failed.map(({ key, claimed, recounted }) => ({ key, computed: claimed, recounted })),
  };
}
