import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import type { StopReason } from "../../../transcript/events";
import { Banner } from "../../parts/banner";
import { act, post } from "../host";
import type { Row } from "../rows";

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

/** `canGoOn` is true for the end of the latest task, while no other runs. */
export function TaskEnd({ row, canGoOn }: { row: Extract<Row, { kind: "end" }>; canGoOn: boolean }): VNode {
  const { reason, message = t("Stopped."), open } = row;
  const tone = reason === "error" ? "error" : reason === "stopped" ? "info" : "warning";
  return (
    <div class="end">
      {reason !== "done" && (
        <Banner tone={tone} isSilent icon={reason === "stopped" ? "debug-pause" : tone}>
          <span>{message}</span>
          {canGoOn && (
            <span class="buttons">
              {GO_ON[reason] ? (
                <button class="primary" onClick={() => post({ type: "resume" })}>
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
      {open.length > 0 && (
        <Banner tone="warning" icon="checklist" isSilent>
          <strong>{t("Still open")}</strong>
          <ul>
            {open.map((item) => (
              <li>{item}</li>
            ))}
          </ul>
        </Banner>
      )}
    </div>
  );
}
