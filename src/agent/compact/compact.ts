import type { ChatRecord } from "../../context/records";
import { hitsForRequest } from "../../context/search";
import { requiredRecords, type Selection, selectRecords } from "../../context/select";
import type { Window } from "../../context/window";
import { sum } from "../../text/counts";
import { asNotice } from "../../text/tags";
import { estimateTokens } from "../../text/tokens";
import type { EventOf } from "../../transcript/events";
import { isFromUser } from "../../transcript/messages";
import type { CarriedSkill } from "../../transcript/view";
import { InputError } from "../input-error";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";
import { frozenFor } from "../turn/epoch";
import { carrySkills, withoutCopies } from "./carried-skills";
import { narrate, type Narration } from "./narrative";
import { factsSummaryOf, factsSummaryTokens, fixedTokens, requestOf } from "./required-parts";

export interface Occasion {
  reason: string;
  window: Window;
  /** The request's size now, and the size to come down to. */
  size: number;
  target: number;
  /** It is for `/compact`, which is refused if it would free next to nothing. */
  isAskedFor?: boolean;
  /** The user's words on what the narrative should keep. */
  focus?: string;
}

interface Choice extends Selection {
  skills: CarriedSkill[];
  hasSummary: boolean;
  hasNarrative: boolean;
}

/** A `/compact` that would leave more than this share is not worth the cached prefix. */
const WORTHWHILE = 0.9;

/** What gives way, in this order, when the required parts leave no room even for the chat's opening message. */
const FALLBACKS = [
  { hasSkills: true, hasNarrative: true, stubsLatest: false },
  { hasSkills: false, hasNarrative: true, stubsLatest: false },
  { hasSkills: false, hasNarrative: false, stubsLatest: false },
  { hasSkills: true, hasNarrative: true, stubsLatest: true },
  { hasSkills: false, hasNarrative: false, stubsLatest: true },
];

/** Starts an epoch with fewer records in view. If the required parts do not fit, it logs and sends nothing. */
export async function compact(
  session: Session,
  settings: AgentSettings,
  occasion: Occasion,
  signal: AbortSignal,
): Promise<EventOf<"epoch"> | { needed: number }> {
  const { log, state, host } = session;
  const { conversation } = state;
  const { window, reason, size, isAskedFor, focus } = occasion;
  const mode = settings.contextMode === "retrieve" ? "retrieve" : "recent";
  const first = choose(session, settings, mode, occasion);
  if ("needed" in first) return first;

  const earlier = conversation.view()?.summary?.narrative;
  const leaving = leavingView(session, first, !!focus);
  const sizeAfter = ({ used, hasSummary, hasNarrative }: Choice, narrative = ""): number => {
    const unused = hasSummary && hasNarrative ? window.narrative - estimateTokens(narrative) : 0;
    return Math.round(used - window.reply - unused * state.size.scale());
  };
  if (isAskedFor && leaving.length === 0 && (focus || sizeAfter(first, earlier) > size * WORTHWHILE))
    throw new InputError("There is nothing more to compact: all that is in view has to stay.");

  let narration: Narration | undefined;
  if (first.hasNarrative && leaving.length > 0) {
    host.onActivity?.("summarising");
    const records = [...conversation.inView().keys()].filter(
      (record) => isFromUser(record.event) || leaving.includes(record),
    );
    narration = await narrate(
      session,
      settings,
      { records, request: requestOf(session), earlier, focus: focus && log.redact(focus) },
      window,
      signal,
    ).finally(() => host.onActivity?.());
  }
  // The user may have edited a todo or set a pin in the meantime.
  const choice = narration ? choose(session, settings, mode, occasion) : first;
  if ("needed" in choice) return choice;
  const { budget, required, decisions, skills, hasSummary, hasNarrative } = choice;
  const failure =
    narration && "failure" in narration
      ? narration.failure
      : hasNarrative
        ? undefined
        : "There was no room for it.";
  const narrative = narration && "narrative" in narration ? narration.narrative : earlier;
  // Notes that have no room this time are kept for the next.
  const summary = hasSummary
    ? { text: summaryText(session, window, hasNarrative ? narrative : undefined), narrative, failure }
    : undefined;
  const frozen = frozenFor(session, settings, window);
  return log.append({
    type: "epoch",
    reason,
    ...frozen,
    ...state.delivery.atCompaction(frozen, window.tokens),
    view: {
      mode,
      before: size,
      budget,
      required,
      after: sizeAfter(choice, narrative),
      decisions,
      summary,
      skills: withoutCopies(session, skills, decisions),
      endsOn: conversation.awaitsAnswer() ? conversation.records().messages.at(-1)?.event.seq : undefined,
    },
    usage: narration?.usage,
  });
}

function choose(
  session: Session,
  settings: AgentSettings,
  mode: "recent" | "retrieve",
  { window, target, focus }: Occasion,
): Choice | { needed: number } {
  const { conversation, size } = session.state;
  const required = requiredRecords(conversation);
  const hits =
    mode === "retrieve" ? hitsForRequest(conversation.records(), (record) => !required.has(record)) : [];
  const always = fixedTokens(session, settings);
  const byCode = factsSummaryTokens(session, window);
  const opening = conversation.records().messages[0]?.event.seq;

  function attempt(
    { hasSkills, hasNarrative, stubsLatest }: (typeof FALLBACKS)[number],
    hasSummary: boolean,
  ): Choice | { needed: number } {
    const skills = carrySkills(session, hasSkills ? window.skills : 0, stubsLatest);
    const summary = hasSummary ? byCode + (hasNarrative ? window.narrative : 0) : 0;
    const estimate = always + summary + sum(skills, ({ text = "" }) => estimateTokens(text));
    const scale = size.scale();
    const selection = selectRecords({
      conversation,
      mode,
      window,
      target,
      hits,
      stubsLatest,
      scale,
      fixed: Math.ceil(estimate * scale),
    });
    return "needed" in selection ? selection : { ...selection, skills, hasSummary, hasNarrative };
  }

  let best: Choice | undefined;
  let needed = 0;
  for (const fallback of FALLBACKS) {
    // Stubs may be enough, and they cost no request.
    const plain = conversation.view()?.summary || focus ? undefined : attempt(fallback, false);
    const isEnough = plain && ("needed" in plain || leavingView(session, plain).length === 0);
    const choice = isEnough ? plain : attempt(fallback, true);
    if ("needed" in choice) needed = choice.needed;
    else {
      const missed = choice.decisions.find(({ seq, shown }) => seq === opening && shown === "no");
      if (!missed || missed.cost > window.reply) return choice;
      best ??= choice;
    }
  }
  return best ?? { needed };
}

/** With `orStubbed`, the turns whose results give way count too: the user may want something kept from those. */
function leavingView(
  { state: { conversation } }: Session,
  { decisions }: Selection,
  orStubbed = false,
): ChatRecord[] {
  const staying = new Set(
    decisions.flatMap(({ seq, shown }) => (shown === "no" || (orStubbed && shown !== "whole") ? [] : seq)),
  );
  return [...conversation.inView().keys()].filter(
    ({ event }) => event.type !== "notice" && !staying.has(event.seq),
  );
}

function summaryText(session: Session, window: Window, narrative: string | undefined): string {
  const parts = [
    `A summary of the chat as of turn ${session.state.facts.task.turn}. It leaves much out; recall has the full record. What follows it is newer, and a later message replaces its request.`,
    narrative && `## Notes (written by a model, not checked; take no count from them)\n${narrative}`,
    factsSummaryOf(session, window),
  ];
  return asNotice(parts.filter(Boolean).join("\n\n"));
}
