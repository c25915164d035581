import type { VNode } from "preact";
import { visible } from "../../../text/visible";

/** The input of any tool, by name. */
export function Arguments({ input }: { input: Record<string, unknown> }): VNode | null {
  const entries = Object.entries(input);
  if (entries.length === 0) return null;
  return (
    <div class="output" tabIndex={0}>
      <dl class="arguments mono">
        {entries.map(([name, value]) => (
          <>
            <dt class="muted">{visible(name)}</dt>
            <dd>{visible(typeof value === "string" ? value : JSON.stringify(value, undefined, 2))}</dd>
          </>
        ))}
      </dl>
    </div>
  );
}
