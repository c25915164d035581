import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import { restoreTags } from "../../../text/tags";
import type { Access } from "../../../transcript/access";
import { post } from "../host";
import { isSubmit } from "../keys";
import { type Asker, AskFrame } from "./ask-frame";
import "./question.css";
import { useNote } from "./use-note";

interface Props {
  askSeq: number;
  access: Extract<Access, { effect: "question" }>;
  asker: Asker;
}

export function Question({ askSeq, access: { question, options }, asker }: Props): VNode {
  const typed = useNote();
  const [hasTyped, setHasTyped] = useState(false);
  function choose(answer?: string): void {
    typed.passOn();
    post({ type: "answer", askSeq, allowed: answer !== undefined, answer });
  }
  function sendTyped(): void {
    const answer = typed.take();
    if (answer) post({ type: "answer", askSeq, allowed: true, answer });
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (!isSubmit(event)) return;
    event.preventDefault();
    sendTyped();
  }
  return (
    <AskFrame {...asker} class="question" label={t("Tally has a question.")}>
      <div class="ask-body" tabIndex={0}>
        <div role="alert">
          <strong>{t("Question")}</strong>
          <div class="question-text">{visible(restoreTags(question))}</div>
        </div>
        {options.length > 0 && (
          <div class="choices" onKeyDown={moveAmongChoices}>
            {options.map((option) => (
              <button onClick={() => choose(option)}>{visible(restoreTags(option))}</button>
            ))}
          </div>
        )}
      </div>
      <textarea
        rows={1}
        aria-label={t("Your answer")}
        placeholder={options.length > 0 ? t("Or type an answer") : t("Your answer")}
        onInput={(event) => {
          typed.field.onInput(event);
          setHasTyped(event.currentTarget.value.trim() !== "");
        }}
        onKeyDown={onKeyDown}
      />
      <div class="buttons">
        <button class="primary" disabled={!hasTyped} onClick={sendTyped}>
          {t("Answer")}
        </button>
        <button title={t("The model decides, and says what it assumed")} onClick={() => choose()}>
          {t("Let Tally Decide")}
        </button>
      </div>
    </AskFrame>
  );
}

function moveAmongChoices(event: KeyboardEvent): void {
  const { previousElementSibling: above, nextElementSibling: below } = event.target as Element;
  if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
  event.preventDefault();
  ((event.key === "ArrowUp" ? above : below) as HTMLElement | null)?.focus();
}
