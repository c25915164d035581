import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { Icon, IconButton } from "../../parts/icon";
import { post } from "../host";
import type { FromComposer, Waiting } from "./protocol";

const STATES: Record<Waiting["due"], { icon: string; words: string }> = {
  turn: { icon: "arrow-right", words: t("Goes at the next turn") },
  end: { icon: "list-ordered", words: t("Goes after this task") },
  held: { icon: "debug-pause", words: t("Not sent") },
};

/** `onLeave` takes the focus, as each button goes away with its own click. */
export function WaitingList({ waiting, onLeave }: { waiting: Waiting[]; onLeave: () => void }): VNode {
  function button(label: string, icon: string, message: FromComposer): VNode {
    const onClick = (): void => {
      post(message);
      onLeave();
    };
    return <IconButton icon={icon} label={label} onClick={onClick} />;
  }
  const items = waiting.map(({ id, due, preview, attachments }) => (
    <li key={id}>
      <div class="waiting-head">
        <Icon name={STATES[due].icon} />
        <span class="clip">{STATES[due].words}</span>
        {due === "turn"
          ? button(t("Wait until this task is done"), "list-ordered", { type: "reschedule", id, due: "end" })
          : button(t("Deliver it now"), "arrow-up", { type: "reschedule", id, due: "turn" })}
        {button(t("Put it back in the box"), "edit", { type: "takeBack", id })}
        {button(t("Discard it"), "trash", { type: "discard", id })}
      </div>
      <div class="waiting-text" title={preview}>
        <span class="clip">{preview}</span>
        {attachments > 0 && (
          <span class="waiting-count">
            <Icon name="attach" label={t("Attachments")} />
            {attachments}
          </span>
        )}
      </div>
    </li>
  ));
  return (
    <div aria-live="polite">
      {items.length > 0 && (
        <ul class="waiting" aria-label={t("Waiting")}>
          {items}
        </ul>
      )}
    </div>
  );
}
