import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { visible } from "../../../text/quote";
import { diffLines } from "../diff-lines";

export function Diff({ diff }: { diff: string }): VNode {
  return useMemo(() => {
    const lines = diffLines(visible(diff));
    return (
      <pre class="output diff" tabIndex={0} style={{ "--digits": String(lines.at(-1)?.line).length }}>
        {lines.map(({ kind, text, line }) => (
          <div class={kind} data-line={kind === "added" || kind === "same" ? line : undefined}>
            {kind !== "hunk" && text}
          </div>
        ))}
      </pre>
    );
  }, [diff]);
}
