import { readable } from "../../text/quote";
import type { EventOf, StopReason } from "../../transcript/events";
import { checkKey } from "../../transcript/facts";
import type { Receipt } from "../../transcript/proof";
import { bodyOf } from "./call-result";
import { runsOf } from "./check-results";

export interface EndRow {
  kind: "end";
  reason: StopReason;
  message?: string;
  /** What was still open. Empty if the task has a receipt, which says so itself. */
  open: string[];
  /** Missing where it would say nothing. */
  receipt?: Receipt;
  /** The end of what each of the receipt's checks last printed. */
  outputs?: (string | undefined)[];
}

const OUTPUT_SHOWN = 4000;

/** Keeps what a call printed, by the key of each check that it ran. */
export function keepOutputs(outputs: Map<string, string>, { facts, text }: EventOf<"tool_result">): void {
  for (const run of runsOf(facts)) outputs.set(checkKey(run), bodyOf(text));
}

export function endRow(
  { reason, message, open, receipt }: EventOf<"task_end">,
  outputs: ReadonlyMap<string, string>,
): EndRow {
  return {
    kind: "end",
    reason,
    message: message && readable(message),
    open: receipt ? [] : open.map(readable),
    ...receiptFields(receipt, outputs),
  };
}

export function receiptFields(
  receipt: Receipt | undefined,
  outputs: ReadonlyMap<string, string>,
): Pick<EndRow, "receipt" | "outputs"> {
  const isBlank =
    receipt?.verdict === "nothing_to_check" &&
    receipt.openTodos.length + receipt.droppedVerifies.length === 0;
  if (!receipt || isBlank) return { receipt: undefined };
  return {
    receipt,
    outputs: receipt.checks.map((check) => outputs.get(checkKey(check))?.slice(-OUTPUT_SHOWN).toWellFormed()),
  };
}
