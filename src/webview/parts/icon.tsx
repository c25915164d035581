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

interface ButtonProps {
  icon: string;
  label: string;
  /** The tooltip, where it differs from the label. */
  title?: string;
  class?: string;
  disabled?: boolean;
  onClick: (event: MouseEvent) => void;
}

export function IconButton({ icon, label, ...rest }: ButtonProps): VNode {
  return (
    <button class="quiet" aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}
