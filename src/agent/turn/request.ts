import { COUNTING_VERSION, type GaugeName, type Value } from "../../block/lines";
import { formatBlock, type Line } from "../../block/parse";
import { fits } from "../../block/render";
import { ENCODER_VERSION } from "../../context/encoder";
import { replyRoom } from "../../context/window";
import type { RequestBody } from "../../models/model";
import { profileOf, requestParams } from "../../models/profile";
import { statusLines } from "../../status/gauges";
import { startOf, wholeCharacters } from "../../text/clip";
import type { EventOf } from "../../transcript/events";
import { currentWindow } from "../current-settings";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";
import { ensureEpoch } from "./epoch";

/** More than the block ever shows of either end of a name. */
const LOGGED_END_LENGTH = 110;

/** Logs the next turn's epoch if it needs a new one, its status block and its request. */
export function logRequest(session: Session, settings: AgentSettings): { turn: number; body: RequestBody } {
  const { log, state } = session;
  const turn = state.facts.task.turn + 1;
  const epoch = ensureEpoch(session, settings);
  if (epoch.strategy !== "off") {
    const { lines, values, withheld } = checkedLines(session, settings.gaugesOff);
    log.append({
      type: "status",
      turn,
      text: formatBlock(lines),
      // A small model answers whatever it read last, and that must be the user.
      isAhead: state.conversation.awaitsAnswer() || undefined,
      values,
      counting: COUNTING_VERSION,
      withheld,
    });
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
): { lines: Line[]; values: Value[]; withheld: EventOf<"status">["withheld"] } {
  const computed = statusLines(state.facts, off);
  const values = computed.map(({ value }) => asLogged(value));
  const failed = state.recount.check(computed, values, off).filter(({ agrees }) => !agrees);
  const lines: Line[] = computed.map((line, index) =>
    failed.some((finding) => finding.line === index) ? { ...line, text: "unknown" } : line,
  );
  for (const { key } of failed.filter(({ line }) => line === undefined)) {
    const lacking = { key, text: "unknown" };
    if (fits([...lines, lacking])) lines.push(lacking);
  }
  return {
    lines,
    values,
    withheld: failed.map(({ key, claimed, recounted }) => ({ key, computed: claimed, recounted })),
  };
}

/** A command or a title can be of any length, and is logged again at each turn. */
function asLogged(value: Value): Value {
  const shorten = (_: string, field: unknown): unknown =>
    typeof field === "string" && field.length > 2 * LOGGED_END_LENGTH
      ? `${startOf(field, LOGGED_END_LENGTH)}…${wholeCharacters(field.slice(-LOGGED_END_LENGTH))}`
      : field;
  return JSON.parse(JSON.stringify(value, shorten)) as Value;
}
