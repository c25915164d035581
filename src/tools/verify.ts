import * as z from "zod";
import type { VerifyResult } from "../planning/items";
import { checkTitle } from "../rules/checks";
import { quote, quoteWhole } from "../text/quote";
import { checkKey } from "../transcript/facts";
import { parseCommandLine } from "../workspace/command-line";
import { type Command, prepareCommand, runToEnd } from "./command-runner";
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

/** Refuses a command that would pass whatever its check found. */
export function requireMeaningful(items: { verify?: string }[], context: ToolContext): void {
  for (const { verify } of items) {
    if (!verify) continue;
    const { checks } = prepareCommand(verify, context.workspace.roots[0], context).found;
    const last = parseCommandLine(verify).commands.at(-1);
    const endsInNoOp = ["true", ":", "echo", "tail", "head", "cat", "tee"].includes(last?.words[0] ?? "");
    // `npm test | grep -q ok` has an exit code of its own; `npm test | tail` has none worth having.
    if (endsInNoOp && checks.some(({ provenBySuccess }) => !provenBySuccess)) {
      const message = `verify ${quote(verify)} hides its check's exit code. Nothing was changed.`;
      throw new ToolError("invalid_input", message, "Give the check by itself, with no pipe and no || true.");
    }
  }
}

/** Runs the command as any other, through the permissions, and records it as a check. */
export async function runVerify(line: string, context: ToolContext): Promise<Verification> {
  const { report } = context;
  const { command, key } = asCheck(line, context);
  const note = (outcome: string): void => void report.notes.push(`verify ${quoteWhole(line)} ${outcome}`);
  try {
    const { exit, output } = await runToEnd(command, context.verifyTimeoutMs, context);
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

function asCheck(line: string, context: ToolContext): { command: Command; key: string } {
  const command = prepareCommand(line, context.workspace.roots[0], context);
  const { checks, others } = command.found;
  const [only] = checks;
  if (only?.provenByFailure && checks.length === 1 && !others) return { command, key: checkKey(only) };
  const whole = { command: checkTitle(line), cwd: ".", provenBySuccess: true, provenByFailure: true };
  return {
    command: {
      ...command,
      found: {
        ...command.found,
        checks: [...checks.filter((check) => checkKey(check) !== checkKey(whole)), whole],
        others: undefined,
      },
    },
    key: checkKey(whole),
  };
}
