import type { Cost } from "../../context/meter";
import { roundedCount } from "../../text/counts";
import { formatDollars } from "../../text/money";
import type { ToMeter } from "./model-protocol";

type Reading = Omit<ToMeter, "type">;

export interface MeterText {
  /** The line that is always in view. */
  brief: { context: string; cache: string; cost: string };
  rows: [label: string, value: string][];
  /** What makes a figure less than exact. */
  notes: string[];
}

const exact = (tokens: number): string => tokens.toLocaleString("en");
/** Rounded down, so that only a whole reads as 100%. */
const percent = (part: number, whole: number): string => `${Math.floor((part / whole) * 100)}%`;
const about = (isEstimate: boolean, figure: string): string => (isEstimate ? `≈${figure}` : figure);

export function describeMeter(reading: Reading): MeterText {
  const { context, cache, cost, tokensIn, tokensOut, limit } = reading;
  const dollars = dollarsOf(cost);
  const isUnused = isNothing(cost);
  const used = (format: (tokens: number) => string): string =>
    about(context?.estimated ?? false, format(context?.tokens ?? 0));
  const tokens = `${about(cost.estimated, exact(tokensIn))} in, ${about(cost.estimated, exact(tokensOut))} out`;
  const hits = cache && percent(cache.read, cache.sent);

  const rows: MeterText["rows"] = [
    [
      "Context",
      context?.window
        ? `${used(exact)} of ${exact(context.window)} tokens (${percent(context.tokens, context.window)})`
        : `${used(exact)} tokens`,
    ],
    ["Cache hits", hits ? `${hits} of the tokens sent` : isUnused ? "none yet" : "not reported"],
    ["Tokens", tokensIn > 0 ? tokens : isUnused ? "none yet" : "not reported"],
    ["Cost", dollars ?? (isUnused ? "nothing yet" : "unknown")],
    ["Spend limit", limit ? describeLimit(limit) : "none"],
  ];
  return {
    brief: {
      context: context?.window
        ? `${used(roundedCount)} / ${roundedCount(context.window)}`
        : `context ${used(roundedCount)}`,
      cache: `cache ${hits ?? "–"}`,
      cost: dollars ?? (isUnused ? "cost –" : "cost unknown"),
    },
    rows,
    notes: notesOn(reading),
  };
}

function describeLimit({ dollars, used, unpriced }: NonNullable<Reading["limit"]>): string {
  const limit = formatDollars(dollars);
  if (unpriced) return `${limit} a task, not enforced`;
  const spent = dollarsOf(used);
  return spent ? `${spent} of ${limit} used` : `${limit} a task`;
}

function isNothing({ dollars, unpriced, unreported }: Cost): boolean {
  return dollars === undefined && unpriced.length + unreported === 0;
}

function dollarsOf({ dollars, unpriced, unreported, estimated }: Cost): string | undefined {
  if (dollars === undefined) return undefined;
  const figure = about(estimated, formatDollars(dollars));
  return unpriced.length + unreported > 0 ? `${figure} + unknown` : figure;
}

function notesOn({ cost: { unpriced, unreported, estimated }, context, limit }: Reading): string[] {
  return [
    limit?.unpriced && `The spend limit cannot be enforced: the price of ${limit.unpriced} is unknown.`,
    ...unpriced.map((model) => model !== limit?.unpriced && `The price of ${model} is unknown.`),
    unreported === 1 && "One request ended without figures, and is not counted.",
    unreported > 1 && `${unreported} requests ended without figures, and are not counted.`,
    (estimated || context?.estimated) && "≈ marks an estimate, where the provider gave no figure.",
  ].filter((note) => typeof note === "string");
}
