import type { ComponentChildren, VNode } from "preact";
import { Icon } from "./icon";

interface Props {
  tone: "info" | "warning" | "error";
  icon?: string;
  /** For one that is drawn again whenever it scrolls into view, and must not be read out each time. */
  isSilent?: boolean;
  children: ComponentChildren;
}

export function Banner({ tone, icon = tone, isSilent, children }: Props): VNode {
  return (
    <div class={`banner banner-${tone}`} role={isSilent ? undefined : tone === "info" ? "status" : "alert"}>
      <Icon name={icon} tone={tone} />
      <div class="banner-body">{children}</div>
    </div>
  );
}
