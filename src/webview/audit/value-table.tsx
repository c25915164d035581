import { Fragment, type VNode } from "preact";
import { useState } from "preact/hooks";
import { withoutPolicy } from "../../audit/block";
import { ChangedText } from "../parts/changed-text";
import { Icon } from "../parts/icon";
import type { Sources } from "../parts/panel-protocol";
import { SourceList } from "../parts/sources";
import type { AuditDetail } from "./protocol";

type Value = NonNullable<AuditDetail["result"]>["values"][number];

interface Props {
  turn: number;
  values: Value[];
  driftOnly: boolean;
  sources?: Sources;
  onSelect: (turn: number) => void;
}

export function ValueTable({ turn, values, driftOnly, sources, onSelect }: Props): VNode {
  const [open, setOpen] = useState(values.findIndex(({ verdict }) => verdict !== "match"));
  return (
    <table>
      <thead>
        <tr>
          {["Field", "Status bar computed", "Recount", "Sent", "Verdict"].map((title) => (
            <th scope="col">{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {values.map((value, index) => {
          const { key, recounted, sent, verdict } = value;
          const computed = withoutPolicy(value.computed);
          if (driftOnly && verdict === "match") return null;
          return (
            <Fragment key={index}>
              <tr class={verdict}>
                <th scope="row">
                  <button
                    class="link mono"
                    aria-expanded={open === index}
                    onClick={() => setOpen(open === index ? -1 : index)}
                  >
                    {key || "(no key)"}
                  </button>
                </th>
                <td data-title="Computed">
                  <pre>
                    {computed ? (
                      <ChangedText text={computed} other={recounted} tone="removed" />
                    ) : (
                      <i>no line</i>
                    )}
                  </pre>
                </td>
                <td data-title="Recount">
                  <pre>{recounted ? <ChangedText text={recounted} other={computed} /> : <i>no line</i>}</pre>
                </td>
                <td data-title="Sent">
                  {sent === value.computed ? (
                    <span class="muted">{sent ? "as computed" : "nothing"}</span>
                  ) : (
                    <pre>{sent}</pre>
                  )}
                </td>
                <td class="verdict">
                  <Verdict {...value} />
                </td>
              </tr>
              {open === index && (
                <tr class="behind">
                  <td colSpan={5}>
                    <SourceList turn={turn} value={index} sources={sources} onSelect={onSelect} />
                  </td>
                </tr>
              )}
            </Fragment>
          );
        })}
      </tbody>
    </table>
  );
}

function Verdict({ verdict, basis }: Pick<Value, "verdict" | "basis">): VNode {
  if (verdict !== "match") {
    return (
      <strong class="warning">
        <Icon name="warning" /> {basis === "not understood" ? basis : verdict}
      </strong>
    );
  }
  return (
    <span>
      {basis === "observed" ? <Icon name="eye" tone="muted" /> : <Icon name="check" tone="success" />}{" "}
      {basis === "observed" ? basis : "match"}
    </span>
  );
}
