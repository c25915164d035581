import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import type { StopReason } from "../../../transcript/events";
import { Banner } from "../../parts/banner";
import { act, post } from "../host";
import type { EndRow } from "../end-row";
import { ReceiptCard } from "./receipt";

const GO_ON: Partial<Record<StopReason, string>> = {
  stopped: t("Continue"),
  interrupted: t("Continue"),
  max_turns: t("Continue"),
  spend_limit: t("Continue"),
  max_tokens: t("Continue"),
  loop: t("Allow the repeats"),
  empty_reply: t("Try again"),
  error: t("Try again"),
  context_full: t("Try again"),
  budget_too_small: t("Try again"),
};

/** The chat has gone on since, so this is a record and no longer a warning. */
export function PastEnd({
  row: { reason, message = t("Stopped."), open, receipt, outputs },
}: {
  row: EndRow;
}): VNode {
  return (
    <div class="end">
      {reason !== "done" && <div class="note muted">{message}</div>}
      {open.length > 0 && <div class="note muted">{t("Open at that point: {0}", open.join("; "))}</div>}
      {receipt && <ReceiptCard receipt={receipt} outputs={outputs} />}
    </div>
  );
}

export function TaskEnd({ row, canGoOn }: { row: EndRow; canGoOn: boolean }): VNode {
  const { reason, message = t("Stopped."), open, receipt, outputs } = row;
  const tone = reason === "error" ? "error" : reason === "stopped" ? "info" : "warning";
  const needsKey = reason === "error" && message.includes("Tally: Set API Key");
  return (
    <div class="end">
      {reason !== "done" && (
        <Banner tone={tone} isSilent icon={reason === "stopped" ? "debug-pause" : tone}>
          <span>{message}</span>
          {canGoOn && (
            <span class="buttons">
              {needsKey && (
                <button class="primary" onClick={act("setApiKey")}>
                  {t("Set API Key")}
                </button>
              )}
              {GO_ON[reason] ? (
                <button class={needsKey ? undefined : "primary"} onClick={() => post({ type: "resume" })}>
                  {GO_ON[reason]}
                </button>
              ) : (
                <button onClick={act("newChat")}>{t("New chat")}</button>
              )}
              {["error", "context_full", "budget_too_small"].includes(reason) && (
                <button onClick={act("openSettings")}>{t("Settings")}</button>
              )}
            </span>
          )}
        </Banner>
      )}
      {open.length > 0 && <div class="note muted">{t("Open at that point: {0}", open.join("; "))}</div>}
      {receipt && <ReceiptCard receipt={receipt} outputs={outputs} canRun={canGoOn} />}
    </div>
  );
}
