import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { t } from "../../text/l10n";
import type { Sources } from "./panel-protocol";
import { post } from "./use-panel";

interface Props {
  turn: number;
  value: number;
  /** The last answer from the extension, which may be for another value. */
  sources?: Sources;
  onSelect: (turn: number) => void;
}

/** The calls that a value counted, or the observation that it reports. */
export function SourceList({ turn, value, sources, onSelect }: Props): VNode | null {
  useEffect(() => post({ type: "sources", turn, value }), [turn, value]);
  if (sources?.turn !== turn || sources.value !== value) return null;
  const { groups, items, total } = sources;
  return (
    <div class="sources" role="group" aria-label={t("Where it came from")}>
      {groups.length > 1 && (
        <div class="buttons">
          {groups.map(([group, count]) => (
            <button
              class="chip"
              aria-pressed={group === sources.group}
              onClick={() =>
                post({ type: "sources", turn, value, group: group === sources.group ? undefined : group })
              }
            >
              {group} {count}
            </button>
          ))}
        </div>
      )}
      {total === 0 && <span class="muted">{t("Nothing in the transcript comes before this value.")}</span>}
      {total > items.length && <span class="muted">{t("The newest {0} of {1}.", items.length, total)}</span>}
      <ul>
        {items.map(({ seq, line, turn: at, title, detail }) => (
          <li key={seq}>
            <button class="link" onClick={() => onSelect(at)}>
              {t("turn {0}", at)}
            </button>
            <details open={items.length === 1}>
              <summary>
                <span class="clip mono">{title}</span>
              </summary>
              {detail && <pre>{detail}</pre>}
            </details>
            <button
              class="link"
              title={t("Open this line of the transcript")}
              onClick={() => post({ type: "openEvent", seq })}
            >
              {t("line {0}", line)}
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
