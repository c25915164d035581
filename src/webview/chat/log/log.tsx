import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { t } from "../../../text/l10n";
import { Icon, IconButton } from "../../parts/icon";
import { AskCard } from "../cards/ask-card";
import { RowPlace } from "../cards/fold";
import { isBlank, labelOf, type RowProps, RowView } from "../cards/row-view";
import { TaskEnd } from "../cards/task-end";
import { isComposing, moveFor, ownsArrows } from "../keys";
import type { ChatFrame } from "../protocol";
import { RecordingLink } from "../recording";
import type { Row, RowDetails } from "../rows";
import { announcement } from "./announcement";
import "./log.css";
import { Notices } from "./notices";
import { Sketch } from "./sketch";
import type { LogState } from "./state";
import { positionInView, rowAt, useScroller } from "./use-scroller";
import { positionOf, useSelectedRows } from "./use-selected-rows";

/** Stands in for an end that could not be recorded. */
const UNRECORDED_END: Extract<Row, { kind: "end" }> = {
  kind: "end",
  reason: "interrupted",
  message: t("This task is not finished, and is not running in this window."),
  open: [],
};

/** A row has an index among all rows, and a position among those that are listed. */
function outline(rows: Row[]): {
  listed: Row[];
  indices: number[];
  asking: number;
  latest: number;
  isRewound: boolean;
} {
  const listed = rows.filter((row) => !isBlank(row));
  const latest = rows.findLastIndex(({ kind }) => !["note", "undo", "compaction", "rules"].includes(kind));
  return {
    listed,
    indices: [...rows.keys()].filter((index) => rows[index] && !isBlank(rows[index])),
    asking: listed.findLastIndex((row) => row.kind === "call" && row.ask),
    latest,
    isRewound: rows.slice(latest + 1).some((row) => row.kind === "undo" && row.event.type === "rewind"),
  };
}

