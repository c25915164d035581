import type { VNode } from "preact";

/** With a label it is read out; without one it is decoration. */
export function Icon({ name, label, tone = "" }: { name: string; label?: string; tone?: string }): VNode {
  const classes = `codicon codicon-${name} ${name === "loading" ? "codicon-modifier-spin" : ""} ${tone}`;
  return label ? (
    <i class={classes} role="img" aria-label={label} title={label} />
  ) : (
    <i class={classes} aria-hidden="true" />
  );
}
