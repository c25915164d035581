import { Fragment, type VNode } from "preact";
import { useState } from "preact/hooks";
import { withoutAdvice } from "../../block/parse";
import { t } from "../../text/l10n";
import { readable } from "../../text/quote";
import { ChangedText } from "../parts/changed-text";
import { Icon } from "../parts/icon";
import type { Sources } from "../parts/panel-protocol";
import { SourceList } from "../parts/sources";
import type { AuditDetail } from "./protocol";
import { BASES, VERDICTS } from "./words";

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
          {[t("Field"), t("Status bar computed"), t("Recount"), t("Sent"), t("Verdict")].map((title) => (
            <th scope="col">{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {values.map((value, index) => {
          const { key, sent, verdict } = value;
          const [computed, recounted] = forComparing(withoutAdvice(value.computed), value.recounted);
          const isOld = value.basis === "checked when sent";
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
                    {readable(key) || t("(no key)")}
                  </button>
                </th>
                <td data-title={t("Computed")}>
                  <pre>
                    {computed ? (
                      <ChangedText text={computed} other={isOld ? computed : recounted} tone="removed" />
                    ) : (
                      <i>{t("no line")}</i>
                    )}
                  </pre>
                </td>
                <td data-title={t("Recount")}>
                  <pre>
                    {recounted ? (
                      <ChangedText text={recounted} other={computed} />
                    ) : (
                      <i>{isOld ? t("not recounted") : t("no line")}</i>
                    )}
                  </pre>
                </td>
                <td data-title={t("Sent")}>
                  {sent === value.computed ? (
                    <span class="muted">{sent ? t("as computed") : t("nothing")}</span>
                  ) : (
                    <pre>{readable(sent)}</pre>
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

/** Without their escapes, unless that would hide how they differ. */
function forComparing(a: string, b: string): [string, string] {
  return a !== b && readable(a) === readable(b) ? [a, b] : [readable(a), readable(b)];
}

function Verdict({ verdict, basis }: Pick<Value, "verdict" | "basis">): VNode {
  if (verdict !== "match") {
    return (
      <strong class="warning">
        <Icon name="warning" /> {basis === "not understood" ? BASES[basis] : VERDICTS[verdict]}
      </strong>
    );
  }
  return (
    <span>
      {basis !== "recounted" ? <Icon name="eye" tone="muted" /> : <Icon name="check" tone="success" />}{" "}
      {basis !== "recounted" ? BASES[basis] : VERDICTS[verdict]}
    </span>
  );
}
