import type { ComponentChildren, VNode } from "preact";
import { t } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import type { CallRow } from "../call-row";
import "./approval.css";

export interface Asker {
  /** The call that asks, or that started the subagent which does. */
  row: CallRow;
  onFocusIn: () => void;
}

interface Props extends Asker {
  label: string;
  class?: string;
  children: ComponentChildren;
}

/** It stands below the rows and does not scroll with them, so its buttons are never in view without what they answer. */
export function AskFrame({ row, onFocusIn, label, class: className = "", children }: Props): VNode {
  const name = row.ask?.subagent === undefined ? undefined : visible(row.subagent?.name ?? "");
  return (
    <div class={`approval ${className}`} role="group" aria-label={label} onFocusIn={onFocusIn}>
      {name !== undefined && (
        // Several subagents may have one name, so its task says which.
        <span class="asker clip muted" role="alert" title={visible(row.subject)}>
          {t("From the subagent {0}: {1}", name, visible(row.subject))}
        </span>
      )}
      {children}
    </div>
  );
}
