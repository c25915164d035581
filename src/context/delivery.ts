import type { ChatEvent, EventOf, Usage } from "../transcript/events";

export const STRATEGIES = ["auto", "append", "replace", "off"] as const;
export type StrategySetting = (typeof STRATEGIES)[number];

export type Delivery = Pick<EventOf<"epoch">, "strategy" | "strategyReason" | "replayThinking">;

export interface DeliveryChooser {
  fold(event: ChatEvent): void;
  choose(
    setting: StrategySetting,
    target: { endpoint: string; model: string; prefixBound: boolean },
  ): Delivery;
}

/** α: the price of a cached token, as a share of the full price. */
const CACHED_PRICE = 0.1;
const CHARACTERS_PER_TOKEN = 3;
/** The least loss of this many removals is used, so that one expired cache decides nothing. */
const SAMPLES = 3;

const PREFIX_BOUND = "the model binds its thinking to the prefix";
const COSTLY = "removing the block costs more than keeping it";
const UNREAD = "the server wrote to its cache and never read it";
const REJECTED = "the server rejected thinking after a block was removed";

export function createDeliveryChooser(): DeliveryChooser {
  let epoch: EventOf<"epoch"> | undefined;
  let turns = 0;
  let blockTokens = 0;
  let previous: { usage: Usage; blockTokens: number } | undefined;
  let losses: number[] = [];
  /** Replies in a row that paid for a write to the cache and had no read from it. */
  let unread = 0;

  function measure(usage: Usage): void {
    // A server that bills cache writes caches up to our breakpoint only, and loses nothing to a removal.
    // One that keeps its whole last context must read the reply behind the removed block again.
    if (previous && usage.cacheRead && !usage.cacheWrite && !previous.usage.cacheWrite) {
      const { input, cacheRead = 0, output } = previous.usage;
      const lost = input + cacheRead + output - previous.blockTokens - usage.cacheRead;
      losses = [...losses, Math.max(lost, 0)].slice(-SAMPLES);
    }
    unread = usage.cacheWrite && !usage.cacheRead && epoch?.provider !== "anthropic" ? unread + 1 : 0;
    previous = { usage, blockTokens };
  }

  function costReason(): string | undefined {
    // Such a server sets its own breakpoint at the last message, and so needs that to stay.
    if (unread >= SAMPLES) return UNREAD;
    const lost = losses.length === SAMPLES ? Math.min(...losses) : 0;
    if ((CACHED_PRICE * blockTokens * turns) / 2 >= (1 - CACHED_PRICE) * lost) return undefined;
    return `${COSTLY}: about ${lost} cached tokens lost a turn, against ${turns} blocks of about ${blockTokens}`;
  }

  return {
    fold(event) {
      if (event.type === "epoch") [epoch, previous, losses, unread] = [event, undefined, [], 0];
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
      return reason
        ? { strategy: "append", strategyReason: reason, replayThinking: true }
        : {
            strategy: "replace",
            strategyReason: "the model allows old blocks to be removed",
            replayThinking: true,
          };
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
