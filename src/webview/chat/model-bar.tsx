import type { VNode } from "preact";
import { Icon } from "../parts/icon";
import "./model-bar.css";
import { ask, useLatest } from "./model-feed";
import type { ToModelBar } from "./model-protocol";

/** The model and the approval mode, each a button that changes it. */
export function ModelBar(): VNode {
  const latest = useLatest<ToModelBar>("modelBar");
  return (
    <span class="model-bar">
      {latest?.approval && (
        <button
          class="quiet approval-mode"
          aria-haspopup="listbox"
          aria-label={`Approval mode: ${latest.approval}`}
          title={`Approval mode: ${latest.approval}`}
          onClick={ask("pickApprovalMode")}
        >
          <Icon name="shield" />
          <span class="clip">{latest.approval}</span>
        </button>
      )}
      {latest && <ModelButton choice={latest.choice} />}
    </span>
  );
}

function ModelButton({ choice }: Pick<ToModelBar, "choice">): VNode {
  const name = choice?.effort
    ? `Model: ${choice.model} on ${choice.server}, with ${choice.effort} effort`
    : choice && `Model: ${choice.model} on ${choice.server}`;
  // A gateway puts the maker before the model's name, and a local server may put a whole path there.
  const shown = choice?.model.split(/[/\\]/).findLast(Boolean) ?? "Choose a model";
  return (
    <button
      class="quiet model-name"
      aria-haspopup="listbox"
      aria-label={name}
      title={name}
      onClick={ask("pickModel")}
    >
      <span class="clip">{choice?.effort ? `${shown} · ${choice.effort}` : shown}</span>
      <Icon name="chevron-down" />
    </button>
  );
}
