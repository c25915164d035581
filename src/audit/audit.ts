import { COUNTING_VERSION, type Value } from "../block/lines";
import { type Line, parseBlock, withoutAdvice } from "../block/parse";
import { render } from "../block/render";
import { createConversation } from "../context/conversation";
import { ENCODER_VERSION } from "../context/encoder";
import type { ChatEvent, EventOf } from "../transcript/events";
import { createPinnedCheck } from "./pinned";
import { createRecount, type Finding, notUnderstood, type Recounted } from "./recount/recount";

export interface AuditedValue extends Omit<Finding, "claimed" | "agrees"> {
  /** What the status bar worked out, and what went to the model. They differ when a value was withheld. */
  computed: string;
  sent: string;
  verdict: "match" | "drift" | "withheld";
}

export interface AuditedTurn {
  turn: number;
  request: EventOf<"request">;
  status?: EventOf<"status">;
  /** The block's lines, the pinned rules, and then the ordinals on the results of the turn's calls. */
  values: AuditedValue[];
  /** Whether the request, rebuilt from the transcript, has the hash that was logged when it was sent. */
  hashMatches: boolean;
}

interface Auditor {
  fold(event: ChatEvent): void;
  turns: AuditedTurn[];
}

/** Recounts a transcript from its first line. It shares no state with the live check. */
export function createAuditor(): Auditor {
  const recount = createRecount();
  const conversation = createConversation();
  const pinned = createPinnedCheck();
  const turns: AuditedTurn[] = [];
  let status: EventOf<"status"> | undefined;

  function auditBlock(
    { text, withheld, counting = 0, values = [] }: EventOf<"status">,
    off: string[],
  ): AuditedValue[] {
    if (counting > COUNTING_VERSION) return [unreadable("block", "The block was written by a newer Tally.")];
    // Put back what was withheld, to see again why it was.
    const originals = [...withheld];
    const sent = parseBlock(text);
    const restored = sent.map((line) => {
      const index = line.text === "unknown" ? originals.findIndex(({ key }) => key === line.key) : -1;
      return index === -1 ? undefined : originals.splice(index, 1)[0];
    });
    const lines = sent.map(({ key, text }, index) => ({ key, text: restored[index]?.computed ?? text }));
    const findings =
      counting === COUNTING_VERSION
        ? recount.check(lines, values as Value[], off)
        : checkFixedCounts(lines, recount.expect(off));
    return findings.map((finding) => {
      const original = restored[finding.line ?? -1];
      const value = toValue(finding);
      return original
        ? { ...value, recounted: original.recounted, sent: "unknown", verdict: "withheld" }
        : value;
    });
  }

  function auditRequest(request: EventOf<"request">): AuditedTurn {
    const epoch = conversation.epoch();
    const hashMatches =
      !!epoch &&
      request.encoder === ENCODER_VERSION &&
      conversation.sha256(request.params) === request.sha256;
    const lacking = epoch?.strategy === "off" ? [] : [unreadable("block", "The turn has no status block.")];
    return {
      turn: request.turn,
      request,
      status,
      values: [
        ...(status ? auditBlock(status, request.off) : lacking),
        ...pinned.check(conversation.firstMessage()).map(toValue),
      ],
      hashMatches,
    };
  }

  return {
    turns,
    fold(event) {
      if (event.type === "request") turns.push(auditRequest(event));
      status = event.type === "status" ? event : undefined;
      conversation.fold(event);
      pinned.fold(event);
      const ordinals = recount.fold(event);
      turns.at(-1)?.values.push(...ordinals.map(toValue));
    },
  };
}

export function auditTurns(events: readonly ChatEvent[]): AuditedTurn[] {
  const auditor = createAuditor();
  for (const event of events) auditor.fold(event);
  return auditor.turns;
}

/**
 * An earlier Tally counted in its own way, and checked each line before it was sent. The request's hash holds the
 * text, and only the turn and the number of calls, whose meaning never changes, are counted again.
 */
function checkFixedCounts(lines: Line[], recounted: Recounted[]): Finding[] {
  return lines.map(({ key, text: claimed }, line): Finding => {
    const { value } = recounted.find((each) => each.value.line === key) ?? {};
    const sources = (): number[] => recounted.find((each) => render(each.value).key === key)?.sources() ?? [];
    const count =
      value?.line === "turn" ? value.number : value?.line === "tool_calls" ? value.total : undefined;
    const shared = { key, line, claimed, sources };
    if (count === undefined)
      return { ...shared, field: "other", basis: "checked when sent", recounted: "", agrees: true };
    const stated = withoutAdvice(claimed);
    const counted = stated.replace(/^\d*/, String(count));
    return { ...shared, field: key, basis: "recounted", recounted: counted, agrees: counted === stated };
  });
}

function toValue({ field, basis, key, line, claimed, recounted, agrees, sources }: Finding): AuditedValue {
  const verdict = agrees ? "match" : "drift";
  return { field, basis, key, line, recounted, sources, computed: claimed, sent: claimed, verdict };
}

function unreadable(key: string, why: string): AuditedValue {
  return { ...toValue(notUnderstood(key, why)), sent: "" };
}

export function hasDrift({ values, hashMatches }: AuditedTurn): boolean {
  return !hashMatches || values.some(({ verdict }) => verdict !== "match");
}
