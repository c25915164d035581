import type { VNode } from "preact";
import type { Score, Summary } from "../../audit/report";
import { exactCount, percent } from "../../text/counts";
import { t, tCount } from "../../text/l10n";
import { Icon } from "../parts/icon";
import type { Overview } from "../parts/panel-protocol";
import { BASES } from "./words";

const ratio = ({ matched, checked }: Score): string =>
  t("{0} of {1}", exactCount(matched), exactCount(checked));

export function Headline({ summary, recount }: { summary: Summary; recount: Overview["recount"] }): VNode {
  const { overall, recounted, observed, fields, turns, turnsWithDrift, hashMismatches } = summary;
  const isClean = turnsWithDrift === 0;
  const verdict = isClean ? t("No drift") : tCount(turnsWithDrift, "Drift in {0} turn", "Drift in {0} turns");
  return (
    <div class="headline">
      <div class="overall" role="status">
        <span class={`accuracy ${!isClean ? "warning" : recount === "whole" ? "success" : "muted"}`}>
          {percent(overall.matched, overall.checked)}
        </span>
        <div>
          <strong>
            {recount === "running" &&
              tCount(turns, "Recounting, {0} turn so far…", "Recounting, {0} turns so far…")}
            {recount === "partial" && t("{0} before the damage", verdict)}
            {recount === "whole" && verdict}
          </strong>
          <div class="muted">{t("{0} recounted values agree", ratio(recounted))}</div>
          <div class="muted">{t("{0} observed values agree", ratio(observed))}</div>
          {summary.checkedWhenSent > 0 && (
            <div class="muted">
              {t("Lines of an earlier Tally, checked when sent: {0}", exactCount(summary.checkedWhenSent))}
            </div>
          )}
          <div class={hashMismatches.length > 0 ? "error" : "muted"}>
            {t(
              "{0} requests match their hash",
              ratio({ checked: turns, matched: turns - hashMismatches.length }),
            )}
          </div>
        </div>
      </div>
      <ul class="fields" aria-label={t("Accuracy by field")}>
        {fields.map((row) => (
          <li title={`${ratio(row)}, ${BASES[row.basis]}`}>
            <Icon
              {...(row.matched < row.checked
                ? { name: "warning", tone: "warning" }
                : row.basis === "observed"
                  ? { name: "eye", tone: "muted", label: t("Observed") }
                  : { name: "check", tone: "success", label: t("Recounted") })}
            />
            <span class="clip mono">{row.field}</span>
            <span>{percent(row.matched, row.checked)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}
