import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { t } from "../../../text/l10n";
import { Banner } from "../../parts/banner";
import { Icon } from "../../parts/icon";
import { post } from "../host";
import type { Draft } from "../protocol";
import { CopyButton } from "../reply/copy-button";
import { ReplyText } from "../reply/reply-text";
import type { TurnRow } from "../turn-row";
import { Fold } from "./fold";
import "./turn.css";

const PREVIEW_LENGTH = 300;

/** `draft` is set for the turn that is streaming. */
export function Turn({ row, draft }: { row: TurnRow; draft?: Draft }): VNode {
  const { turn, hasBlock, withheld, state, retry } = row;
  const { text, thinking } = draft ?? row;
  const isSilent = !text.trim() && !thinking;
  const label = hasBlock ? t("Turn {0} · status", turn) : t("Turn {0}", turn);
  const hint = hasBlock ? t("Show the status block that this turn was sent") : t("Show this turn's request");
  return (
    <div class={`turn ${isSilent && row.hasCalls && withheld.length === 0 ? "only-calls" : ""}`}>
      <div class="turn-margin">
        <button
          class="quiet turn-number"
          aria-label={label}
          title={`${label}\n${hint}`}
          onClick={() => post({ type: "inspect", turn })}
        >
          {turn}
        </button>
        {text.trim() && !draft && <CopyButton label={t("Copy reply")} text={text} />}
      </div>
      {withheld.length > 0 && (
        <Banner tone="warning" isSilent>
          <span>{t("Failed its recount and was sent as “unknown”: {0}.", withheld.join(", "))}</span>
          <button class="link" onClick={() => post({ type: "audit", turn })}>
            {t("Open the audit")}
          </button>
        </Banner>
      )}
      {thinking && <Thinking row={row} draft={draft} />}
      {text && <ReplyText text={text} isStreaming={!!draft} />}
      {draft && !text && !retry && <Icon name="loading" label={t("Waiting for the model")} tone="muted" />}
      {!draft && (state === "unanswered" || (isSilent && !row.hasCalls)) && (
        <span class="muted">{t("no reply")}</span>
      )}
      {retry && draft && !text && !thinking && <Retry {...retry} />}
    </div>
  );
}

function Thinking({ row, draft }: { row: TurnRow; draft?: Draft }): VNode {
  // What has streamed in stays until the extension has sent the same text for the finished turn.
  const streamed = useRef<string | undefined>(undefined);
  if (draft) streamed.current = draft.thinking;
  const known = streamed.current ?? row.thinking;
  const summary = (
    <>
      <Icon name="chevron-right" />
      <span>{t("Thinking")}</span>
      <span class="clip preview" aria-hidden="true">
        {known.slice(0, PREVIEW_LENGTH)}
      </span>
    </>
  );
  return (
    <Fold row={row} class="thinking muted" summary={summary}>
      {(details) => <ReplyText text={details?.text ?? known} isStreaming={!!draft} />}
    </Fold>
  );
}

function Retry({ reason, until }: { reason: string; until: number }): VNode {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 500);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.ceil((until - Date.now()) / 1000);
  return (
    <Banner tone="warning" icon="history">
      <span>{reason}</span>
      <span class="buttons">
        <span aria-hidden="true">{seconds > 0 ? t("Retrying in {0}s.", seconds) : t("Retrying…")}</span>
        <button onClick={() => post({ type: "stop" })}>{t("Cancel")}</button>
      </span>
    </Banner>
  );
}
