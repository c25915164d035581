import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { t } from "../../text/l10n";
import { readable } from "../../text/quote";
import { Banner } from "../parts/banner";
import { ChangedText } from "../parts/changed-text";
import { mount } from "../parts/host";
import { Icon } from "../parts/icon";
import { PanelFrame } from "../parts/panel-frame";
import { Timeline } from "../parts/timeline";
import { post, usePanel } from "../parts/use-panel";
import "./audit.css";
import { Headline } from "./headline";
import type { AuditDetail, DrillView, ToAudit } from "./protocol";
import { ValueTable } from "./value-table";

function DrillBanner({ turn, before, after, caught }: DrillView): VNode {
  return (
    <Banner tone={caught === false ? "error" : "info"} icon="beaker">
      <span>
        <strong>
          {caught === undefined
            ? t("Recounting…")
            : caught
              ? t("The audit caught it.")
              : t("The audit missed it.")}
        </strong>{" "}
        {t("In a copy of the chat, a miscount was planted at turn {0}:", turn)}{" "}
        <span class="mono">
          <ChangedText text={readable(after)} other={readable(before)} tone="removed" />
        </span>
      </span>
    </Banner>
  );
}

function Page(): VNode | null {
  const [report, setReport] = useState<ToAudit>();
  const [driftOnly, setDriftOnly] = useState(false);
  const { overview, briefs, turn, detail, sources, select } = usePanel<AuditDetail, ToAudit>(
    (message) => message.type === "summary" && setReport(message),
  );
  const drifted = new Set(overview?.drifted);
  const firstDrift = overview?.drifted[0];
  useEffect(() => {
    if (driftOnly && firstDrift !== undefined && !drifted.has(turn ?? 0)) select(firstDrift);
  }, [driftOnly, firstDrift]);
  if (!overview) return null;

  const result = detail?.result;
  return (
    <PanelFrame
      overview={overview}
      briefs={briefs}
      tools={
        <>
          <button
            title={t("Plant a miscount in a copy of this chat")}
            onClick={() => post({ type: report?.drill ? "endDrill" : "drill" })}
          >
            <Icon name="beaker" />
            {report?.drill ? t("End drill") : t("Drill")}
          </button>
          <button
            disabled={overview.recount === "running" || !!report?.drill}
            onClick={() => post({ type: "export" })}
          >
            <Icon name="export" />
            {t("Export")}
          </button>
          <button disabled={!!report?.drill} onClick={() => post({ type: "openOther", turn })}>
            <Icon name="inspect" />
            {t("Inspect")}
          </button>
        </>
      }
      top={
        <>
          {report?.drill && <DrillBanner {...report.drill} />}
          {report && <Headline summary={report.summary} recount={overview.recount} />}
        </>
      }
      timeline={
        <>
          <label>
            <input type="checkbox" checked={driftOnly} onChange={() => setDriftOnly(!driftOnly)} />
            {t("Drift only")}
          </label>
          <Timeline
            briefs={driftOnly ? briefs.filter((brief) => drifted.has(brief.turn)) : briefs}
            drifted={overview.drifted}
            turn={turn}
            onSelect={select}
          />
        </>
      }
    >
      {driftOnly && drifted.size === 0 ? (
        <p class="muted">
          {overview.recount === "whole" ? t("No turn has drift.") : t("No turn has drift so far.")}
        </p>
      ) : (
        detail && (
          <section>
            <h2>{t("Turn {0}", detail.turn)}</h2>
            {!result && <p class="muted">{t("The recount has not got this far.")}</p>}
            {result?.hashMatches === false && (
              <Banner tone="error">
                {t(
                  "The request no longer gives the hash that was logged when it was sent. Something in it, from this turn or an earlier one, was edited.",
                )}
              </Banner>
            )}
            {result?.values.length === 0 && (
              <p class="muted">{t("This turn was sent with no status block.")}</p>
            )}
            {result && result.values.length > 0 && (
              <ValueTable
                key={`${overview.id} ${detail.turn}`}
                turn={detail.turn}
                values={result.values}
                driftOnly={driftOnly}
                sources={sources}
                onSelect={select}
              />
            )}
          </section>
        )
      )}
    </PanelFrame>
  );
}

mount(<Page />);
