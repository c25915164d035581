import type { Cost } from "../../context/meter";
import { exactCount, formatDollars, roundedCount } from "../../text/counts";
import { t, tCount } from "../../text/l10n";
import type { ToMeter } from "./protocol";

type Reading = Omit<ToMeter, "type">;

export interface MeterText {
  /** The line that is always in view. */
  brief: { context: string; cache: string; cost: string };
  rows: [label: string, value: string][];
  /** What makes a figure less than exact. */
  notes: string[];
}

/** Rounded down, so that only a whole reads as 100%. */
const percent = (part: number, whole: number): string => `${Math.floor((part / whole) * 100)}%`;
const about = (isEstimate: boolean, figure: string): string => (isEstimate ? `≈${figure}` : figure);

export function describeMeter(reading: Reading): MeterText {
  const { context, cache, cost, tokensIn, tokensOut, limit } = reading;
  const dollars = dollarsOf(cost);
  const isUnused = isNothing(cost);
  const used = (format: (tokens: number) => string): string =>
    about(context?.estimated ?? false, format(context?.tokens ?? 0));
  const tokens = t(
    "{0} in, {1} out",
    about(cost.estimated, exactCount(tokensIn)),
    about(cost.estimated, exactCount(tokensOut)),
  );
  const hits = cache && percent(cache.read, cache.sent);

  const rows: MeterText["rows"] = [
    [
      t("Context"),
      context?.window
        ? t(
            "{0} of {1} tokens ({2})",
            used(exactCount),
            exactCount(context.window),
            percent(context.tokens, context.window),
          )
        : t("{0} tokens", used(exactCount)),
    ],
    [
      t("Cache hits"),
      hits ? t("{0} of the tokens sent", hits) : isUnused ? t("none yet") : t("not reported"),
    ],
    [t("Tokens"), tokensIn > 0 ? tokens : isUnused ? t("none yet") : t("not reported")],
    [t("Cost"), dollars ?? (isUnused ? t("nothing yet") : t("unknown"))],
    [t("Spend limit"), limit ? describeLimit(limit) : t("none")],
  ];
  return {
    brief: {
      context: context?.window
        ? `${used(roundedCount)} / ${roundedCount(context.window)}`
        : t("context {0}", used(roundedCount)),
      cache: t("cache {0}", hits ?? "–"),
      cost: dollars ?? (isUnused ? t("cost –") : t("cost unknown")),
    },
    rows,
    notes: notesOn(reading),
  };
}

function describeLimit({ dollars, used, unpriced }: NonNullable<Reading["limit"]>): string {
  const limit = formatDollars(dollars);
  if (unpriced) return t("{0} a task, not enforced", limit);
  const spent = dollarsOf(used);
  return spent ? t("{0} of {1} used", spent, limit) : t("{0} a task", limit);
}

function isNothing({ dollars, unpriced, unreported }: Cost): boolean {
  return dollars === undefined && unpriced.length + unreported === 0;
}

function dollarsOf({ dollars, unpriced, unreported, estimated }: Cost): string | undefined {
  if (dollars === undefined) return undefined;
  const figure = about(estimated, formatDollars(dollars));
  return unpriced.length + unreported > 0 ? t("{0} + unknown", figure) : figure;
}

function notesOn({ cost: { unpriced, unreported, estimated }, context, limit }: Reading): string[] {
  return [
    limit?.unpriced && t("The spend limit cannot be enforced: the price of {0} is unknown.", limit.unpriced),
    ...unpriced.map((model) => model !== limit?.unpriced && t("The price of {0} is unknown.", model)),
    unreported > 0 &&
      tCount(
        unreported,
        "One request ended without figures, and is not counted.",
        "{0} requests ended without figures, and are not counted.",
      ),
    (estimated || context?.estimated) && t("≈ marks an estimate, where the provider gave no figure."),
  ].filter((note) => typeof note === "string");
}
