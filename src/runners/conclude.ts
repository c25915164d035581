import type { Format } from "./format";
import { addUp, increase, outcomeOf, type Run } from "./run";
import type { Summary } from "./summary";

export interface Heard {
  format: Format;
  run: Run;
}

/** One summary for all that the tasks of a command said. */
export function conclude(tasks: Heard[][]): Summary | undefined {
  const runs = tasks.flatMap(withoutQuoted);
  const spoken = runs.filter(({ runner }) => runner !== "make" && runner !== "junit");
  const report = sumOf(runs.filter(({ runner }) => runner === "junit"));
  const tests = withReport(sumOf(spoken.filter(({ kind }) => kind === "tests")), report);
  const lint = sumOf(spoken.filter(({ kind }) => kind === "errors"));
  if (!tests) return lint ?? sumOf(runs);
  if (lint?.outcome === "failed") {
    tests.outcome = "failed";
    if (lint.errors) increase(tests, "errors", lint.errors);
  }
  return tests;
}

function sumOf([first, ...rest]: Run[]): Summary | undefined {
  return first && addUp([first, ...rest]);
}

/** Leaves out what one runner seemed to say while another ran: a test printed that. */
function withoutQuoted(heard: Heard[]): Run[] {
  const own: Heard[] = [];
  for (const inner of [...heard].sort((a, b) => b.run.lastAt - a.run.lastAt)) {
    if (!own.some((outer) => quotes(outer, inner))) own.push(inner);
  }
  return own.reverse().map(({ run }) => run);
}

function quotes({ format, run }: Heard, inner: Heard): boolean {
  if (format === inner.format || run.kind !== "tests") return false;
  if (run.startedAt !== undefined) return run.startedAt < inner.run.lastAt;
  // With no start to go by, the last summary counts. But "none found" comes from a runner that ran no test.
  return !format.holdsOutput && !!run.finished && outcomeOf(run) !== "empty" && inner.run.kind === "tests";
}

/** A report file is about the same tests as the output, so the two are not added up. */
function withReport(printed: Summary | undefined, report: Summary | undefined): Summary | undefined {
  if (!printed || !report) return printed ?? report;
  const reportIsWorse = report.outcome === "failed" && printed.outcome !== "failed";
  if (printed.passed !== undefined && !reportIsWorse) return printed;
  if (printed.outcome === "passed" || report.outcome === "failed")
    return { ...report, runner: printed.runner };
  return printed;
}
