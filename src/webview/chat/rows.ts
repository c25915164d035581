import { describeCompaction } from "../../context/describe-compaction";
import { unfinishedTitles } from "../../planning/plan";
import { readable } from "../../text/quote";
import { restoreTags } from "../../text/tags";
import { activeBranch } from "../../transcript/branch";
import type { ChatEvent, EventOf, ToolCall } from "../../transcript/events";
import { checkKey } from "../../transcript/facts";
import { callsOf, textOf } from "../../transcript/messages";
import type { ReadingOf } from "../../transcript/readings";
import { settles } from "./asks";
import { describeProof, describeResult, readableResult } from "./call-result";
import { type CallRow, describeDiff, preview, queuedCallRow, trialRow } from "./call-row";
import { type EndRow, endRow, keepOutputs, receiptFields } from "./end-row";
import { epochRows, type NoteRow, noticeRows, todoEditRow } from "./note-row";
import { createSubagents, type SubagentDetails } from "./subagents";
import { type TurnRow, turnRow } from "./turn-row";
import { afterRestore, type UndoRow, undoRow } from "./undo-row";
import { type UserRow, userRow } from "./user-row";

export type Row =
  | TurnRow
  | CallRow
  | UserRow
  | UndoRow
  /** It shows nothing once the file is mended. */
  | { kind: "rules"; problem: ReadingOf<"rules">["problem"] }
  | { kind: "compaction"; text: string }
  | NoteRow
  | EndRow;

/** The bulk of a row, which the page gets only when the row is opened. */
export interface RowDetails {
  /** A turn's thinking, a compaction's summary, or a call's result. */
  text?: string;
  input?: ToolCall["input"];
  diff?: string;
  subagent?: SubagentDetails;
}

export interface Rows {
  all: Row[];
  /** Returns the indices of the rows that the event adds or replaces. */
  fold(event: ChatEvent): number[];
  call(callId: string): CallRow | undefined;
  details(index: number): RowDetails;
}

/** The chat as the user sees it: a fold over the transcript, so a reopened chat looks as the live one did. */
export function createRows(): Rows {
  const events: ChatEvent[] = [];
  let rows = rowsOfBranch();
  return {
    get all() {
      return rows.all;
    },
    call: (callId) => rows.call(callId),
    details: (index) => rows.details(index),
    fold(event) {
      events.push(event);
      if (event.type !== "rewind") return rows.fold(event);
      rows = rowsOfBranch();
      // A pin lasts as long as what it is on, and no rewind mends or breaks the rules file.
      const pins = events.filter(({ type }) => type === "pin");
      const rules = events.filter((each) => each.type === "observation" && each.reading.kind === "rules");
      for (const each of [...activeBranch(events), ...pins, ...rules.slice(-1)]) rows.fold(each);
      return [...rows.all.keys()];
    },
  };
}

