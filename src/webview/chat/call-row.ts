import { describeFiles } from "../../block/receipt";
import { startOf } from "../../text/clip";
import type { FileRef } from "../../text/file-refs";
import { t, tCount } from "../../text/l10n";
import { readable } from "../../text/quote";
import { restoreTags } from "../../text/tags";
import type { EventOf, ToolCall } from "../../transcript/events";
import { traitsOf } from "../../transcript/tool-traits";
import type { CallResult } from "./call-result";
import type { CheckResult } from "./check-results";
import { diffLines } from "./diff-lines";

export interface CallRow extends Omit<CallResult, "state"> {
  kind: "call";
  callId: string;
  tool: string;
  subject: string;
  /** The file that it reads or writes. */
  file?: FileRef;
  state: "queued" | "asking" | "running" | CallResult["state"];
  ask?: EventOf<"ask">;
  isFinished?: boolean;
  /** For a run that Tally makes itself: the files that it is on, in words. */
  trial?: string;
  changes?: { added: number; removed: number };
  /** A diff small enough to be shown unasked. */
  shortDiff?: string;
  /** Set once the call has made a note for this chat. */
  note?: { seq: number; pinned: boolean };
  /** What the call asks the user, whole. */
  question?: string;
  /** Set once the call has started one. */
  subagent?: Subagent;
}

/** One call of a subagent's. */
export type Step = Pick<CallRow, "callId" | "tool" | "subject" | "state" | "outcome" | "isFinished">;

/** What the card of a call of `delegate` shows. All but `report` is what Tally observed. */
export interface Subagent {
  /** The `seq` of its start, by which its transcript is found. */
  start: number;
  name: string;
  model: string;
  turns: number;
  calls: number;
  /** The calls that are running, or else the last one. */
  latest: Step[];
  /** The first of the files that it changed. */
  files: string[];
  moreFiles: number;
  checks: CheckResult[];
  /** It changed a file after one of those checks. */
  hasChangedSince: boolean;
  /** The limits that it went past, and what the sandbox kept from it. */
  warnings: string[];
  whyUnfinished?: string;
  /** Only how it begins. */
  report?: string;
}

const PREVIEW_LENGTH = 300;
const SHORT_DIFF = { lines: 14, characters: 1200 };

export const preview = (text: string): string => startOf(text, PREVIEW_LENGTH);

export function queuedCallRow(call: ToolCall): CallRow {
  const subject = preview(subjectOf(call));
  const { id: callId, name: tool } = call;
  const question = traitsOf(tool).subject === "question" && subjectOf(call);
  return {
    kind: "call",
    callId,
    tool,
    subject,
    file: fileOf(call),
    state: "queued",
    ...(question && { question }),
  };
}

export function trialRow({ callId, command, on }: EventOf<"proof_start">): CallRow {
  return {
    kind: "call",
    callId,
    tool: "check",
    subject: preview(command),
    state: "running",
    trial: describeFiles(on),
  };
}

export function subjectOf({ name: tool, input }: ToolCall): string {
  if (tool.startsWith("mcp__")) {
    const pairs = Object.entries(input).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
    return restoreTags(preview(readable(pairs.join(", "))));
  }
  const named = input[traitsOf(tool).subject ?? ""];
  if (typeof named === "string") return restoreTags(named);
  const { command, pattern, path, name, goal, summary, todos, action, id, query, turn, text } = input;
  if (typeof turn === "number") return t("turn {0}", turn);
  if (Array.isArray(todos)) return tCount(todos.length, "{0} item", "{0} items");
  if (typeof action === "string")
    return id === undefined ? action : `${action} ${readable(JSON.stringify(id))}`;
  return restoreTags(
    [command, pattern, path, name, goal, summary, query, text].find((value) => typeof value === "string") ??
      "",
  );
}

function fileOf({ name, input: { path, offset } }: ToolCall): FileRef | undefined {
  if (!traitsOf(name).file || typeof path !== "string") return undefined;
  return { path, line: typeof offset === "number" ? offset : undefined };
}

export function describeDiff(diff: string, file?: FileRef): Pick<CallRow, "changes" | "shortDiff" | "file"> {
  const lines = diffLines(diff);
  const changed = lines.filter(({ kind }) => kind === "added" || kind === "removed");
  const added = changed.filter(({ kind }) => kind === "added").length;
  return {
    changes: { added, removed: changed.length - added },
    shortDiff: lines.length <= SHORT_DIFF.lines && diff.length <= SHORT_DIFF.characters ? diff : undefined,
    file: file && { ...file, line: changed[0]?.line },
  };
}
