import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { Icon } from "../../parts/icon";
import { act, useLatest } from "../host";
import type { ToModelBar } from "../protocol";
import "./model-bar.css";

/** The model and the approval mode, each a button that changes it. */
export function ModelBar(): VNode {
  const latest = useLatest("modelBar");
  return (
    <span class="model-bar">
      {latest?.approval && (
        <button
          class="quiet approval-mode"
          aria-haspopup="listbox"
          aria-label={t("Approval mode: {0}", latest.approval)}
          title={t("Approval mode: {0}", latest.approval)}
          onClick={act("pickApprovalMode")}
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
    ? t("Model: {0} on {1}, with {2} effort", choice.model, choice.server, choice.effort)
    : choice && t("Model: {0} on {1}", choice.model, choice.server);
  // A gateway puts the maker before the model's name, and a local server may put a whole path there.
  const shown = choice?.model.split(/[/\\]/).findLast(Boolean) ?? t("Choose a model");
  return (
    <button
      class="quiet model-name"
      aria-haspopup="listbox"
      aria-label={name}
      title={name}
      onClick={act("pickModel")}
    >
      <span class="clip">{choice?.effort ? `${shown} · ${choice.effort}` : shown}</span>
      <Icon name="chevron-down" />
    </button>
  );
}
