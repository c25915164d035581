import type { VNode } from "preact";
import { exactCount, sum } from "../../text/counts";
import { t } from "../../text/l10n";
import { formatDuration } from "../../text/time";
import { Icon } from "../parts/icon";
import type { TurnBrief } from "../parts/panel-protocol";
import { post } from "../parts/use-panel";
import type { TurnDetail } from "./protocol";

const BYTES_PER_TOKEN = 4;
const CHART_TURNS = 48;
const count = (value: number | undefined): string => (value === undefined ? "–" : exactCount(value));

const CACHE_ICONS = {
  held: { name: "pass", tone: "success" },
  broke: { name: "warning", tone: "warning" },
  unknown: { name: "info", tone: "muted" },
};

const PARTS: Record<string, string> = {
  system: t("system"),
  tools: t("tools"),
  skills: t("skills"),
  history: t("history"),
  status: t("status"),
} satisfies Record<keyof TurnDetail["bytes"], string>;

interface Props {
  detail: TurnDetail;
  briefs: TurnBrief[];
  onSelect: (turn: number) => void;
}

export function RequestView({ detail, briefs, onSelect }: Props): VNode {
  const { turn, bytes, usage, cost, latencyMs, retries, cache } = detail;
  const totalBytes = sum(Object.values(bytes), (size) => size);
  const tokensIn = usage && usage.input + (usage.cacheRead ?? 0) + (usage.cacheWrite ?? 0);
  const tokensOf = (size: number): number =>
    Math.round(tokensIn ? (size / totalBytes) * tokensIn : size / BYTES_PER_TOKEN);
  const figures = [
    [usage?.estimated ? t("Tokens in (estimate)") : t("Tokens in"), count(tokensIn)],
    [t("From cache"), count(usage?.cacheRead)],
    [usage?.estimated ? t("Tokens out (estimate)") : t("Tokens out"), count(usage?.output)],
    [
      cost === undefined ? t("Cost") : t("Cost (estimate)"),
      cost === undefined ? t("unknown") : `≈ $${cost.toFixed(4)}`,
    ],
    [
      retries > 0 ? t("Latency (attempt {0})", retries + 1) : t("Latency"),
      latencyMs === undefined ? "–" : formatDuration(latencyMs),
    ],
  ];
  return (
    <section aria-label={t("Request")}>
      <div class="heading">
        <h3>{t("Request")}</h3>
        <div class="buttons">
          <button onClick={() => post({ type: "openRequest", turn })}>
            <Icon name="json" />
            {t("Open request")}
          </button>
          <button disabled={turn === briefs[0]?.turn} onClick={() => post({ type: "compare", turn })}>
            <Icon name="diff" />
            {t("Compare with previous turn")}
          </button>
        </div>
      </div>
      <dl class="figures">
        {figures.map(([name, figure]) => (
          <div>
            <dt class="muted">{name}</dt>
            <dd>{figure}</dd>
          </div>
        ))}
      </dl>
      <div class="parts" aria-hidden="true">
        {Object.entries(bytes).map(
          ([part, size]) => size > 0 && <span class={part} style={{ flexGrow: size }} />,
        )}
      </div>
      <div class="legend">
        {Object.entries(bytes).map(([part, size]) => (
          <span>
            <i class={part} /> {PARTS[part]} ≈ {count(tokensOf(size))}
          </span>
        ))}
        <span class="muted">{t("tokens, estimated from size")}</span>
      </div>
      <p>
        <Icon {...CACHE_ICONS[cache.verdict]} /> <strong>{t("Cached prefix.")}</strong> {cache.text}
      </p>
      <Chart detail={detail} briefs={briefs} onSelect={onSelect} />
    </section>
  );
}

function Chart({ detail: { turn }, briefs, onSelect }: Props): VNode {
  const index = briefs.findIndex((brief) => brief.turn === turn);
  const first = Math.max(0, Math.min(index - CHART_TURNS / 2, briefs.length - CHART_TURNS));
  const shown = briefs.slice(first, first + CHART_TURNS);
  const highest = Math.max(
    1,
    ...shown.map(({ tokens }) => (tokens ? tokens.cached + tokens.fresh + tokens.output : 0)),
  );
  const caption = t(
    "turns {0}–{1}, up to {2} tokens",
    shown[0]?.turn ?? turn,
    shown.at(-1)?.turn ?? turn,
    count(highest),
  );
  return (
    <>
      <div class="chart" role="img" aria-label={t("Tokens of {0}", caption)}>
        {shown.map(({ turn: each, tokens }) => (
          <div
            key={each}
            class={each === turn ? "current" : ""}
            onClick={() => onSelect(each)}
            title={t(
              "Turn {0}: {1} cached, {2} new, {3} out",
              each,
              count(tokens?.cached),
              count(tokens?.fresh),
              count(tokens?.output),
            )}
          >
            {Object.entries(
              tokens ? { out: tokens.output, fresh: tokens.fresh, cached: tokens.cached } : {},
            ).map(([kind, size]) => (
              <span class={kind} style={{ height: `${(100 * size) / highest}%` }} />
            ))}
          </div>
        ))}
      </div>
      <div class="legend">
        <span>
          <i class="cached" /> {t("cached")}
        </span>
        <span>
          <i class="fresh" /> {t("new")}
        </span>
        <span>
          <i class="out" /> {t("out")}
        </span>
        <span class="muted">{caption}</span>
      </div>
    </>
  );
}
