import * as z from "zod";
import type { Line, Site } from "../checks/line";
import { BROKEN_PIPE } from "../checks/result";
import type { VerifyResult } from "../planning/items";
import { quote, quoteWhole } from "../text/quote";
import { MAX_VERIFY } from "../transcript/access";
import { checkKey, type CheckRun, type VerifyRun } from "../transcript/facts";
import { displayPath } from "../workspace/workspace";
import { describeRun } from "./command-checks";
import { type Finished, roomForOutput, runToEnd } from "./command-runner";
import { prepareCommand } from "./command-start";
import { type ToolContext, ToolError } from "./tool";

export const verifyField = z.string().trim().max(MAX_VERIFY).optional();
/** Models write ids as numbers as often as they write them as text. */
export const idField = z
  .preprocess((id) => (typeof id === "number" ? String(id) : id), z.string().max(100))
  .optional();

export interface Verification extends VerifyResult {
  /** For the model: why it did not pass. */
  detail: string;
}

const MOST_STEPS_LOGGED = 20;

/**
 * Runs the command as any other, through the permissions. It passes if every part of it but its filters did, and
 * proves something if one of those held tests or was an assertion.
 */
export async function runVerify(source: string, context: ToolContext): Promise<Verification> {
  const { report } = context;
  const command = prepareCommand(source, context.workspace.roots[0], context, true);
  const note = (outcome: string): void => void report.notes.push(`verify ${quoteWhole(source)} ${outcome}`);
  const log = (run: Omit<VerifyRun, "command">): void =>
    void (report.facts.verifies ??= []).push({ command: source, ...run });

  const keys = keysIfOnlyChecks(command.line, context);
  const fresh = keys && (await context.freshPasses(keys));
  if (fresh) {
    log({ steps: [], runs: [], fresh: keys });
    note(`${isProof(fresh) ? "passed" : "passed, with no test in it,"} already`);
    return { verdict: "passed", check: keys, untested: !isProof(fresh) || undefined, detail: "" };
  }
  try {
    // The failures of one call share its result, and how many there will be is not known yet.
    const failures = report.facts.checks?.filter(({ result }) => result !== "passed") ?? [];
    const maxTokens = roomForOutput(context, source) / 2 ** (failures.length + 1);
    const earlier = report.facts.checks?.length ?? 0;
    const finished = await runToEnd(command, { timeoutMs: context.verifyTimeoutMs, maxTokens }, context);
    const runs = report.facts.checks?.slice(earlier) ?? [];
    const steps = stepsOf(command.line, finished);
    const [step, unmet] = [
      steps.find(({ exit }) => exit !== 0),
      runs.filter(({ result }) => result !== "passed"),
    ];
    const logged = steps
      .toSorted((a, b) => Number(a.exit === 0) - Number(b.exit === 0))
      .slice(0, MOST_STEPS_LOGGED);
    log({ steps: logged, runs: runs.map((_, index) => earlier + index) });
    if (!step && unmet.length === 0) {
      note(isProof(runs) ? "passed" : "passed, with no test in it");
      return { verdict: "passed", check: keysOf(runs), untested: !isProof(runs) || undefined, detail: "" };
    }
    const exit = unmet[0]?.exit || step?.exit;
    const outcome = finished.exit === undefined ? "timed out" : `failed${exit ? ` (exit ${exit})` : ""}`;
    note(outcome);
    const cause = finished.exit === 0 || unmet[0]?.totals ? `, as ${causeOf(unmet[0], step)}` : "";
    return {
      verdict: "failed",
      check: keysOf(unmet),
      detail: `${quote(source)} ${outcome}${cause}:\n${finished.output}`,
    };
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    note(error.kind === "interrupted" ? "interrupted" : "not run");
    return { verdict: "not_run", detail: `${quote(source)} did not finish. ${error.message}` };
  }
}

const keysOf = (runs: CheckRun[]): string[] => [...new Set(runs.map(checkKey))];
const isProof = (runs: CheckRun[]): boolean => runs.some(({ kind }) => kind !== "other");

/** It only shows or passes on what another command printed. */
function isFilter({ role, command }: Site): boolean {
  return role === "reader" && (!!command.pipeline?.stage || command.isCaptured);
}

/** The checks of a line that does nothing else. An assertion is quick, and may be about what no scan sees. */
function keysIfOnlyChecks({ all }: Line, { workspace }: ToolContext): string[] | undefined {
  const working = all.filter(
    (site) => site.mayWrite || !(isFilter(site) || /^(cd|echo)$/.test(site.words[0] ?? "")),
  );
  const keys = working.flatMap(({ role, isCheck, title, directory, command }) => {
    const isPlain =
      command.firstExpansion === undefined && !command.pipeline?.isNegated && !command.isCondition;
    const isWanted = role === "program" && isCheck && isPlain && command.outputs.length === 0;
    return isWanted && directory ? checkKey({ command: title, cwd: displayPath(workspace, directory) }) : [];
  });
  return keys.length > 0 && keys.length === working.length ? keys : undefined;
}

function stepsOf(line: Line, { steps, exit, isWhole }: Finished): VerifyRun["steps"] {
  const own = steps.flatMap(({ part: { site, exit: status, tap }, run }) => {
    const { inBackground, isCondition, pipedInto, repeats } = site.command;
    // `grep -q` stops reading as soon as it has its answer.
    const wasCut = (pipedInto !== undefined && status === BROKEN_PIPE) || tap?.wasCut;
    // A line may start a server, wait for it in a loop, and test a condition before it acts.
    const isMeans =
      (inBackground && status === undefined) || (isCondition && (repeats || site.role !== "program"));
    const isAside = isFilter(site) || site.role === "group" || isMeans || wasCut;
    const isHarmless = status === undefined && site.role === "reader" && !site.mayWrite;
    return run || isAside || isHarmless
      ? []
      : { command: site.title, exit: site.isOpaque ? status || undefined : status };
  });
  const last = line.sites.at(-1);
  const endsInFilter =
    exit !== undefined && !!last && isFilter(last) && steps.some(({ part }) => part.site === last);
  return [
    ...own,
    ...(endsInFilter && isWhole ? [] : [{ command: "the line", exit: isWhole ? exit : undefined }]),
  ];
}

function causeOf(run: CheckRun | undefined, step: VerifyRun["steps"][number] | undefined): string {
  if (run?.result === "empty") return `${quote(run.command)} ran no tests`;
  if (run?.doubt === "cut") return `a filter cut ${quote(run.command)} short`;
  if (run?.doubt === "no summary") return `${quote(run.command)} ended with no summary`;
  if (run?.doubt === "blocked") return `the sandbox blocked part of ${quote(run.command)}`;
  if (run && !run.doubt) return describeRun(run);
  const { command = "", exit } = run ?? step ?? {};
  return exit === undefined
    ? `the exit status of ${quote(command)} could not be seen. Join its parts with &&`
    : `${quote(command)} exited with ${exit}`;
}
