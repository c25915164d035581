import type { VNode } from "preact";
import { t, tCount } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import { restoreTags } from "../../../text/tags";
import { IconButton } from "../../parts/icon";
import type { CallRow, Step, Subagent } from "../call-row";
import { post } from "../host";
import { FileLink } from "../reply/file-link";
import { ReplyText } from "../reply/reply-text";
import type { RowDetails } from "../rows";
import { nameOfTool, StateIcon, Warnings } from "./call-look";
import { CheckLines } from "./check-lines";
import { Fold } from "./fold";
import { LiveCommand } from "./live-command";
import "./subagent-card.css";

interface Props {
  row: CallRow;
  subagent: Subagent;
  isLive: boolean;
}

/** All of one subagent's work. What it says of that stands apart from what Tally saw. */
export function SubagentCard({ row, subagent, isLive }: Props): VNode {
  const { start, model, turns, calls, latest, warnings, report, whyUnfinished } = subagent;
  const name = visible(subagent.name);
  const isWorking = isLive && !row.isFinished;
  const open = (page: "inspector" | "audit") => () => post({ type: "openSubagent", start, page });
  const summary = (
    <>
      <StateIcon of={row} isLive={isLive} />
      <span class="clip verb">{name}</span>
      <span class="clip muted">
        <bdi>{visible(row.subject)}</bdi>
      </span>
      {row.outcome && <span class="outcome muted">{row.outcome}</span>}
    </>
  );
  const progress = [
    tCount(turns, "{0} turn", "{0} turns"),
    tCount(calls, "{0} call", "{0} calls"),
    visible(model),
  ];
  return (
    <div class="call subagent" role="group" aria-label={t("Subagent {0}", name)}>
      <Fold row={row} summary={summary}>
        {(details) => details && <Details details={details} isLive={isWorking} />}
      </Fold>
      <div class="remark subagent-progress muted">
        <span class="clip" title={t("Subagent {0}", name)}>
          {progress.join(" · ")}
        </span>
        <IconButton icon="inspect" label={t("Inspect this subagent's turns")} onClick={open("inspector")} />
        <IconButton icon="checklist" label={t("Audit this subagent's status")} onClick={open("audit")} />
      </div>
      {isWorking &&
        latest.map((step) => (
          <div class="remark" key={step.callId}>
            <StepLine step={step} isLive />
            {!step.isFinished && <LiveCommand callId={step.callId} />}
          </div>
        ))}
      {isWorking && row.ask && (
        <div class="remark warning">{t("The subagent {0} is waiting for you.", name)}</div>
      )}
      <Observed subagent={subagent} isFinished={!isWorking} />
      {whyUnfinished && <div class="remark muted">{visible(whyUnfinished)}</div>}
      <Warnings warnings={[...warnings, ...(row.warnings ?? [])]} />
      {report && (
        <div class="remark report-start">
          <Report text={report} />
        </div>
      )}
    </div>
  );
}

function Observed({ subagent, isFinished }: { subagent: Subagent; isFinished: boolean }): VNode | null {
  const { files, moreFiles, checks, hasChangedSince } = subagent;
  if (!isFinished && files.length + checks.length === 0) return null;
  return (
    <div class="remark" role="group" aria-label={t("Observed by Tally")}>
      <div class="subagent-heading muted">{t("Observed by Tally")}</div>
      <div>
        {files.length > 0 ? t("Changed:") : t("No file changed.")}{" "}
        {files.map((path, index) => (
          <>
            {index > 0 && ", "}
            <bdi class="mono">
              <FileLink to={{ path }}>{visible(path)}</FileLink>
            </bdi>
          </>
        ))}
        {moreFiles > 0 && ` ${t("and {0} more", moreFiles)}`}
      </div>
      {isFinished && checks.length === 0 && <div>{t("No check ran.")}</div>}
      <CheckLines checks={checks} subject="" />
      {hasChangedSince && <div class="warning">{t("It changed files after a check ran.")}</div>}
    </div>
  );
}

function Report({ text }: { text: string }): VNode {
  return (
    <div role="group" aria-label={t("Its own report, not verified")}>
      <div class="subagent-heading muted">{t("Its own report, not verified")}</div>
      <div class="report">
        <ReplyText text={text} isStreaming={false} />
      </div>
    </div>
  );
}

function StepLine({ step, isLive }: { step: Step; isLive: boolean }): VNode {
  return (
    <div class="step">
      <StateIcon of={step} isLive={isLive} />
      <span class="clip verb">{nameOfTool(step.tool).name}</span>
      <bdi class="clip muted mono">{visible(step.subject)}</bdi>
      {step.outcome && <span class="outcome muted">{step.outcome}</span>}
    </div>
  );
}

function Details({ details, isLive }: { details: RowDetails; isLive: boolean }): VNode {
  const { input, text, subagent: { steps = [], report } = {} } = details;
  return (
    <div class="subagent-details">
      {typeof input?.task === "string" && (
        <div class="output task" tabIndex={0}>
          {visible(restoreTags(input.task))}
        </div>
      )}
      {steps.length > 0 && (
        <div class="output" tabIndex={0}>
          {steps.map((step) => (
            <StepLine step={step} isLive={isLive} />
          ))}
        </div>
      )}
      {report ? (
        <Report text={report} />
      ) : (
        text && (
          <pre class="output" tabIndex={0}>
            {text}
          </pre>
        )
      )}
    </div>
  );
}
