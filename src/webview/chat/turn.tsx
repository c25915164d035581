import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Banner } from "../parts/banner";
import { Icon } from "../parts/icon";
import { Markdown } from "../parts/markdown";
import { post } from "./post";
import type { Draft } from "./protocol";
import type { TurnRow } from "./rows";

/** `draft` is set for the turn that is streaming. */
export function Turn({ row, draft }: { row: TurnRow; draft?: Draft }): VNode {
  const { turn, hasBlock, withheld, state, retry } = row;
  const { text, thinking } = draft ?? row;
  return (
    <div class="turn">
      <div class="turn-head">
        <button
          class="quiet"
          title={hasBlock ? "Show the status block that this turn was sent" : "Show this turn's request"}
          onClick={() => post({ type: "inspect", turn })}
        >
          Turn {turn}
          {hasBlock && " · status"}
        </button>
        {draft && !text && !retry && <Icon name="loading" label="Waiting for the model" tone="muted" />}
        {state === "unanswered" && <span class="muted">no reply</span>}
      </div>
      {withheld.length > 0 && (
        <Banner tone="warning">
          <span>Failed its recount and was sent as “unknown”: {withheld.join(", ")}.</span>
          <button class="link" onClick={() => post({ type: "audit", turn })}>
            Open the audit
          </button>
        </Banner>
      )}
      {thinking && (
        <details class="thinking">
          <summary class="muted">
            <Icon name="lightbulb" />
            <span class="clip">{thinking}</span>
          </summary>
          <Markdown text={thinking} />
        </details>
      )}
      {text && <Markdown text={text} />}
      {retry && draft && !text && !thinking && <Retry {...retry} />}
    </div>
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
        <span aria-hidden="true">{seconds > 0 ? `Retrying in ${seconds}s.` : "Retrying…"}</span>
        <button onClick={() => post({ type: "stop" })}>Cancel</button>
      </span>
    </Banner>
  );
}
