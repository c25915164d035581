import * as z from "zod";
import type { VerifyResult } from "../planning/items";
import { quote, quoteWhole } from "../text/quote";
import { parseCommandLine } from "../workspace/processes/command-line";
import { asCheck, prepareCommand, roomForOutput, runToEnd } from "./command-runner";
import { type ToolContext, ToolError } from "./tool";

export const verifyField = z.string().trim().max(1000).optional();
/** Models write ids as numbers as often as they write them as text. */
export const idField = z
  .preprocess((id) => (typeof id === "number" ? String(id) : id), z.string().max(100))
  .optional();

export interface Verification extends VerifyResult {
  /** For the model: why it did not pass. */
  detail: string;
}

/** These end a line with 0 whatever came before. */
const ALWAYS_PASSES = /^(true|:|echo|printf|tail|head|cat|tee|exit 0)( |$)/;
/** These judge what came before: `npm test | grep -q ok` has an exit code worth having. */
const JUDGES = /^(grep|rg|test|\[|diff|cmp|jq|exit)( |$)/;

/** Refuses a command that would pass whatever its check found. */
export function requireMeaningful(items: { verify?: string }[], context: ToolContext): void {
  const hiding = items.find(({ verify }) => verify && hidesFailure(verify, context))?.verify;
  if (!hiding) return;
  throw new ToolError(
    "invalid_input",
    `verify ${quote(hiding)} hides its check's exit code. Nothing was changed.`,
    "Give the check by itself, with no pipe and no || true. Join several with &&.",
  );
}

function hidesFailure(line: string, context: ToolContext): boolean {
  const { commands } = parseCommandLine(line);
  const last = commands.at(-1);
  if (!last) return false;
  const ending = last.words.join(" ");
  if (ALWAYS_PASSES.test(ending)) return commands.some(({ provenBySuccess }) => !provenBySuccess);
  if (!last.provenBySuccess) return /[^&\\]&$/.test(line);
  const { checks } = prepareCommand(line, context.workspace.roots[0], context).found;
  return !JUDGES.test(ending) && checks.some(({ provenBySuccess }) => !provenBySuccess);
}

/** Runs the command as any other, through the permissions, and records it as a check. */
export async function runVerify(line: string, context: ToolContext): Promise<Verification> {
  const { report } = context;
  const { command, key } = asCheck(prepareCommand(line, context.workspace.roots[0], context));
  const note = (outcome: string): void => void report.notes.push(`verify ${quoteWhole(line)} ${outcome}`);
  try {
    // The failures of one call share its result, and how many there will be is not known yet.
    const failures = report.facts.checks?.filter(({ exit }) => exit !== 0) ?? [];
    const maxTokens = roomForOutput(context, line) / 2 ** (failures.length + 1);
    const { exit, output } = await runToEnd(
      command,
      { timeoutMs: context.verifyTimeoutMs, maxTokens },
      context,
    );
    const outcome = exit === 0 ? "passed" : exit === undefined ? "timed out" : `failed (exit ${exit})`;
    note(outcome);
    return {
      verdict: exit === 0 ? "passed" : "failed",
      check: key,
      detail: `${quote(line)} ${outcome}:\n${output}`,
    };
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    note(error.kind === "interrupted" ? "interrupted" : "not run");
    return { verdict: "not_run", detail: `${quote(line)} did not finish. ${error.message}` };
  }
}
