import { createConversation } from "../context/conversation";
import { ENCODER_VERSION } from "../context/encoder";
import type { ChatEvent, EventOf } from "../transcript/events";
import { parseBlock } from "./block";
import { createPinnedCheck } from "./pinned";
import { createRecount, type Finding, notUnderstood } from "./recount";

/** The newest wording of the block that the recount can read. */
const WORDING_VERSION = 1;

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

  function auditBlock({ text, withheld, wording }: EventOf<"status">, off: string[]): AuditedValue[] {
    if (wording > WORDING_VERSION) return [unreadable("wording", "The block was written by a newer Tally.")];
    // Put back what was withheld, to see again why it was.
    const originals = [...withheld];
    const restored = (withheld.length > 0 ? parseBlock(text).lines : []).map((line) => {
      const index = line.text === "unknown" ? originals.findIndex(({ key }) => key === line.key) : -1;
      return index === -1 ? undefined : originals.splice(index, 1)[0];
    });
    return recount.check(text, off).map((finding) => {
      const original = restored[finding.line ?? -1];
      return original
        ? { ...toValue(finding), computed: original.computed, verdict: "withheld" }
        : toValue(finding);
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

function toValue({ field, basis, key, line, recounted, sources, claimed, agrees }: Finding): AuditedValue {
  return {
    field,
    basis,
    key,
    line,
    recounted,
    sources,
    computed: claimed,
    sent: claimed,
    verdict: agrees ? "match" : "drift",
  };
}

function unreadable(key: string, why: string): AuditedValue {
  return { ...toValue(notUnderstood(key, why)), sent: "" };
}

export function hasDrift({ values, hashMatches }: AuditedTurn): boolean {
  return !hashMatches || values.some(({ verdict }) => verdict !== "match");
}
