import { promptTokens } from "../models/price";
import { formatDuration } from "../text/time";
import type { EventOf } from "../transcript/events";
import type { TurnStats } from "./turn-stats";

export interface CacheVerdict {
  verdict: "held" | "broke" | "unknown";
  text: string;
}

const CACHE_LIFETIME_MS = 5 * 60_000;
const LARGEST_MINIMUM_TOKENS = 4096;
/** The size of a removed block is only an estimate, so a read this close to the whole counts as the whole. */
const NEARLY_ALL = 0.9;

/** Whether a turn reused the prefix of the last turn that was answered. The server's own figures decide. */
export function judgeCache(turn: TurnStats, earlier: TurnStats | undefined): CacheVerdict {
  if (!earlier?.reply?.usage)
    return { verdict: "unknown", text: "No earlier request of this chat could be reused." };
  if (turn.epoch && earlier.epoch && turn.epoch !== earlier.epoch) {
    return {
      verdict: "broke",
      text: `It broke ${whereEpochsPart(earlier.epoch, turn.epoch)}, because ${turn.epoch.reason}.`,
    };
  }
  const read = turn.reply?.usage?.cacheRead;
  if (read === undefined)
    return {
      verdict: "unknown",
      text: "Tally sent the same prefix again, but the server gave no cache figures.",
    };

  const total = Object.values(earlier.bytes).reduce((sum, bytes) => sum + bytes, 0);
  const removed = turn.epoch?.strategy === "replace" ? earlier.bytes.status / total : 0;
  const reusable = Math.round(promptTokens(earlier.reply.usage) * (1 - removed));
  if (read >= reusable * NEARLY_ALL) {
    return {
      verdict: "held",
      text: removed > 0 ? "It held, up to the previous status block, which was removed." : "It held.",
    };
  }
  const gap = turn.request.at - earlier.request.at;
  const cause =
    gap > CACHE_LIFETIME_MS
      ? `it had probably expired after ${formatDuration(gap)}`
      : read === 0 && reusable < LARGEST_MINIMUM_TOKENS
        ? "it may be too short for the server to cache"
        : "the server does not say why";
  return {
    verdict: "broke",
    text: `The server reused only ${read} of about ${reusable} tokens. Tally sent the same prefix again; ${cause}.`,
  };
}

function whereEpochsPart(before: EventOf<"epoch">, after: EventOf<"epoch">): string {
  if (before.endpoint !== after.endpoint || before.model !== after.model) return "at the start";
  if (JSON.stringify(before.tools) !== JSON.stringify(after.tools)) return "at the tools";
  return before.system === after.system
    ? "at the first old status block or thinking, if there was one"
    : "at the system prompt";
}
