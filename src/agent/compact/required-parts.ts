import { formatBlock } from "../../block/parse";
import { pinnedMessage } from "../../context/messages";
import { requestText } from "../../context/records";
import { headTokens, messageTokens } from "../../context/size";
import type { Window } from "../../context/window";
import { statusLines } from "../../status/gauges";
import { summarizeFacts } from "../../status/summary";
import { restoreTags } from "../../text/tags";
import { estimateTokens } from "../../text/tokens";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";
import { frozenFor } from "../turn/epoch";
import { checkedLines } from "../turn/request";

/** In a compaction the block gains a line, and the summary its headings. */
const CONTEXT_LINE_TOKENS = 80;
const HEADINGS_TOKENS = 90;

/** The system prompt, tools, pinned rules, skill catalog and status block. */
export function fixedTokens(session: Session, settings: AgentSettings): number {
  const frozen = frozenFor(session, settings);
  const catalog = JSON.stringify(session.state.facts.skills.told());
  const block = formatBlock(statusLines(session.state.facts, settings.gaugesOff));
  const pinned = frozen.pinned?.length ? messageTokens(pinnedMessage(frozen.pinned)) : 0;
  return headTokens(frozen) + pinned + estimateTokens(catalog + block) + CONTEXT_LINE_TOKENS;
}

export function requestOf({ state }: Session): string {
  return restoreTags(requestText(state.conversation.records()));
}

export function factsSummaryOf(session: Session, window: Window): string {
  return summarizeFacts({
    facts: session.state.facts,
    lines: checkedLines(session, []).lines,
    request: requestOf(session),
    maxTokens: window.factsSummary,
  });
}

/** The least that a summary takes. */
export function factsSummaryTokens(session: Session, window: Window): number {
  return estimateTokens(factsSummaryOf(session, window)) + HEADINGS_TOKENS;
}
