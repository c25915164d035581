import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { parseDuration } from "../../text/time";
import { editor } from "../parts/host";
import { Icon } from "../parts/icon";
import { act, isSubmit, post } from "./post";
import type { ChatFrame } from "./protocol";

/** `accepted` counts the messages that are on record. Until it goes up, what was typed stays in the box. */
export function Composer({ frame, accepted }: { frame: ChatFrame; accepted: number }): VNode {
  const [text, setText] = useState((editor.getState() as { text?: string } | undefined)?.text ?? "");
  const [budget, setBudget] = useState("");
  const [isBudgetBad, setBudgetBad] = useState(false);
  const sent = useRef("");
  useEffect(() => editor.setState({ text }), [text]);
  useEffect(
    () => setText((typed) => (typed.startsWith(sent.current) ? typed.slice(sent.current.length) : typed)),
    [accepted],
  );

  const canSend = !frame.busy && !frame.blocker && text.trim() !== "";
  function send(): void {
    const timeBudgetMs = parseDuration(budget);
    const isBad = budget.trim() !== "" && !timeBudgetMs;
    setBudgetBad(isBad);
    if (!canSend || isBad) return;
    sent.current = text;
    post({ type: "send", text, timeBudgetMs });
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (!isSubmit(event)) return;
    event.preventDefault();
    send();
  }

  return (
    <div class="composer">
      <textarea
        aria-label="Message"
        placeholder="Describe a task"
        rows={2}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {isBudgetBad && (
        <span class="error hint" role="alert">
          Give the time budget a unit, as in 90s, 10m or 1h30m.
        </span>
      )}
      <div class="composer-bar">
        <button
          class="quiet model"
          title={`Model: ${frame.model}\nApproval mode: ${frame.approval}`}
          onClick={act("openSettings")}
        >
          <span class="clip">
            {frame.blocker?.kind === "no_model" ? "no model" : `${frame.approval} · ${frame.model}`}
          </span>
        </button>
        <label class="budget" title="Time budget: tell the model how long it has, such as 10m">
          <Icon name="clockface" tone="muted" />
          <input
            aria-label="Time budget"
            aria-invalid={isBudgetBad}
            placeholder="no limit"
            value={budget}
            onInput={(event) => setBudget(event.currentTarget.value)}
            onKeyDown={onKeyDown}
          />
        </label>
        {frame.busy ? (
          <button onClick={() => post({ type: "stop" })}>
            <Icon name="debug-stop" />
            Stop
          </button>
        ) : (
          <button class="primary" aria-label="Send" title="Send (Enter)" disabled={!canSend} onClick={send}>
            <Icon name="arrow-up" />
          </button>
        )}
      </div>
    </div>
  );
}
