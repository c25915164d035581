import type { VNode } from "preact";
import { t } from "../../text/l10n";
import { Icon } from "../parts/icon";
import { act, useLatest } from "./host";
import { describeMeter } from "./meter-text";
import "./meter.css";

/** Context, cache hits and cost in one line, which opens to the exact figures. */
export function Meter(): VNode {
  const reading = useLatest("meter");
  // Holds the line's place, or the composer would jump when the first reading comes.
  if (!reading) return <div class="meter" />;
  const { context, limit } = reading;
  const { brief, rows, notes } = describeMeter(reading);
  const share = context?.window ? Math.min(context.tokens / context.window, 1) : 0;
  return (
    <details class="meter">
      <summary title={t("Context used, cache hits and cost")}>
        <span class="meter-ring" role="img" aria-label={t("Context used")} style={{ "--share": share }} />
        <span>{brief.context}</span> <span class="meter-cache">{brief.cache}</span>{" "}
        <span class="meter-cost">
          {limit?.unpriced && (
            <Icon name="warning" tone="warning" label={t("The spend limit cannot be enforced")} />
          )}
          {brief.cost}
        </span>
      </summary>
      <dl>
        {rows.map(([label, value]) => (
          <>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </>
        ))}
      </dl>
      {notes.map((note) => (
        <p>{note}</p>
      ))}
      <div class="buttons">
        <button class="link" onClick={act("setPrice")}>
          {t("Set a price…")}
        </button>
        <button class="link" onClick={act("setSpendLimit")}>
          {t("Set a spend limit…")}
        </button>
      </div>
    </details>
  );
}
