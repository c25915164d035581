import type { VNode } from "preact";
import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { parseDuration } from "../../text/time";
import { editor, useMessages } from "../parts/host";
import { Icon } from "../parts/icon";
import "./composer.css";
import type { FromComposer, ToComposer } from "./composer-protocol";
import { act, isSubmit, post } from "./post";
import type { ChatFrame } from "./protocol";
import { useRewoundText } from "./rewind";
import { useSlashMenu } from "./slash-menu";

/** What was typed stays in the box until it comes back as `accepted`. */
export function Composer({ frame }: { frame: ChatFrame }): VNode {
  const [text, setText] = useState((editor.getState() as { text?: string } | undefined)?.text ?? "");
  const [budget, setBudget] = useState("");
  const [isBudgetBad, setBudgetBad] = useState(false);
  const box = useRef<HTMLTextAreaElement>(null);
  const menu = useSlashMenu(text, setText);
  useRewoundText(setText);
  useEffect(() => editor.setState({ text }), [text]);
  useMessages(
    useCallback((message: ToComposer) => {
      if (message.type === "accepted")
        setText((typed) => (typed.startsWith(message.text) ? typed.slice(message.text.length) : typed));
    }, []),
  );
  useEffect(() => {
    // The editor focuses the page as a whole, where typing would go nowhere.
    const onFocus = (): unknown =>
      document.hasFocus() && document.activeElement === document.body && box.current?.focus();
    onFocus();
    window.addEventListener("focus", onFocus);
    return () => window.removeEventListener("focus", onFocus);
  }, []);

  const canSend = !frame.busy && !frame.blocker && text.trim() !== "";
  function send(): void {
    const timeBudgetMs = parseDuration(budget);
    const isBad = budget.trim() !== "" && !timeBudgetMs;
    setBudgetBad(isBad);
    if (!canSend || isBad) return;
    // Send turns into Stop, which must not be left with the focus.
    box.current?.focus();
    editor.postMessage({ type: "send", text, timeBudgetMs } satisfies FromComposer);
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (!isSubmit(event)) return;
    event.preventDefault();
    send();
  }

  return (
    <div class="composer">
      {menu.view}
      <textarea
        {...menu.boxAttributes}
        aria-label="Message"
        placeholder="Describe a task, or type / for a skill"
        rows={2}
        ref={box}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => menu.handleKey(event) || onKeyDown(event)}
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
