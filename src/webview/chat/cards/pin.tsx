import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { Icon } from "../../parts/icon";
import { post } from "../post";

export function PinButton({ seq, pinned = false }: { seq: number; pinned?: boolean }): VNode {
  return (
    <button
      class="quiet"
      aria-label={pinned ? t("Unpin") : t("Pin")}
      title={pinned ? t("Unpin") : t("Pin: keep it in every request, word for word")}
      onClick={() => post({ type: "pin", target: seq, pinned: !pinned })}
    >
      <Icon name={pinned ? "pinned" : "pin"} />
    </button>
  );
}
