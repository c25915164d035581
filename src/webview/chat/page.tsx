import { render, type VNode } from "preact";
import { useLayoutEffect, useMemo, useReducer, useRef } from "preact/hooks";
import { useHostMessages } from "../parts/host";
import { Icon } from "../parts/icon";
import { ignoreSecondClicks } from "../parts/second-clicks";
import "./chat.css";
import { CallCard } from "./call-card";
import { Composer } from "./composer";
import { Notices } from "./notices";
import type { ChatFrame, Draft, ToChat } from "./protocol";
import { UndoNote } from "./rewind";
import type { Row } from "./rows";
import { TaskEnd } from "./task-end";
import { Turn } from "./turn";
import { UserMessage } from "./user-message";

interface State {
  rows: Row[];
  draft: Draft;
  frame?: ChatFrame;
  /** Goes up with each message of the user's. */
  sent: number;
  /** Goes up when the rows are those of another chat. */
  chatId: number;
  /** The rows before this one are drawn only when asked for. */
  firstDrawn: number;
}

const NO_DRAFT: Draft = { text: "", thinking: "" };
const NEAR_BOTTOM_PX = 40;
const ROWS_AT_ONCE = 200;
/** Stands in for an end that could not be recorded. */
const UNRECORDED_END: Extract<Row, { kind: "end" }> = {
  kind: "end",
  reason: "interrupted",
  message: "This task is not finished, and is not running in this window.",
  open: [],
};

const oneBatchBefore = (index: number): number => Math.max(index - ROWS_AT_ONCE, 0);

function reduce(state: State, message: ToChat | { type: "drawEarlier" }): State {
  switch (message.type) {
    case "reset": {
      const { rows, draft } = message;
      return { ...state, rows, draft, chatId: state.chatId + 1, firstDrawn: oneBatchBefore(rows.length) };
    }
    case "drawEarlier":
      return { ...state, firstDrawn: oneBatchBefore(state.firstDrawn) };
    case "rows": {
      const rows = [...state.rows];
      for (const [index, row] of message.rows) rows[index] = row;
      const isSent = rows.slice(state.rows.length).some(({ kind }) => kind === "user");
      // A turn that is new, retried or answered starts its streamed text afresh.
      return {
        ...state,
        rows,
        ...(isSent && { sent: state.sent + 1, firstDrawn: oneBatchBefore(rows.length) }),
        draft: message.rows.some(([, row]) => row.kind === "turn") ? NO_DRAFT : state.draft,
      };
    }
    case "delta":
      return {
        ...state,
        draft: { ...state.draft, [message.kind]: state.draft[message.kind] + message.text },
      };
    case "frame":
      return { ...state, frame: message.frame };
    default:
      // It is for one part of the page.
      return state;
  }
}

interface RowProps {
  row: Row;
  draft?: Draft;
  canGoOn: boolean;
  busy: boolean;
}

function RowView({ row, draft, canGoOn, busy }: RowProps): VNode {
  return useMemo(() => {
    switch (row.kind) {
      case "user":
        return <UserMessage row={row} busy={busy} />;
      case "turn":
        return <Turn row={row} draft={draft} />;
      case "call":
        return <CallCard row={row} isLive={busy} />;
      case "undo":
        return <UndoNote event={row.event} busy={busy} />;
      case "compaction":
        return (
          <details class="compaction">
            <summary class="muted">
              <Icon name="fold" />
              <span>{row.text}</span>
            </summary>
            <pre class="output" tabIndex={0}>
              {row.summary ?? "Old results gave way to stubs, so no summary was needed."}
            </pre>
          </details>
        );
      case "note":
        return <div class="note muted">{row.text}</div>;
      case "end":
        return <TaskEnd row={row} canGoOn={canGoOn} />;
    }
  }, [row, draft, canGoOn, busy]);
}

function Page(): VNode | null {
  const [{ rows, draft, frame, sent, chatId, firstDrawn }, dispatch] = useReducer(reduce, {
    rows: [],
    draft: NO_DRAFT,
    sent: 0,
    chatId: 0,
    firstDrawn: 0,
  });
  useHostMessages<ToChat>(dispatch);
  const log = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  const fromEnd = useRef(0);
  // Rows that are drawn above must not push away the one being read.
  useLayoutEffect(() => {
    log.current?.scrollTo(0, log.current.scrollHeight - fromEnd.current);
  }, [firstDrawn]);
  useLayoutEffect(() => void (follows.current = true), [sent, chatId]);
  useLayoutEffect(() => {
    if (follows.current) log.current?.scrollTo(0, log.current.scrollHeight);
  });
  if (!frame) return null;

  function notePlace({ scrollHeight, scrollTop, clientHeight }: HTMLElement): void {
    fromEnd.current = scrollHeight - scrollTop;
    follows.current = fromEnd.current - clientHeight < NEAR_BOTTOM_PX;
  }
  function drawEarlier(): void {
    if (log.current) notePlace(log.current);
    dispatch({ type: "drawEarlier" });
  }

  const latest = rows.findLastIndex(({ kind }) => !["note", "undo", "compaction"].includes(kind));
  const isRewound = rows.slice(latest + 1).some((row) => row.kind === "undo" && row.event.type === "rewind");
  return (
    <div class="chat">
      <div
        class="log"
        role="log"
        aria-label="Chat"
        aria-busy={frame.busy && !rows.some((row) => row.kind === "call" && row.ask)}
        ref={log}
        onScroll={({ currentTarget }) => notePlace(currentTarget)}
      >
        {rows.length === 0 && !frame.blocker && (
          <div class="welcome muted">
            <Icon name="checklist" />
            <p>
              Describe a task. Tally keeps count of the calls, todos and checks, and tells the model where the
              work stands on every turn.
            </p>
          </div>
        )}
        {firstDrawn > 0 && (
          <button class="link earlier" onClick={drawEarlier}>
            Show earlier messages
          </button>
        )}
        {rows.slice(firstDrawn).map((row, offset) => (
          <RowView
            key={`${chatId} ${firstDrawn + offset}`}
            row={row}
            busy={frame.busy}
            draft={frame.busy && row.kind === "turn" && row.state === "waiting" ? draft : undefined}
            canGoOn={firstDrawn + offset === latest && !frame.busy && !isRewound}
          />
        ))}
        {!frame.busy && latest !== -1 && rows[latest]?.kind !== "end" && (
          <TaskEnd row={UNRECORDED_END} canGoOn />
        )}
        {frame.activity && (
          <div class="activity muted" role="status">
            <Icon name="loading" /> {frame.activity}
          </div>
        )}
        <Notices frame={frame} />
      </div>
      <Composer frame={frame} />
    </div>
  );
}

ignoreSecondClicks();
render(<Page />, document.getElementById("root") ?? document.body);
