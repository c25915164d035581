import { pinnedMessage } from "../context/messages";
import { requestText } from "../context/records";
import { headTokens, messageTokens } from "../context/size";
import type { Window } from "../context/window";
import { writeFloor } from "../status/floor";
import { formatBlock } from "../status/render";
import { restoreTags } from "../text/tags";
import { estimateTokens } from "../text/tokens";
import { frozenFor } from "./epoch";
import { checkedLines } from "./request";
import type { Session } from "./session";
import type { AgentSettings } from "./settings";

/** In a compaction the block gains a line, and the summary its headings. */
const CONTEXT_LINE_TOKENS = 80;
const HEADINGS_TOKENS = 90;

/** The system prompt, tools, pinned rules, skill catalog and status block. */
export function fixedTokens(session: Session, settings: AgentSettings): number {
  const frozen = frozenFor(session, settings);
  const catalog = JSON.stringify(session.state.status.skills.told());
  const block = formatBlock(session.state.status.lines(settings.gaugesOff));
  const pinned = frozen.pinned?.length ? messageTokens(pinnedMessage(frozen.pinned)) : 0;
  return headTokens(frozen) + pinned + estimateTokens(catalog + block) + CONTEXT_LINE_TOKENS;
}

export function requestOf({ state }: Session): string {
  return restoreTags(requestText(state.conversation.records()));
}

export function floorOf(session: Session, window: Window): string {
  const { status, trail } = session.state;
  return writeFloor({
    status,
    trail: trail.current(),
    lines: checkedLines(session, []).lines,
    request: requestOf(session),
    maxTokens: window.floor,
  });
}

/** The least that a summary takes. */
export function floorTokens(session: Session, window: Window): number {
  return estimateTokens(floorOf(session, window)) + HEADINGS_TOKENS;
}
