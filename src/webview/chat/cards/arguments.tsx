import type { VNode } from "preact";
import { visible } from "../../../text/quote";

/** The input of any tool. Names have a column of their own, so a line of one value cannot pass for another argument. */
export function Arguments({ input }: { input: object }): VNode {
  return (
    <dl class="arguments mono">
      {Object.entries(input).map(([name, value]: [string, unknown]) => (
        <>
          <dt class="muted">{Array.isArray(input) ? `${Number(name) + 1}.` : visible(name)}</dt>
          {typeof value === "object" && value && Object.keys(value).length > 0 ? (
            <dd class="nested">
              <Arguments input={value} />
            </dd>
          ) : typeof value === "string" && value ? (
            <dd>{visible(value)}</dd>
          ) : (
            <dd class="literal">{JSON.stringify(value)}</dd>
          )}
        </>
      ))}
    </dl>
  );
}
