import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "../parts/icon";
import { Markdown } from "../parts/markdown";
import { request } from "./post";
import type { ReplyView, TurnDetail, Variant } from "./protocol";

export interface Attempt {
  id: number;
  turn: number;
  variant: Variant;
  /** Missing while the model is answering. */
  reply?: ReplyView;
}

interface Props {
  detail: TurnDetail;
  attempts: Attempt[];
  onAsk: (variant: Variant, block: string) => void;
  onRemove: (id: number) => void;
  onEdit: () => void;
}

export function AskAgain({
  detail: { turn, block = "", reply },
  attempts,
  onAsk,
  onRemove,
  onEdit,
}: Props): VNode {
  const [edits, setEdits] = useState<Record<number, string | undefined>>({});
  const edited = edits[turn];
  function setEdited(text: string | undefined): void {
    onEdit();
    setEdits({ ...edits, [turn]: text });
  }
  return (
    <section aria-label="Ask again">
      <div class="heading">
        <h3>Ask again</h3>
        <span class="muted">Sends one request to your model. No tool runs, and the chat is unchanged.</span>
      </div>
      <div class="buttons">
        <button onClick={() => onAsk("As it was", block)}>As it was</button>
        <button
          aria-expanded={edited !== undefined}
          onClick={() => setEdited(edited === undefined ? block : undefined)}
        >
          Edit the block…
        </button>
        <button disabled={!block} onClick={() => onAsk("Left out", "")}>
          Without the block
        </button>
      </div>
      {edited !== undefined && (
        <>
          <textarea
            class="mono"
            aria-label="Edited block"
            value={edited}
            onInput={(event) => setEdited(event.currentTarget.value)}
          />
          <div class="buttons">
            <button class="primary" onClick={() => onAsk("Edited", edited)}>
              Ask with this block
            </button>
          </div>
        </>
      )}
      <div class="replies" aria-live="polite">
        <Reply title="Original" reply={reply} />
        {attempts.map(({ id, variant, reply: again }) => (
          <Reply
            key={id}
            title={variant}
            reply={again}
            onRemove={() => {
              request({ type: "cancelAsking", id });
              onRemove(id);
            }}
          />
        ))}
      </div>
    </section>
  );
}

function Reply({
  title,
  reply,
  onRemove,
}: {
  title: string;
  reply?: ReplyView;
  onRemove?: () => void;
}): VNode {
  return (
    <article aria-label={title}>
      <div class="heading">
        <strong>{title}</strong>
        {!reply && <Icon name="loading" label="Waiting for the model" />}
        {onRemove && (
          <button class="quiet" aria-label={reply ? "Remove" : "Cancel"} onClick={onRemove}>
            <Icon name="close" />
          </button>
        )}
      </div>
      {reply?.text && <Markdown text={reply.text} />}
      {reply?.calls.map(({ tool, input }) => (
        <pre>
          <strong>{tool}</strong> {input}
        </pre>
      ))}
      <span class="muted">{reply?.note}</span>
    </article>
  );
}
