import type { ComponentChildren, VNode } from "preact";
import { Icon } from "./icon";

interface Props {
  tone: "info" | "warning" | "error";
  icon?: string;
  children: ComponentChildren;
}

export function Banner({ tone, icon = tone, children }: Props): VNode {
  return (
    <div class={`banner banner-${tone}`} role={tone === "info" ? "status" : "alert"}>
      <Icon name={icon} tone={tone} />
      <div class="banner-body">{children}</div>
    </div>
  );
}
