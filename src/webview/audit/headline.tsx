import type { VNode } from "preact";
import type { Summary } from "../../audit/report";
import { percent, type Score } from "../../audit/score";
import { plural } from "../../text/plural";
import { Icon } from "../parts/icon";
import type { Overview } from "../parts/panel-protocol";

const ratio = ({ matched, checked }: Score): string =>
  `${matched.toLocaleString("en")} of ${checked.toLocaleString("en")}`;

export function Headline({ summary, recount }: { summary: Summary; recount: Overview["recount"] }): VNode {
  const { overall, recounted, observed, fields, turns, turnsWithDrift, hashMismatches } = summary;
  const isClean = turnsWithDrift === 0;
  const verdict = isClean ? "No drift" : `Drift in ${plural(turnsWithDrift, "turn")}`;
  return (
    <div class="headline">
      <div class="overall" role="status">
        <span class={`accuracy ${!isClean ? "warning" : recount === "whole" ? "success" : "muted"}`}>
          {percent(overall)}
        </span>
        <div>
          <strong>
            {recount === "running" && `Recounting, ${plural(turns, "turn")} so far…`}
            {recount === "partial" && `${verdict} before the damage`}
            {recount === "whole" && verdict}
          </strong>
          <div class="muted">{ratio(recounted)} recounted values agree</div>
          <div class="muted">{ratio(observed)} observed values agree</div>
          <div class={hashMismatches.length > 0 ? "error" : "muted"}>
            {ratio({ checked: turns, matched: turns - hashMismatches.length })} requests match their hash
          </div>
        </div>
      </div>
      <ul class="fields" aria-label="Accuracy by field">
        {fields.map((row) => (
          <li title={`${ratio(row)}, ${row.basis}`}>
            <Icon
              {...(row.matched < row.checked
                ? { name: "warning", tone: "warning" }
                : row.basis === "observed"
                  ? { name: "eye", tone: "muted", label: "Observed" }
                  : { name: "check", tone: "success", label: "Recounted" })}
            />
            <span class="clip mono">{row.field}</span>
            <span>{percent(row)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}
