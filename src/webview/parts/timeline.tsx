import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../../text/l10n";
import { Icon } from "./icon";
import type { TurnBrief } from "./panel-protocol";

const ROW_PX = 24;
const SPARE_ROWS = 10;
const PAGE = 20;

interface Props {
  briefs: TurnBrief[];
  drifted: number[];
  turn?: number;
  onSelect: (turn: number) => void;
}

/** Only the rows in view are drawn. */
export function Timeline({ briefs, drifted, turn, onSelect }: Props): VNode {
  const list = useRef<HTMLDivElement>(null);
  const [scrollTop, setScrollTop] = useState(0);
  const index = briefs.findIndex((brief) => brief.turn === turn);
  useLayoutEffect(() => {
    const element = list.current;
    if (!element || index === -1) return;
    const top = index * ROW_PX;
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + ROW_PX - element.clientHeight));
    setScrollTop(element.scrollTop);
  }, [index]);

  function onKeyDown(event: KeyboardEvent): void {
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: PAGE,
      PageUp: -PAGE,
      Home: -Infinity,
      End: Infinity,
    };
    const step = steps[event.key];
    const next = step && briefs[Math.max(0, Math.min(briefs.length - 1, index + step))];
    if (!next) return;
    event.preventDefault();
    onSelect(next.turn);
  }

  const first = Math.max(0, Math.floor(Math.min(scrollTop / ROW_PX, briefs.length)) - SPARE_ROWS);
  const shown = briefs.slice(first, first + Math.ceil(screen.height / ROW_PX) + 2 * SPARE_ROWS);
  return (
    <div
      class="timeline"
      role="listbox"
      aria-label={t("Turns")}
      aria-activedescendant={index === -1 ? undefined : `turn-${turn}`}
      tabIndex={0}
      ref={list}
      onKeyDown={onKeyDown}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
    >
      <div style={{ height: `${briefs.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
        {shown.map((brief, offset) => (
          <div
            key={brief.turn}
            id={`turn-${brief.turn}`}
            role="option"
            aria-selected={brief.turn === turn}
            aria-posinset={first + offset + 1}
            aria-setsize={briefs.length}
            title={brief.label}
            onClick={() => onSelect(brief.turn)}
          >
            <span class="number">{brief.turn}</span> {brief.isFirst && <Icon name="comment" />}
            <span class="clip">{brief.label}</span>
            {drifted.includes(brief.turn) && <Icon name="warning" label={t("Drift")} tone="warning" />}
          </div>
        ))}
      </div>
    </div>
  );
}
