import { describeCompaction } from "../../context/describe-compaction";
import { restoreTags } from "../../text/tags";
import { activeBranch } from "../../transcript/branch";
import type { ChatEvent, EventOf, StopReason, ToolCall } from "../../transcript/events";
import { callsOf, textOf } from "../../transcript/replies";
import { type UserRow, userRow } from "./user-row";

export interface TurnRow {
  kind: "turn";
  turn: number;
  hasBlock: boolean;
  /** The lines that failed their recount. */
  withheld: string[];
  thinking: string;
  text: string;
  state: "waiting" | "answered" | "discarded" | "unanswered";
  retry?: { reason: string; until: number };
}

export interface CallRow {
  kind: "call";
  callId: string;
  tool: string;
  subject: string;
  state: "queued" | "asking" | "running" | "ok" | "failed" | "not_run";
  ask?: EventOf<"ask">;
  /** A few words on how it went. */
  outcome?: string;
  /** The result as the model got it. */
  result?: string;
  diff?: string;
  /** Set once the call has made a note for this chat. */
  note?: { seq: number; pinned: boolean };
}

export type Row =
  | TurnRow
  | CallRow
  | UserRow
  | { kind: "undo"; event: EventOf<"rewind" | "review"> }
  | { kind: "compaction"; text: string; summary?: string }
  | { kind: "note"; text: string }
  | { kind: "end"; reason: StopReason; message?: string; open: string[] };

export interface Rows {
  all: Row[];
  /** Returns the indices of the rows that the event adds or replaces. */
  fold(event: ChatEvent): number[];
  call(callId: string): CallRow | undefined;
}

const NOTES: Partial<Record<EventOf<"notice">["kind"], string>> = {
  reconcile: "Tally asked the model to account for what is still open.",
  empty_reply: "The reply was empty or unusable, so Tally asked again.",
  recalled: "Tally brought back earlier turns that bear on this message.",
  cut_off: "The reply reached the output limit, so Tally asked for the rest.",
};
const EDITS = { add: "added", tick: "ticked", reopen: "reopened", remove: "removed" };

/** The chat as the user sees it: a fold over the transcript, so a reopened chat looks as the live one did. */
export function createRows(): Rows {
  const events: ChatEvent[] = [];
  let rows = rowsOfBranch();
  return {
    get all() {
      return rows.all;
    },
    call: (callId) => rows.call(callId),
    fold(event) {
      events.push(event);
      if (event.type !== "rewind") return rows.fold(event);
      rows = rowsOfBranch();
      // A pin lasts as long as what it is on.
      for (const each of [...activeBranch(events), ...events.filter(({ type }) => type === "pin")])
        rows.fold(each);
      return [...rows.all.keys()];
    },
  };
}

function rowsOfBranch(): Rows {
  const all: Row[] = [];
  const callIndex = new Map<string, number>();
  const pinnable = new Map<number, number | undefined>();
  let turnIndex = -1;
  let status: EventOf<"status"> | undefined;

  const add = (row: Row): number => all.push(row) - 1;

  function change(index: number | undefined, changes: Partial<Row>): number[] {
    const row = all[index ?? -1];
    if (index === undefined || !row) return [];
    all[index] = { ...row, ...changes } as Row;
    return [index];
  }

  function closeTurn(): number[] {
    const row = all[turnIndex];
    return row?.kind === "turn" && row.state === "waiting"
      ? change(turnIndex, { state: "unanswered", retry: undefined })
      : [];
  }

  function addReply(reply: EventOf<"reply">): number[] {
    const thinking = reply.content
      .flatMap((block) => (block.type === "thinking" ? [block.thinking] : []))
      .join("\n\n");
    const state = reply.discarded ? "discarded" : "answered";
    const changed = change(turnIndex, {
      state,
      thinking,
      text: reply.discarded ? "" : textOf(reply),
      retry: undefined,
    });
    for (const call of callsOf(reply)) {
      changed.push(
        add({ kind: "call", callId: call.id, tool: call.name, subject: subjectOf(call), state: "queued" }),
      );
      callIndex.set(call.id, all.length - 1);
    }
    return changed;
  }

  function fold(event: ChatEvent): number[] {
    switch (event.type) {
      case "pin": {
        const { target: seq, pinned } = event;
        const index = pinnable.get(seq);
        return change(index, all[index ?? -1]?.kind === "call" ? { note: { seq, pinned } } : { pinned });
      }
      case "epoch": {
        const summary =
          event.view?.summary && restoreTags(event.view.summary.text.replace(/^.*\n|\n.*$/g, ""));
        return event.view
          ? [...closeTurn(), add({ kind: "compaction", text: describeCompaction(event.view), summary })]
          : [];
      }
      case "user":
      case "steer":
        pinnable.set(event.seq, all.length);
        return [add(userRow(event))];
      case "status":
        status = event;
        return [];
      case "request": {
        const closed = closeTurn();
        const block = status?.seq === event.last ? status : undefined;
        const withheld = block?.withheld.map(({ key }) => key) ?? [];
        turnIndex = add({
          kind: "turn",
          turn: event.turn,
          hasBlock: !!block,
          withheld,
          thinking: "",
          text: "",
          state: "waiting",
        });
        return [...closed, turnIndex];
      }
      case "retry":
        return change(turnIndex, { retry: { reason: event.reason, until: event.at + event.waitMs } });
      case "reply":
        return addReply(event);
      case "ask":
        return change(callIndex.get(event.callId), {
          state: "asking",
          ask: event,
        });
      case "answer":
      case "tool_start":
        return change(callIndex.get(event.callId), { state: "running", ask: undefined });
      case "tool_result":
        if (event.facts.note) pinnable.set(event.seq, callIndex.get(event.callId));
        return change(callIndex.get(event.callId), {
          ...describeResult(event),
          ask: undefined,
          result: event.text,
          diff: event.diff,
          note: event.facts.note ? { seq: event.seq, pinned: true } : undefined,
        });
      case "notice": {
        const text = event.skill ? `Loaded the skill “${event.skill.name}”.` : NOTES[event.kind];
        return text ? [add({ kind: "note", text })] : [];
      }
      case "rewind":
      case "review":
        return [add({ kind: "undo", event })];
      case "todo_edit":
        return [add({ kind: "note", text: `You ${EDITS[event.action]} the todo “${event.title}”.` })];
      case "task_end":
        return [
          ...closeTurn(),
          add({ kind: "end", reason: event.reason, message: event.message, open: event.open }),
        ];
      default:
        return [];
    }
  }

  return { all, fold, call: (callId) => all[callIndex.get(callId) ?? -1] as CallRow | undefined };
}

export function subjectOf({ input }: ToolCall): string {
  const { command, pattern, path, name, goal, summary, todos, action, id, query, turn, text } = input;
  if (typeof turn === "number") return `turn ${turn}`;
  if (Array.isArray(todos)) return `${todos.length} ${todos.length === 1 ? "item" : "items"}`;
  if (typeof action === "string") return `${action} ${JSON.stringify(id)}`;
  return restoreTags(
    [command, pattern, path, name, goal, summary, query, text].find((value) => typeof value === "string") ??
      "",
  );
}

function describeResult({ failure, facts }: EventOf<"tool_result">): Pick<CallRow, "state" | "outcome"> {
  const state = !failure ? "ok" : failure === "refused" || failure === "not_run" ? "not_run" : "failed";
  const verified = facts.plan && facts.checks?.length ? "verified" : undefined;
  return { state, outcome: facts.exit ? `exit ${facts.exit}` : (failure?.replaceAll("_", " ") ?? verified) };
}