/** One chat's rows, of which only those near the viewport are drawn. */
export function Log({ state, frame }: { state: LogState; frame: ChatFrame }): VNode {
  const { rows, draft, sent, ended } = state;
  const { busy } = frame;
  const { listed, indices, asking, latest, isRewound } = useMemo(() => outline(rows), [rows]);
  const [opened] = useState(() => new Map<number, RowDetails | undefined>());
  const [chosen, setChosen] = useState<number>();
  const current = chosen ?? listed.length - 1;
  // These hold what drawing them afresh would lose: the focus, a selection.
  const scroller = useScroller(listed.length, new Set([current, ...useSelectedRows()]));
  const log = scroller.ref;
  const asker = listed[asking];

  const wantsFocus = useRef(false);
  const hadFocus = document.activeElement?.closest(".log, .approval");
  useLayoutEffect(() => {
    // A button that has done its work, such as Approve, leaves the focus to its row.
    const isLost = hadFocus && document.activeElement === document.body && document.hasFocus();
    if (wantsFocus.current || isLost) rowAt(log.current, current)?.focus({ preventScroll: true });
    wantsFocus.current = false;
  });
  useLayoutEffect(() => {
    if (!hadFocus) setChosen(undefined);
    scroller.follow();
  }, [sent]);

  function goTo(position: number): void {
    wantsFocus.current = true;
    setChosen(position);
    scroller.reveal(position);
  }
  function goToEnd(): void {
    goTo(listed.length - 1);
    scroller.follow();
  }
  function onKeyDown(event: KeyboardEvent): void {
    const target = event.target as HTMLElement;
    const row = rowAt(log.current, current);
    if (isComposing(event) || event.defaultPrevented) return;
    if (event.key === "Escape")
      return (target === row ? document.querySelector<HTMLElement>(".composer textarea") : row)?.focus();
    if (event.key === "Enter" && target === row)
      return (row.querySelector("summary") ?? row.querySelector<HTMLElement>(".turn-number"))?.click();
    if (ownsArrows(target)) return;
    // After Page Up or the wheel, the arrows go on from what is in view.
    const next = moveFor(event, positionInView(log.current, current), listed);
    if (next === undefined) return;
    event.preventDefault();
    if (event.key === "End") goToEnd();
    else goTo(next);
  }

  const items = scroller.drawn.flatMap(({ position, gap }) => {
    const [row, index] = [listed[position], indices[position]];
    if (!row || index === undefined) return [];
    const item = (
      <Item
        key={position}
        {...{ row, index, position, opened, busy }}
        count={listed.length}
        isCurrent={position === current}
        draft={busy && row.kind === "turn" && row.state === "waiting" ? draft : undefined}
        isLatest={index === latest && !isRewound}
      />
    );
    return gap > 0 ? [<Gap key={`before ${position}`} height={gap} />, item] : [item];
  });
  const spoken = useMemo(
    () => announcement(rows, ended ?? -1, document.body.classList.contains("vscode-using-screen-reader")),
    [ended],
  );
  return (
    <>
      <div class="log-frame">
        {/* Rows come and go as it scrolls, and a reply grows by the token: none of that is to be read out. */}
        <div class="log" role="log" aria-label={t("Chat")} aria-live="off" ref={log}>
          <div class="log-content">
            <Sketch rows={listed} places={scroller.sketched} />
            {rows.length === 0 && !frame.blocker && <Welcome />}
            {listed.length > 0 && (
              <div
                role="feed"
                aria-label={t("Conversation")}
                onKeyDown={onKeyDown}
                onFocusIn={({ target }) => setChosen(positionOf(target as Node))}
              >
                {items}
              </div>
            )}
            <Gap height={scroller.gapAfter} />
            {!busy && latest !== -1 && rows[latest]?.kind !== "end" && (
              <TaskEnd row={UNRECORDED_END} canGoOn />
            )}
            {frame.activity && (
              <div class="activity muted" role="status">
                <Icon name="loading" /> {frame.activity}
              </div>
            )}
            {!frame.isRecording && <Notices frame={frame} />}
          </div>
        </div>
        {!scroller.follows && (
          <IconButton icon="arrow-down" class="jump" label={t("Go to the end")} onClick={goToEnd} />
        )}
        <div class="spoken" aria-live="polite">
          <span key={ended}>{spoken}</span>
        </div>
      </div>
      {busy && asker?.kind === "call" && asker.ask && (
        <AskCard
          key={asker.ask.seq}
          ask={asker.ask}
          asker={{ row: asker, onFocusIn: () => setChosen(asking) }}
        />
      )}
    </>
  );
}

interface ItemProps extends RowProps {
  index: number;
  position: number;
  count: number;
  isCurrent: boolean;
  opened: Map<number, RowDetails | undefined>;
}

function Item({ row, draft, isLatest, busy, index, position, count, isCurrent, opened }: ItemProps): VNode {
  const place = useMemo(() => ({ index, opened }), [index, opened]);
  const content = useMemo(
    () => (
      <RowPlace.Provider value={place}>
        <RowView {...{ row, draft, isLatest, busy }} />
      </RowPlace.Provider>
    ),
    [place, row, draft, isLatest, busy],
  );
  return (
    <article
      class="row"
      data-position={position}
      tabIndex={isCurrent ? 0 : -1}
      aria-label={labelOf(row)}
      aria-describedby={isCurrent && !draft ? `row-${position}` : undefined}
      aria-posinset={position + 1}
      aria-setsize={count}
    >
      {/* Described by itself, the article would only give its label again. */}
      <div id={`row-${position}`}>{content}</div>
    </article>
  );
}

function Gap({ height }: { height: number }): VNode {
  return <div class="gap" style={{ height: `${height}px` }} />;
}

function Welcome(): VNode {
  return (
    <div class="welcome muted">
      <Icon name="checklist" />
      <p>
        {t(
          "Describe a task. Tally keeps count of the calls, todos and checks, and tells the model where the work stands on every turn.",
        )}
      </p>
      <RecordingLink />
    </div>
  );
}
