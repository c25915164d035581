import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { IconButton } from "../../parts/icon";
import { post } from "../host";

export function PinButton({ seq, pinned = false }: { seq: number; pinned?: boolean }): VNode {
  return (
    <IconButton
      icon={pinned ? "pinned" : "pin"}
      label={pinned ? t("Unpin") : t("Pin")}
      title={pinned ? t("Unpin") : t("Pin: keep it in every request, word for word")}
      onClick={() => post({ type: "pin", target: seq, pinned: !pinned })}
    />
  );
}
