import { promptTokens } from "../models/price";
import { sum } from "../text/counts";
import { t } from "../text/l10n";
import { formatDuration } from "../text/time";
import type { EventOf } from "../transcript/events";
import type { TurnStats } from "./turn-stats";

export interface CacheVerdict {
  verdict: "held" | "broke" | "unknown";
  text: string;
}

export const CACHE_LIFETIME_MS = 5 * 60_000;
const LARGEST_MINIMUM_TOKENS = 4096;
/** Some servers cache in pages of up to this many tokens. */
const PAGE_TOKENS = 256;
const LARGEST_SHORTFALL = 0.1;

/** Whether a turn reused the prefix of the last turn that was answered. The server's own figures decide. */
export function judgeCache(turn: TurnStats, earlier: TurnStats | undefined): CacheVerdict {
  if (!earlier?.reply?.usage)
    return { verdict: "unknown", text: t("No earlier request of this chat could be reused.") };
  if (turn.epoch && earlier.epoch && turn.epoch !== earlier.epoch) {
    return {
      verdict: "broke",
      text: t("It broke {0}, because {1}.", whereEpochsPart(earlier.epoch, turn.epoch), turn.epoch.reason),
    };
  }
  if (!turn.reply?.usage)
    return {
      verdict: "unknown",
      text: t("Tally sent the same prefix again. The figures come with a full reply."),
    };
  const read = turn.reply.usage.cacheRead;
  const sentBefore = promptTokens(earlier.reply.usage);
  if (read === undefined || sentBefore === 0)
    return {
      verdict: "unknown",
      text: t("Tally sent the same prefix again, but the server gave no cache figures."),
    };

  const total = sum(Object.values(earlier.bytes), (bytes) => bytes);
  const keptItsBlock = turn.epoch?.strategy === "append" && !earlier.reply.discarded;
  const { text: block = "", isAhead } = earlier.status ?? {};
  // The user's words came after the block, so they are read again too.
  const removedBytes = keptItsBlock ? 0 : Buffer.byteLength(block + ((isAhead && earlier.prompt) || ""));
  const removed = removedBytes && (sentBefore * removedBytes) / total;
  const reusable = Math.round(sentBefore - removed);
  // The removed block's tokens are only an estimate, which may be out by as much again.
  if (read >= reusable - Math.min(removed + PAGE_TOKENS, reusable * LARGEST_SHORTFALL)) {
    return {
      verdict: "held",
      text: removed > 0 ? t("It held, up to the previous status block, which was removed.") : t("It held."),
    };
  }
  const gap = turn.request.at - earlier.request.at;
  const cause =
    gap > CACHE_LIFETIME_MS
      ? t("it had probably expired after {0}", formatDuration(gap))
      : read === 0 && reusable < LARGEST_MINIMUM_TOKENS
        ? t("it may be too short for the server to cache")
        : t("the server does not say why");
  return {
    verdict: "broke",
    text: t(
      "The server reused only {0} of about {1} tokens. Tally sent the same prefix again; {2}.",
      read,
      reusable,
      cause,
    ),
  };
}

function whereEpochsPart(before: EventOf<"epoch">, after: EventOf<"epoch">): string {
  if (before.endpoint !== after.endpoint || before.model !== after.model) return t("at the start");
  if (JSON.stringify(before.tools) !== JSON.stringify(after.tools)) return t("at the tools");
  if (before.system !== after.system) return t("at the system prompt");
  if (JSON.stringify(before.pinned ?? []) !== JSON.stringify(after.pinned ?? []))
    return t("at the pinned rules");
  return after.view
    ? t("at the first record that changed")
    : t("at the first old status block or thinking, if there was one");
}
