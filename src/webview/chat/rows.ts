import { describeFiles } from "../../block/receipt";
import { describeCompaction } from "../../context/describe-compaction";
import { readable } from "../../text/quote";
import { restoreTags } from "../../text/tags";
import { activeBranch } from "../../transcript/branch";
import type { ChatEvent, EventOf, ToolCall } from "../../transcript/events";
import { checkKey } from "../../transcript/facts";
import { callsOf, textOf } from "../../transcript/messages";
import type { ReadingOf } from "../../transcript/readings";
import { describeProof, describeResult, readableResult } from "./call-result";
import { type CallRow, describeDiff, preview, queuedCallRow } from "./call-row";
import { type EndRow, endRow, receiptFields } from "./end-row";
import { epochRows, type NoteRow, noticeRows, todoEditRow } from "./note-row";
import { afterRestore, type UndoRow, undoRow } from "./undo-row";
import { type UserRow, userRow } from "./user-row";

export interface TurnRow {
  kind: "turn";
  turn: number;
  hasBlock: boolean;
  /** The lines that failed their recount. */
  withheld: string[];
  /** Only how it begins. */
  thinking: string;
  text: string;
  hasCalls?: boolean;
  state: "waiting" | "answered" | "discarded" | "unanswered";
  retry?: { reason: string; until: number };
}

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
    for (const run of [...(facts.checks ?? []), ...(facts.jobChecks ?? [])])
      outputs.set(checkKey(run), result.text.slice(result.text.indexOf("\n") + 1));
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

  /** A todo that the user has dealt with is no longer open. */
  function settleTodo({ action, title }: EventOf<"todo_edit">): number[] {
    const index = all.findLastIndex(({ kind }) => kind === "end");
    const end = all[index];
    if (
      end?.kind !== "end" ||
      !end.receipt?.openTodos.includes(title) ||
      action === "add" ||
      action === "reopen"
    )
      return [];
    const openTodos = end.receipt.openTodos.filter((each) => each !== title);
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
        return change(turnIndex, {
          retry: { reason: readable(event.reason), until: event.at + event.waitMs },
        });
      case "reply":
        return addReply(event);
      case "ask":
        return change(callIndex.get(event.callId), { state: "asking", ask: event });
      case "answer":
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
      case "proof_start": {
        const { callId, command, on } = event;
        callIndex.set(callId, all.length);
        return [
          add({
            kind: "call",
            callId,
            tool: "check",
            subject: preview(command),
            state: "running",
            trial: describeFiles(on),
          }),
        ];
      }
      case "proof":
        return addProof(event);
      case "receipt":
        return addReceipt(event);
      case "task_end":
        return [...closeTurn(), add(endRow(event, outputs))];
      default:
        return [];
    }
  }

  return {
    all,
    fold,
    call: (callId) => all[callIndex.get(callId) ?? -1] as CallRow | undefined,
    details(index) {
      const result = results.get(index);
      return { ...details.get(index), ...(result && { text: readableResult(result) }) };
    },
  };
}
