import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { t } from "../../../text/l10n";
import { parseDuration } from "../../../text/time";
import { Icon, IconButton } from "../../parts/icon";
import { post, useMessage } from "../host";
import { isComposing, isSubmit } from "../keys";
import type { ChatFrame } from "../protocol";
import { ComposerBar } from "./bar";
import { useBox } from "./box";
import { Chips } from "./chips";
import "./composer.css";
import { attachImage, filesIn } from "./images";
import { useMentions } from "./mentions";
import { useMenu } from "./menu";
import type { FromComposer } from "./protocol";
import { useSlash } from "./slash-menu";
import { WaitingList } from "./waiting";

const HINT_ID = "slash-hint";

/** What was typed stays in the box until it comes back as `accepted`. */
export function Composer({ frame }: { frame: ChatFrame }): VNode {
  const box = useBox();
  const { text, state } = box;
  const { chips = [], waiting = [], isEditing, plansFirst = false, problem, maxImageBytes = 0 } = state ?? {};
  const [budget, setBudget] = useState("");
  const [isBudgetBad, setBudgetBad] = useState(false);
  const slash = useSlash(text, box.setText);
  const mentions = useMentions(text, box.caret, box.setText);
  const hasChat = !frame.blocker || frame.blocker.kind === "no_model";
  const menu = useMenu(text, slash.completion ?? (hasChat ? mentions : undefined));

  const pasting = useRef<Promise<unknown>>(Promise.resolve());
  // A key pressed twice must not send twice.
  const isSending = useRef(false);
  useMessage("sendEnded", () => (isSending.current = false));
  useMessage("budgetTaken", () => changeBudget(""));

  const hasContent = text.trim() !== "" || chips.length > 0;
  const canSend = !!slash.editorCommand || (!!state && !frame.blocker && hasContent);
  function send(due: "turn" | "end"): void {
    const command = slash.editorCommand;
    if (command && !command.given) {
      box.setText("");
      return post({ type: "runCommand", name: command.name });
    }
    // The field is hidden during a task.
    const timeBudgetMs = frame.busy ? undefined : parseDuration(budget);
    const isBad = budget.trim() !== "" && !timeBudgetMs && !frame.busy;
    setBudgetBad(isBad);
    if (!canSend || isBad || isSending.current) return;
    // Send turns into Stop, which must not be left with the focus.
    box.focus();
    isSending.current = true;
    void pasting.current.then(() => post({ type: "send", text, due, timeBudgetMs, command }));
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Escape" && isEditing && !isComposing(event)) post({ type: "cancelEdit" });
    if (!isSubmit(event)) return;
    event.preventDefault();
    // The editor has bindings of its own for Alt+Enter.
    event.stopPropagation();
    send(event.altKey ? "end" : "turn");
  }
  function onPaste(event: ClipboardEvent): void {
    const files = filesIn(event);
    if (files.length > 0) event.preventDefault();
    for (const file of files) pasting.current = pasting.current.then(() => attachImage(file, maxImageBytes));
  }
  function changeBudget(typed: string): void {
    setBudget(typed);
    setBudgetBad(false);
  }
  /** For a button that its own click removes. */
  function postAndFocus(message: FromComposer): void {
    post(message);
    box.focus();
  }

  return (
    <div class="compose">
      <WaitingList waiting={waiting} onLeave={box.focus} />
      <div class="composer">
        {menu.view}
        <div role="status">
          {isEditing && (
            <div class="composer-note">
              <span>{t("Sending rewinds the chat to the message that you are editing.")}</span>
              <button class="link" onClick={() => postAndFocus({ type: "cancelEdit" })}>
                {t("Cancel")}
              </button>
            </div>
          )}
        </div>
        <div id={HINT_ID} class="slash-hint" aria-live="polite">
          {slash.usage}
        </div>
        <Chips chips={chips} onRemove={(id) => postAndFocus({ type: "detach", id })} />
        <textarea
          {...menu.boxAttributes}
          aria-label={t("Message")}
          aria-describedby={slash.usage && HINT_ID}
          placeholder={
            frame.busy
              ? t("Enter steers this task, Alt+Enter queues")
              : plansFirst
                ? t("Describe a task. Tally plans it before changing anything")
                : t("Describe a task. @ attaches, / runs a skill")
          }
          rows={2}
          ref={box.ref}
          onInput={box.read}
          onKeyUp={box.read}
          onClick={box.read}
          onPaste={onPaste}
          onKeyDown={(event) => menu.handleKey(event) || onKeyDown(event)}
        />
        {problem && (
          <div class="composer-problem">
            <Icon name="warning" tone="warning" />
            <span role="alert">{problem}</span>
            <IconButton
              icon="close"
              label={t("Hide the warning")}
              onClick={() => postAndFocus({ type: "dismissProblem" })}
            />
          </div>
        )}
        {isBudgetBad && (
          <span class="error hint" role="alert">
            {t("Give the time budget a unit, as in 90s, 10m or 1h30m.")}
          </span>
        )}
        <ComposerBar
          {...{ frame, plansFirst, canSend, send, onKeyDown }}
          budget={{ text: budget, isBad: isBudgetBad, set: changeBudget }}
        />
      </div>
    </div>
  );
}
