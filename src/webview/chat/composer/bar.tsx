import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { Icon, IconButton } from "../../parts/icon";
import { post } from "../host";
import type { ChatFrame } from "../protocol";
import { ModelBar } from "./model-bar";

interface Budget {
  text: string;
  isBad: boolean;
  set(text: string): void;
}

interface BarProps {
  frame: ChatFrame;
  budget: Budget;
  plansFirst: boolean;
  canSend: boolean;
  send: (due: "turn" | "end") => void;
  onKeyDown: (event: KeyboardEvent) => void;
}

export function ComposerBar({ frame, budget, plansFirst, canSend, send, onKeyDown }: BarProps): VNode {
  const button = (label: string, title: string, icon: string, due: "turn" | "end"): VNode => (
    <IconButton
      icon={icon}
      class={due === "turn" ? "send primary" : "send"}
      label={label}
      title={title}
      disabled={!canSend}
      onClick={() => send(due)}
    />
  );
  return (
    <div class="composer-bar">
      <button
        class={plansFirst ? "plan-switch primary" : "plan-switch quiet"}
        role="switch"
        aria-checked={plansFirst}
        aria-label={t("Plan mode")}
        title={t("Plan mode: Tally only reads until you approve its plan")}
        onClick={() => post({ type: "setPlansFirst", isOn: !plansFirst })}
      >
        <Icon name="map" />
        {t("Plan")}
      </button>
      <ModelBar />
      {frame.busy ? (
        // Stop is last, where Send was, and never moves under the pointer.
        <>
          {canSend && button(t("Queue"), t("Send when this task is done (Alt+Enter)"), "list-ordered", "end")}
          {canSend && button(t("Steer"), t("Send at the next turn (Enter)"), "arrow-up", "turn")}
          <button
            class="send"
            aria-label={t("Stop")}
            title={t("Stop")}
            onClick={() => post({ type: "stop" })}
          >
            <Icon name="debug-stop" />
            {!canSend && t("Stop")}
          </button>
        </>
      ) : (
        <>
          <label class="budget" title={t("Time budget: tell the model how long it has, such as 10m")}>
            <Icon name="clockface" tone="muted" />
            <input
              aria-label={t("Time budget")}
              aria-invalid={budget.isBad}
              placeholder={t("no limit")}
              value={budget.text}
              onInput={(event) => budget.set(event.currentTarget.value)}
              onKeyDown={onKeyDown}
            />
          </label>
          {button(t("Send"), t("Send (Enter)"), "arrow-up", "turn")}
        </>
      )}
    </div>
  );
}
