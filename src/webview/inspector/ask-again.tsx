import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../../text/l10n";
import { Icon, IconButton } from "../parts/icon";
import { Markdown } from "../parts/markdown";
import { post } from "../parts/use-panel";
import type { ReplyView, TurnDetail, Variant } from "./protocol";

export interface Attempt {
  id: number;
  turn: number;
  variant: Variant;
  /** Missing while the model is answering. */
  reply?: ReplyView;
}

const VARIANTS: Record<Variant, string> = {
  "As it was": t("As it was"),
  "Left out": t("Left out"),
  Edited: t("Edited"),
};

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
    <section aria-label={t("Ask again")}>
      <div class="heading">
        <h3>{t("Ask again")}</h3>
        <span class="muted">
          {t("Sends one request to your model. No tool runs, and the chat is unchanged.")}
        </span>
      </div>
      <div class="buttons">
        <button onClick={() => onAsk("As it was", block)}>{VARIANTS["As it was"]}</button>
        <button
          aria-expanded={edited !== undefined}
          onClick={() => setEdited(edited === undefined ? block : undefined)}
        >
          {t("Edit the block…")}
        </button>
        <button disabled={!block} onClick={() => onAsk("Left out", "")}>
          {t("Without the block")}
        </button>
      </div>
      {edited !== undefined && (
        <>
          <textarea
            class="mono"
            aria-label={t("Edited block")}
            value={edited}
            onInput={(event) => setEdited(event.currentTarget.value)}
          />
          <div class="buttons">
            <button class="primary" onClick={() => onAsk("Edited", edited)}>
              {t("Ask with this block")}
            </button>
          </div>
        </>
      )}
      <div class="replies" aria-live="polite">
        <Reply title={t("Original")} reply={reply} />
        {attempts.map(({ id, variant, reply: again }) => (
          <Reply
            key={id}
            title={VARIANTS[variant]}
            reply={again}
            onRemove={() => {
              post({ type: "cancelAsking", id });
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
        {!reply && <Icon name="loading" label={t("Waiting for the model")} />}
        {onRemove && <IconButton icon="close" label={reply ? t("Remove") : t("Cancel")} onClick={onRemove} />}
      </div>
      {reply?.text && <Markdown text={reply.text} />}
      {reply?.calls.map(({ tool, input }) => (
        <pre>
          <strong>{tool}</strong>
          {`\n${input}`}
        </pre>
      ))}
      <span class="muted">{reply?.note}</span>
    </article>
  );
}
