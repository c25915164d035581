import { promptTokens } from "../models/price";
import type { ChatEvent, EventOf, Usage } from "../transcript/events";
import { windowOf } from "./window";

export const STRATEGIES = ["auto", "append", "replace", "off"] as const;
export type StrategySetting = (typeof STRATEGIES)[number];

export type Delivery = Pick<EventOf<"epoch">, "strategy" | "strategyReason" | "replayThinking">;

export interface DeliveryChooser {
  fold(event: ChatEvent): void;
  choose(
    setting: StrategySetting,
    target: { endpoint: string; model: string; prefixBound: boolean },
  ): Delivery;
  /** A compaction loses the cached prefix anyway, so going back to `replace` then costs nothing. */
  atCompaction(delivery: Delivery, windowTokens: number): Delivery;
}

/** α: the price of a cached token, as a share of the full price. */
const CACHED_PRICE = 0.1;
/** The price of a token of a reply, in the same way. */
const OUTPUT_PRICE = 5;
/** A chat is expected to go on for as many turns as it has had, and for at least this many. */
const LEAST_TURNS_AHEAD = 100;
const CHARACTERS_PER_TOKEN = 3;
/** The least loss of this many removals is used, so that one expired cache decides nothing. */
const SAMPLES = 3;

const PREFIX_BOUND = "the model binds its thinking to the prefix";
const COSTLY = "removing the block costs more than keeping it";
const UNREAD = "the server wrote to its cache and never read it";
const REJECTED = "the server rejected thinking after a block was removed";

const REPLACING: Delivery = {
  strategy: "replace",
  strategyReason: "the model allows old blocks to be removed",
  replayThinking: true,
};

/**
 * What a token that stays in the chat adds to the cost of compactions, as a share of the full price. One comes each
 * time that the room which it frees is used up. It has notes written, and what it leaves is read again uncached.
 */
function compactionPrice(windowTokens: number): number {
  const { compactAbove, compactTo, narrative } = windowOf(windowTokens, Infinity);
  const cost = CACHED_PRICE * compactAbove + OUTPUT_PRICE * narrative + (1 - CACHED_PRICE) * compactTo;
  return cost / (compactAbove - compactTo);
}

export function createDeliveryChooser(): DeliveryChooser {
  let epoch: EventOf<"epoch"> | undefined;
  let turns = 0;
  let blockTokens = 0;
  let previous: { usage: Usage; blockTokens: number } | undefined;
  let losses: number[] = [];
  /** Replies in a row that paid for a write to the cache and had no read from it. */
  let unread = 0;
  /** The cached tokens that a removal loses, as last measured. */
  let lost = 0;
  /** The sizes of the epoch's latest requests. */
  let sizes: number[] = [];

  function measure(usage: Usage): void {
    // A server that bills cache writes caches up to our breakpoint only, and loses nothing to a removal.
    // One that keeps its whole last context must read the reply behind the removed block again.
    if (previous && usage.cacheRead && !usage.cacheWrite && !previous.usage.cacheWrite) {
      const { input, cacheRead = 0, output } = previous.usage;
      const loss = input + cacheRead + output - previous.blockTokens - usage.cacheRead;
      losses = [...losses, Math.max(loss, 0)].slice(-SAMPLES);
      lost = Math.min(...losses);
    }
    sizes = [...sizes, promptTokens(usage)].slice(-LEAST_TURNS_AHEAD);
    unread = usage.cacheWrite && !usage.cacheRead && epoch?.provider !== "anthropic" ? unread + 1 : 0;
    previous = { usage, blockTokens };
  }

  /** Whether the chat would come to a compaction, if it kept its blocks and grew as it has. */
  function wouldFill(windowTokens: number): boolean {
    const [first = 0, last = 0] = [sizes[0], sizes.at(-1)];
    const growth = (last - first) / (sizes.length - 1) + blockTokens;
    const ahead = Math.max(turns, LEAST_TURNS_AHEAD);
    return last + growth * ahead > windowOf(windowTokens, Infinity).compactAbove;
  }

  const removalCost = (): number => (1 - CACHED_PRICE) * lost;

  function costReason(): string | undefined {
    // Such a server sets its own breakpoint at the last message, and so needs that to stay.
    if (unread >= SAMPLES) return UNREAD;
    if (losses.length < SAMPLES) return undefined;
    const tokens = epoch?.window?.tokens;
    // In a chat that is compacted, old blocks take the place of other text and so make no request longer.
    const price = tokens && wouldFill(tokens) ? compactionPrice(tokens) : (CACHED_PRICE * turns) / 2;
    if (price * blockTokens >= removalCost()) return undefined;
    return `${COSTLY}: about ${lost} cached tokens lost a turn, against ${turns} blocks of about ${blockTokens}`;
  }

  return {
    fold(event) {
      if (event.type === "epoch") [epoch, previous, losses, sizes, unread] = [event, undefined, [], [], 0];
      if (event.type === "status")
        [turns, blockTokens] = [event.turn, Math.ceil(event.text.length / CHARACTERS_PER_TOKEN)];
      if (event.type === "reply" && event.usage && epoch?.strategy === "replace") measure(event.usage);
    },

    choose(setting, { endpoint, model, prefixBound }) {
      if (setting === "replace" && prefixBound) {
        const strategyReason = `set by the user; no earlier thinking is sent, as ${PREFIX_BOUND}`;
        return { strategy: "replace", strategyReason, replayThinking: false };
      }
      if (setting !== "auto")
        return { strategy: setting, strategyReason: "set by the user", replayThinking: true };
      const current =
        epoch?.endpoint === endpoint && epoch.model === model ? epoch.strategyReason : undefined;
      const learnt = [COSTLY, UNREAD, REJECTED].some((reason) => current?.startsWith(reason))
        ? current
        : undefined;
      const reason = prefixBound ? PREFIX_BOUND : (learnt ?? (current && costReason()));
      return reason ? { strategy: "append", strategyReason: reason, replayThinking: true } : REPLACING;
    },

    atCompaction({ strategy, strategyReason, replayThinking }, windowTokens) {
      const isOutweighed = compactionPrice(windowTokens) * blockTokens >= removalCost();
      return strategyReason.startsWith(COSTLY) && isOutweighed
        ? REPLACING
        : { strategy, strategyReason, replayThinking };
    },
  };
}

/** The model turned out to be prefix-bound, so without a change every turn would be rejected once. */
export function afterRejectedThinking(setting: StrategySetting, delivery: Delivery): Delivery {
  if (delivery.strategy !== "replace") return delivery;
  return setting === "auto"
    ? { strategy: "append", strategyReason: REJECTED, replayThinking: true }
    : { ...delivery, replayThinking: false };
}
