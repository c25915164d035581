import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import { traitsOf } from "../../../transcript/tool-traits";
import { IconButton } from "../../parts/icon";
import { post } from "../host";
import { useFileExists, withFileLinks } from "../reply/file-link";
import type { CallRow } from "../call-row";
import type { RowDetails } from "../rows";
import { Arguments } from "./arguments";
import { nameOfTool, StateIcon, Warnings } from "./call-look";
import { CheckLines } from "./check-lines";
import { Diff } from "./diff";
import { Fold } from "./fold";
import { LiveCommand } from "./live-command";
import { PinButton } from "./pin";
import "./call-card.css";

/** `isLive` is false once no task runs here. A call may still lack its result, if that could not be recorded. */
export function CallCard({ row, isLive }: { row: CallRow; isLive: boolean }): VNode {
  const { tool, subject, state, outcome, changes, shortDiff, file, why, warnings, checks } = row;
  const { name, server } = nameOfTool(tool);
  const { keepsNotes, recalls, subject: field } = traitsOf(tool);
  const isProse = keepsNotes || recalls || field === "task";
  const canOpen = useFileExists(file?.path);
  function openFile(event: MouseEvent): void {
    event.preventDefault();
    if (file) post({ type: "openFile", ...file });
  }
  const summary = (
    <>
      <StateIcon of={row} isLive={isLive} />
      <span class="clip verb">{name}</span>
      {server && <span class="clip server">{server}</span>}
      <span class={`clip muted ${file ? "path" : ""} ${isProse ? "" : "mono"}`}>
        <bdi {...(canOpen && { class: "file-link", onClick: openFile })}>
          {!row.question && visible(subject)}
        </bdi>
      </span>
      {changes && (
        <span class="outcome">
          <span class="lines-added">+{changes.added}</span>{" "}
          <span class="lines-removed">−{changes.removed}</span>
        </span>
      )}
      {outcome && <span class="outcome muted">{outcome}</span>}
    </>
  );
  return (
    <div class={`call ${file ? "has-file" : ""}`}>
      <Fold row={row} summary={summary}>
        {(details) => details && <Details tool={tool} {...details} />}
      </Fold>
      {/* The path above is for the pointer only: a summary may hold no control of its own. */}
      {canOpen && (
        <IconButton
          icon="go-to-file"
          class="quiet open-file on-hover"
          label={t("Open the file")}
          onClick={openFile}
        />
      )}
      {row.trial && (
        <div class="remark muted">
          {t("Run by Tally, {0}", row.trial)}{" "}
          {isLive && state === "running" && (
            <button class="link" onClick={() => post({ type: "skipProof" })}>
              {t("Skip")}
            </button>
          )}
        </div>
      )}
      {row.question && !row.ask && <div class="remark">{visible(row.question)}</div>}
      {row.answer && <div class="remark answer">{t("You answered: {0}", visible(row.answer))}</div>}
      {row.answer === "" && <div class="remark muted">{t("Left to the model to decide.")}</div>}
      {checks && <CheckLines checks={checks} subject={subject} />}
      {why && <div class="remark muted">{visible(why)}</div>}
      <Warnings warnings={warnings} />
      {shortDiff && <Diff diff={shortDiff} />}
      {row.note && (
        <div class="pin-state muted">
          {row.note.pinned ? t("Pinned for this chat") : t("No longer pinned")} <PinButton {...row.note} />
        </div>
      )}
      {isLive && state === "running" && <LiveCommand callId={row.callId} />}
    </div>
  );
}

function Details({
  tool,
  input = {},
  diff,
  text = t("No result yet."),
}: RowDetails & { tool: string }): VNode {
  const command = traitsOf(tool).runsShell && typeof input.command === "string" && input.command;
  return (
    <>
      {!command && Object.keys(input).length > 0 && (
        <div class="output" tabIndex={0}>
          <Arguments input={input} />
        </div>
      )}
      {diff && <Diff diff={diff} />}
      <pre class="output" tabIndex={0}>
        {command && `$ ${visible(command)}\n`}
        {traitsOf(tool).file === "reads" ? text : withFileLinks(text)}
      </pre>
    </>
  );
}
