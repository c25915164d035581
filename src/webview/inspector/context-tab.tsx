import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { exactCount, sum } from "../../text/counts";
import { t, tCount } from "../../text/l10n";
import { Banner } from "../parts/banner";
import { useMessages } from "../parts/host";
import { Icon } from "../parts/icon";
import { post } from "../parts/use-panel";
import "./context.css";
import type { ContextQuery, ContextReport, ToContextTab } from "./protocol";

const ROWS_AT_ONCE = 100;
const TYPING_MS = 150;
const ICONS = {
  visible: { name: "eye", tone: "success" },
  stubbed: { name: "fold", tone: "warning" },
  summarised: { name: "note", tone: "info" },
  skipped: { name: "eye-closed", tone: "muted" },
};

const SIGHTS = {
  visible: t("visible"),
  stubbed: t("stubbed"),
  summarised: t("summarised"),
  skipped: t("skipped"),
};
const SOURCES = {
  transcript: t("transcript"),
  summary: t("summary"),
  memory: t("memory"),
  files: t("files"),
  tools: t("tools"),
};

/** What was stored at a turn, against what the model was sent. */
export function ContextTab({ turn }: { turn: number }): VNode {
  const [filter, setFilter] = useState<Omit<ContextQuery, "turn">>({ search: "", limit: ROWS_AT_ONCE });
  const [report, setReport] = useState<ContextReport>();
  useMessages((message: ToContextTab) => message.type === "context" && setReport(message.report));
  useEffect(() => {
    const timer = setTimeout(() => post({ type: "context", turn, ...filter }), report ? TYPING_MS : 0);
    return () => clearTimeout(timer);
  }, [turn, filter]);
  const change = (changes: Partial<ContextQuery>): void =>
    setFilter({ ...filter, limit: ROWS_AT_ONCE, ...changes });
  const question = t("Could the model see this at turn {0}?", turn);

  return (
    <section aria-label={t("Context")} aria-busy={report?.query.turn !== turn}>
      <input
        type="search"
        aria-label={question}
        placeholder={question}
        value={filter.search}
        onInput={({ currentTarget }) => change({ search: currentTarget.value })}
      />
      {report && (
        <>
          <Verdict report={report} />
          <div class="buttons" role="group" aria-label={t("Show only")}>
            {report.counts.map(([sight, records]) => (
              <button
                class="chip"
                aria-pressed={filter.sight === sight}
                onClick={() => change({ sight: filter.sight === sight ? undefined : sight })}
              >
                {SIGHTS[sight]} {exactCount(records)}
              </button>
            ))}
          </div>
          <div class="buttons" role="group" aria-label={t("Tokens in view, by source")}>
            {report.tokens.map(([source, tokens]) => (
              <button
                class="chip"
                aria-pressed={filter.source === source}
                onClick={() => change({ source: filter.source === source ? undefined : source })}
              >
                {SOURCES[source]} ≈ {exactCount(tokens)}
              </button>
            ))}
            <span class="muted">
              {report.window
                ? t("tokens in view, of a window of {0}", exactCount(report.window))
                : t("tokens in view")}
            </span>
          </div>
          <ul class="records">
            {report.rows.map((row) => (
              <Record row={row} />
            ))}
          </ul>
          {report.total > report.rows.length && (
            <button class="link" onClick={() => change({ limit: filter.limit + 5 * ROWS_AT_ONCE })}>
              {t("Show more of the {0}", exactCount(report.total))}
            </button>
          )}
        </>
      )}
    </section>
  );
}

function Verdict({ report: { couldSee, counts, query } }: { report: ContextReport }): VNode | null {
  if (couldSee === undefined) return null;
  const stored = sum(counts, ([, records]) => records);
  const otherwise =
    stored > 0
      ? tCount(
          stored,
          "It was stored in {0} record, out of view.",
          "It was stored in {0} records, out of view.",
        )
      : t("No record up to then has it either.");
  return (
    <div role="status">
      <Banner tone={couldSee ? "info" : "warning"} icon={couldSee ? "eye" : "eye-closed"}>
        <span>
          <strong>{couldSee ? t("Yes.") : t("No.")}</strong>{" "}
          {couldSee
            ? t("The request of turn {0} held this text.", query.turn)
            : t("The request of turn {0} did not hold this text. {1}", query.turn, otherwise)}
        </span>
      </Banner>
    </div>
  );
}

function Record({
  row: { seq, turn, title, source, sight, cost, reason },
}: {
  row: ContextReport["rows"][number];
}): VNode {
  return (
    <li>
      <Icon {...ICONS[sight]} />
      <button class="link" title={t("Open it as stored")} onClick={() => post({ type: "openEvent", seq })}>
        <span class="clip">{title}</span>
      </button>
      <span class="cost">≈ {exactCount(cost)}</span>
      <span class="muted reason">
        <strong>{SIGHTS[sight]}</strong> ·{" "}
        {turn === undefined ? SOURCES[source] : t("{0}, turn {1}", SOURCES[source], turn)} · {reason}
      </span>
    </li>
  );
}
