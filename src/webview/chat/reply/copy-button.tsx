import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../../../text/l10n";
import { IconButton } from "../../parts/icon";
import { post } from "../host";

const CONFIRM_MS = 1500;

export function CopyButton({ label, text }: { label: string; text: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  function copy(): void {
    post({ type: "copyText", text });
    setCopied(true);
    setTimeout(() => setCopied(false), CONFIRM_MS);
  }
  return (
    <IconButton
      icon={isCopied ? "check" : "copy"}
      class="quiet copy"
      label={isCopied ? t("Copied") : label}
      title={label}
      onClick={copy}
    />
  );
}
