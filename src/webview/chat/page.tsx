import { render, type VNode } from "preact";
import { useLayoutEffect, useMemo, useReducer, useRef } from "preact/hooks";
import { formatDuration } from "../../text/time";
import { useHostMessages } from "../parts/host";
import { Icon } from "../parts/icon";
import { CallCard } from "./call-card";
import "./chat.css";
import { Composer } from "./composer";
import { Notices } from "./notices";
import type { ChatFrame, Draft, ToChat } from "./protocol";
import type { Row } from "./rows";
import { TaskEnd } from "./task-end";
import { Turn } from "./turn";

interface State {
  rows: Row[];
  draft: Draft;
  frame?: ChatFrame;
  accepted: number;
}

const NO_DRAFT: Draft = { text: "", thinking: "" };
const NEAR_BOTTOM_PX = 40;

function reduce(state: State, message: ToChat): State {
  switch (message.type) {
    case "reset":
      return { ...state, rows: message.rows, draft: message.draft };
    case "rows": {
      const rows = [...state.rows];
      for (const [index, row] of message.rows) rows[index] = row;
      // A turn that is new, retried or answered starts its streamed text afresh.
      return {
        ...state,
        rows,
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
    case "accepted":
      return { ...state, accepted: state.accepted + 1 };
  }
}

function RowView({ row, draft, canGoOn }: { row: Row; draft?: Draft; canGoOn: boolean }): VNode {
  return useMemo(() => {
    switch (row.kind) {
      case "user":
        return (
          <div class="user">
            {row.text}
            {row.timeBudgetMs && <div class="muted">Time budget: {formatDuration(row.timeBudgetMs)}</div>}
          </div>
        );
      case "turn":
        return <Turn row={row} draft={draft} />;
      case "call":
        return <CallCard row={row} />;
      case "note":
        return <div class="note muted">{row.text}</div>;
      case "end":
        return <TaskEnd row={row} canGoOn={canGoOn} />;
    }
  }, [row, draft, canGoOn]);
}

function Page(): VNode | null {
  const [{ rows, draft, frame, accepted }, dispatch] = useReducer(reduce, {
    rows: [],
    draft: NO_DRAFT,
    accepted: 0,
  });
  useHostMessages<ToChat>(dispatch);
  const log = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => void (follows.current = true), [accepted]);
  useLayoutEffect(() => {
    if (follows.current) log.current?.scrollTo(0, log.current.scrollHeight);
  });
  if (!frame) return null;

  const latest = rows.findLastIndex(({ kind }) => kind !== "note");
  return (
    <div class="chat">
      <div
        class="log"
        role="log"
        aria-label="Chat"
        aria-busy={frame.busy && !rows.some((row) => row.kind === "call" && row.ask)}
        ref={log}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
          (follows.current = scrollHeight - scrollTop - clientHeight < NEAR_BOTTOM_PX)
        }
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
        {rows.map((row, index) => (
          <RowView
            key={index}
            row={row}
            draft={frame.busy && row.kind === "turn" && row.state === "waiting" ? draft : undefined}
            canGoOn={index === latest && !frame.busy}
          />
        ))}
        <Notices frame={frame} />
      </div>
      <Composer frame={frame} accepted={accepted} />
    </div>
  );
}

render(<Page />, document.getElementById("root") ?? document.body);