function rowsOfBranch(): Rows {
  const all: Row[] = [];
  const details = new Map<number, RowDetails>();
  const results = new Map<number, EventOf<"tool_result">>();
  const callIndex = new Map<string, number>();
  const pinnable = new Map<number, number | undefined>();
  const undoIndices: number[] = [];
  /** By the check's key. */
  const outputs = new Map<string, string>();
  /** The todos that were open when the last receipt was made. */
  let leftOpen: string[] = [];
  const subagents = createSubagents();
  let turnIndex = -1;
  let rulesIndex = -1;
  let status: EventOf<"status"> | undefined;

  function add(row: Row, bulk?: RowDetails): number {
    if (bulk) details.set(all.length, bulk);
    return all.push(row) - 1;
  }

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
    if (thinking) details.set(turnIndex, { text: thinking });
    const state = reply.discarded ? "discarded" : "answered";
    const changed = change(turnIndex, {
      state,
      thinking: preview(thinking),
      text: reply.discarded ? "" : textOf(reply),
      hasCalls: callsOf(reply).length > 0,
      retry: undefined,
    });
    for (const call of callsOf(reply)) {
      changed.push(add(queuedCallRow(call), { input: call.input }));
      callIndex.set(call.id, all.length - 1);
    }
    return changed;
  }

  function addResult(result: EventOf<"tool_result">): number[] {
    const { callId, seq, diff, facts } = result;
    const index = callIndex.get(callId) ?? -1;
    const row = all[index];
    if (row?.kind !== "call") return [];
    if (facts.note) pinnable.set(seq, index);
    const edit = diff ? describeDiff(diff, row.file) : undefined;
    // A diff says all that the input of its call does.
    if (edit) details.set(index, { diff: edit.shortDiff ? undefined : diff });
    results.set(index, result);
    keepOutputs(outputs, result);
    return change(index, {
      ...describeResult(result),
      ...edit,
      ask: undefined,
      isFinished: true,
      note: facts.note ? { seq, pinned: true } : undefined,
    });
  }

  function addRules({ problem }: ReadingOf<"rules">): number[] {
    const shown = all[rulesIndex];
    if (JSON.stringify(shown?.kind === "rules" ? shown.problem : undefined) === JSON.stringify(problem))
      return [];
    const changed = change(rulesIndex, { problem: undefined });
    return problem ? [...changed, (rulesIndex = add({ kind: "rules", problem }))] : changed;
  }

  function addRestore(event: EventOf<"rewind" | "review">): number[] {
    const changed = undoIndices.flatMap((index) => {
      const changes = afterRestore(all[index] as UndoRow, event);
      return changes ? change(index, changes) : [];
    });
    undoIndices.push(all.length);
    return [...changed, add(undoRow(event))];
  }

  /** The last receipt lists a todo only while it is open, and the user may tick, reopen or remove it. */
  function settleTodo({ plan }: EventOf<"todo_edit">): number[] {
    const index = all.findLastIndex(({ kind }) => kind === "end");
    const end = all[index];
    if (end?.kind !== "end" || !end.receipt) return [];
    const openTodos = unfinishedTitles(plan).filter((title) => leftOpen.includes(title));
    return change(index, receiptFields({ ...end.receipt, openTodos }, outputs));
  }

  function addProof(proof: EventOf<"proof">): number[] {
    const index = callIndex.get(proof.callId ?? "");
    if (index === undefined) return [];
    details.set(index, { text: proof.output });
    if (proof.on === "final") for (const run of proof.checks) outputs.set(checkKey(run), proof.output);
    return change(index, { ...describeProof(proof), isFinished: true });
  }

  /** The task's end moves down, below the runs that were made since. */
  function addReceipt({ receipt }: EventOf<"receipt">): number[] {
    const index = all.findLastIndex(({ kind }) => kind === "end");
    const end = all[index];
    if (end?.kind !== "end") return [];
    return [
      ...change(index, { reason: "done", receipt: undefined }),
      add({ ...end, ...receiptFields(receipt, outputs) }),
    ];
  }

  /** A subagent's next question may be logged before the answer to its last. */
  function closeAsk(callId = "", event: ChatEvent): number[] {
    const index = callIndex.get(callId);
    const row = all[index ?? -1];
    if (row?.kind !== "call" || !row.ask || !settles(event, row.ask)) return [];
    return change(index, { state: "running", ask: undefined });
  }

  function foldSubagent(event: ChatEvent): number[] {
    const { callId = "", subagent } = subagents.fold(event) ?? {};
    const state = event.type === "subagent_start" && { state: "running" as const };
    return subagent ? change(callIndex.get(callId), { subagent, ...state }) : [];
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
          ? [
              ...closeTurn(),
              add({ kind: "compaction", text: describeCompaction(event.view) }, { text: summary }),
            ]
          : epochRows(event).map((row) => add(row));
      }
      case "user":
      case "steer":
        pinnable.set(event.seq, all.length);
        return [add(userRow(event))];
      case "observation":
        return event.reading.kind === "rules" ? addRules(event.reading) : [];
      case "status":
        status = event;
        return [];
      case "request": {
        const closed = closeTurn();
        turnIndex = add(turnRow(event, status));
        return [...closed, turnIndex];
      }
      case "retry":
        return change(turnIndex, {
          retry: { reason: readable(event.reason), until: event.at + event.waitMs },
        });
      case "reply":
        return addReply(event);
      case "ask":
        return change(callIndex.get(event.subagent ?? event.callId), { state: "asking", ask: event });
      case "relayed":
        if (event.event.type === "tool_result") keepOutputs(outputs, event.event);
        return closeAsk(event.subagent, event);
      case "answer":
        return closeAsk(event.subagent ?? event.callId, event);
      case "tool_start":
        return change(callIndex.get(event.callId), { state: "running", ask: undefined });
      case "tool_result":
        return addResult(event);
      case "notice":
        return noticeRows(event).map((row) => add(row));
      case "rewind":
      case "review":
        return addRestore(event);
      case "todo_edit":
        return [...settleTodo(event), add(todoEditRow(event))];
      case "proof_start":
        callIndex.set(event.callId, all.length);
        return [add(trialRow(event))];
      case "proof":
        return addProof(event);
      case "receipt":
        leftOpen = event.receipt.openTodos;
        return addReceipt(event);
      case "task_end":
        leftOpen = event.receipt?.openTodos ?? [];
        return [...closeTurn(), add(endRow(event, outputs))];
      default:
        return [];
    }
  }

  return {
    all,
    fold: (event) => [...new Set([...foldSubagent(event), ...fold(event)])],
    call: (callId) => all[callIndex.get(callId) ?? -1] as CallRow | undefined,
    details(index) {
      const [row, result] = [all[index], results.get(index)];
      const subagent = row?.kind === "call" && row.subagent && subagents.details(row.subagent.start);
      return {
        ...details.get(index),
        ...(result && { text: readableResult(result) }),
        ...(subagent && { subagent }),
      };
    },
  };
}
