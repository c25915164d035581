import type { VNode } from "preact";
import { visible } from "../../text/visible";

export function Diff({ diff }: { diff: string }): VNode {
  const kinds: Record<string, string> = { "+": "added", "-": "removed", "@": "muted", "\\": "muted" };
  return (
    <pre class="output diff" tabIndex={0}>
      {visible(diff)
        .split("\n")
        .map((line) => (
          <div class={kinds[line.charAt(0)]}>{line}</div>
        ))}
    </pre>
  );
}
