import type { VNode } from "preact";
import type { StopReason } from "../../transcript/events";
import { Banner } from "../parts/banner";
import { act, post } from "./post";
import type { Row } from "./rows";

const GO_ON: Partial<Record<StopReason, string>> = {
  stopped: "Continue",
  interrupted: "Continue",
  max_turns: "Continue",
  spend_limit: "Continue",
  max_tokens: "Continue",
  loop: "Allow the repeats",
  empty_reply: "Try again",
  error: "Try again",
  context_full: "Try again",
  budget_too_small: "Try again",
};

/** `canGoOn` is true for the end of the latest task, while no other runs. */
export function TaskEnd({ row, canGoOn }: { row: Extract<Row, { kind: "end" }>; canGoOn: boolean }): VNode {
  const { reason, message = "Stopped.", open } = row;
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
                <button onClick={act("newChat")}>New chat</button>
              )}
              {["error", "context_full", "budget_too_small"].includes(reason) && (
                <button onClick={act("openSettings")}>Settings</button>
              )}
            </span>
          )}
        </Banner>
      )}
      {open.length > 0 && (
        <Banner tone="warning" icon="checklist" isSilent>
          <strong>Still open</strong>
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
