import { costOf, type Payee, priceOf, type Prices, promptTokens } from "../models/price";
import { sum } from "../text/counts";
import type { ChatEvent, EventOf, StopReason, Usage } from "../transcript/events";
import { createSizeMeter } from "./size";

/** How full the window was after the last reply or compaction. */
interface ContextUse {
  tokens: number;
  /** Missing in the oldest transcripts. */
  window?: number;
  estimated: boolean;
}

export interface Cost {
  /** For the models that have a price. Missing while none of those used has one. */
  dollars?: number;
  /** The models that were used and have no price. */
  unpriced: string[];
  /** The requests for which no figures came, such as one that was stopped. */
  unreported: number;
  /** Some tokens were counted here, as their provider reports none. */
  estimated: boolean;
}

export interface MeterReading {
  context?: ContextUse;
  tokensIn: number;
  tokensOut: number;
  /** Of the models that report a cache. Some leave the figure out when it is zero, so all their requests count. */
  cache?: { read: number; sent: number };
  cost: Cost;
}

/** Context follows the active branch. Tokens and cost cover all that really happened, rewound turns included. */
export interface Meter {
  fold(event: ChatEvent): void;
  read(prices?: Prices): MeterReading;
  /** Since the task began, or since it was last allowed past its spend limit. */
  allowanceUsed(prices?: Prices): Cost;
}

/** Tokens are kept, not dollars, so that a price given later covers the whole chat. */
interface Bill {
  items: Map<string, Payee & { usage: Required<Usage>; reportsCache: boolean; requestTokens: number }>;
  unreported: number;
}

const newBill = (): Bill => ({ items: new Map(), unreported: 0 });

/** Some servers send zeros in place of the figures that they do not have. */
function isReported(usage: Usage | undefined): usage is Usage {
  return usage !== undefined && promptTokens(usage) > 0;
}

function addTo(bill: Bill, { endpoint, model, price }: Payee, usage: Usage | undefined): void {
  if (!isReported(usage)) return void bill.unreported++;
  const requestTokens = promptTokens(usage);
  const isLong = requestTokens > (priceOf({ endpoint, model })?.above?.tokens ?? Infinity);
  const key = `${endpoint} ${model} ${isLong}`;
  const { usage: before, reportsCache = false, price: known } = bill.items.get(key) ?? {};
  bill.items.set(key, {
    ...{ endpoint, model, price: price ?? known, requestTokens },
    reportsCache: reportsCache || usage.cacheRead !== undefined,
    usage: {
      input: (before?.input ?? 0) + usage.input,
      output: (before?.output ?? 0) + usage.output,
      cacheRead: (before?.cacheRead ?? 0) + (usage.cacheRead ?? 0),
      cacheWrite: (before?.cacheWrite ?? 0) + (usage.cacheWrite ?? 0),
      estimated: before?.estimated === true || usage.estimated === true,
    },
  });
}

function costOfBill({ items, unreported }: Bill, prices?: Prices): Cost {
  const cost: Cost = { unpriced: [], unreported, estimated: false };
  for (const item of items.values()) {
    const { model, usage, requestTokens } = item;
    const dollars = costOf(item, usage, prices, requestTokens);
    if (dollars !== undefined) cost.dollars = (cost.dollars ?? 0) + dollars;
    else if (!cost.unpriced.includes(model)) cost.unpriced.push(model);
    cost.estimated ||= usage.estimated;
  }
  return cost;
}

export function createMeter(): Meter {
  const size = createSizeMeter();
  const whole = newBill();
  let allowance = newBill();
  let context: ContextUse | undefined;
  /** By the event's number, for a rewind to go back to. */
  const contextBefore: (ContextUse | undefined)[] = [];
  let epoch: EventOf<"epoch"> | undefined;
  let unanswered: EventOf<"request"> | undefined;
  let lastEnd: StopReason | undefined;

  function charge(usage: Usage | undefined, payee: Payee | undefined = epoch): void {
    if (!payee) return;
    for (const bill of [whole, allowance]) addTo(bill, payee, usage);
  }

  function contextAfter({ usage }: EventOf<"reply">): ContextUse | undefined {
    const reported = usage ? promptTokens(usage) : 0;
    // The size meter sets aside a figure that cannot be the request's size, such as one without the cached part.
    const sent = unanswered?.estimate ? size.sizeOf(unanswered.estimate) : reported;
    if (sent === 0) return context;
    return {
      tokens: sent + (usage?.output ?? 0),
      window: epoch?.window?.tokens,
      estimated: sent !== reported || usage?.estimated === true,
    };
  }

  function fold(event: ChatEvent): void {
    size.fold(event);
    contextBefore[event.seq] = context;
    switch (event.type) {
      case "user":
      case "resume":
        if (event.type === "user" || lastEnd === "spend_limit") allowance = newBill();
        break;
      case "epoch":
        epoch = event;
        if (event.usage) charge(event.usage);
        if (event.view) context = { tokens: event.view.after, window: event.window?.tokens, estimated: true };
        break;
      case "request":
        unanswered = event;
        break;
      case "reply":
        charge(event.usage);
        context = contextAfter(event);
        unanswered = undefined;
        break;
      case "label":
      case "subagent_turn":
        charge(event.usage, event.by);
        break;
      case "rewind":
        context = contextBefore[event.to];
        break;
      case "task_end":
        // A request that is refused costs nothing, but one that is abandoned may.
        if (unanswered && ["stopped", "interrupted"].includes(event.reason)) charge(undefined);
        [unanswered, lastEnd] = [undefined, event.reason];
        break;
      default:
    }
  }

  return {
    fold,
    allowanceUsed: (prices) => costOfBill(allowance, prices),
    read(prices) {
      const all = [...whole.items.values()];
      const cached = all.filter(({ reportsCache }) => reportsCache);
      const total = (items: typeof all, of: (usage: Required<Usage>) => number): number =>
        sum(items, ({ usage }) => of(usage));
      const read = total(cached, ({ cacheRead }) => cacheRead);
      return {
        context,
        cache: cached.length > 0 ? { read, sent: total(cached, promptTokens) } : undefined,
        tokensIn: total(all, promptTokens),
        tokensOut: total(all, ({ output }) => output),
        cost: costOfBill(whole, prices),
      };
    },
  };
}
