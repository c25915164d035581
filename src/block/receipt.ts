import { sum } from "../text/counts";
import { t, tCount } from "../text/l10n";
import type { Gap, Receipt, Trial, Verdict } from "../transcript/proof";

/** A word or a name on a receipt, with what it opens. */
export type Piece = string | { test: string } | { file: string } | { command: string };

export interface ReceiptLine {
  label: string | { check: Receipt["checks"][number] };
  pieces: Piece[];
  tone?: "error" | "warning";
}

const MOST_NAMES = 5;

export function verdictName(verdict: Verdict): string {
  return {
    failing: t("Failing"),
    nothing_to_check: t("Nothing to check"),
    unverified: t("Unverified"),
    review: t("Needs review"),
    no_worse: t("No worse"),
    verified: t("Verified"),
  }[verdict];
}

/** `3 files changed (+41 −7)`. */
export function filesSummary({ files, fileCount }: Receipt): string {
  if (fileCount === 0) return t("no file changed");
  const count = tCount(fileCount, "{0} file changed", "{0} files changed");
  const [added, removed] = [sum(files, (file) => file.added ?? 0), sum(files, (file) => file.removed ?? 0)];
  return added + removed > 0 && files.length === fileCount ? `${count} (+${added} −${removed})` : count;
}

export function checkTitle({ command, cwd }: Pick<Receipt["checks"][number], "command" | "cwd">): string {
  return cwd === "." ? command : `${command} (${cwd})`;
}

/** `2 failed, 361 passed`. */
export function wordCounts({
  failed,
  errors,
  passed,
  skipped,
}: Pick<Receipt["checks"][number], "failed" | "errors" | "passed" | "skipped">): string {
  const counts = [
    failed && t("{0} failed", failed),
    errors && tCount(errors, "{0} error", "{0} errors"),
    passed && t("{0} passed", passed),
    skipped && t("{0} skipped", skipped),
  ];
  return counts.filter(Boolean).join(", ");
}

/** All but the verdict and the files. */
export function receiptLines(receipt: Receipt): ReceiptLine[] {
  const { checks, tests, weakened, openTodos, droppedVerifies, oldJobs, missing, verdict } = receipt;
  const testsAs = (label: string, names: string[], tone?: ReceiptLine["tone"]): ReceiptLine[] =>
    names.length > 0 ? [{ label, tone, pieces: listOf(names.map((test) => ({ test }))) }] : [];
  const isOf = (trial: Trial, { command }: { command: string }): boolean =>
    trial.on === "final" && trial.command === command;
  const noChecks = verdict === "unverified" && !checks.some(({ required }) => required);
  return [
    ...checks.map((check) => checkLine(check, verdict, missing.find((trial) => isOf(trial, check))?.gap)),
    ...(noChecks
      ? [
          {
            label: t("checks"),
            pieces: [t("the project has no test command, and .tally/status.yaml requires none")],
          },
        ]
      : []),
    ...testsAs(t("broken"), tests.broken, "error"),
    ...testsAs(t("failing"), tests.failing, "error"),
    ...testsAs(t("failed before"), tests.alreadyFailing),
    ...testsAs(t("fixed"), tests.fixed),
    ...newTestLines(tests),
    ...weakened.slice(0, 2 * MOST_NAMES).map(({ path, what }): ReceiptLine => ({
      label: t("weakened"),
      tone: "warning",
      pieces: [{ file: path }, `: ${what}`],
    })),
    ...(weakened.length > 2 * MOST_NAMES
      ? [{ label: "", pieces: [t("and {0} more", weakened.length - 2 * MOST_NAMES)] }]
      : []),
    ...missing
      .filter(({ on }) => on !== "final")
      .map((trial) => ({
        label: t("not tried"),
        pieces: [{ command: trial.command }, ` ${describeTrial(trial)}`],
      })),
    ...missing.flatMap(({ on, gap, command }) =>
      on === "final" && gap && !checks.some((check) => isOf({ on, command }, check))
        ? { label: t("not run"), pieces: [{ command }, `: ${describeGap(gap)}`] }
        : [],
    ),
    ...openTodos.map((title): ReceiptLine => ({ label: t("open"), tone: "warning", pieces: [title] })),
    ...droppedVerifies.map((command): ReceiptLine => ({
      label: t("dropped"),
      tone: "warning",
      pieces: [{ command }, `: ${t("this verify command had failed")}`],
    })),
    ...oldJobs.map((command) => ({
      label: t("job"),
      pieces: [{ command }, `: ${t("started before the latest edit")}`],
    })),
  ];
}

function checkLine(check: Receipt["checks"][number], verdict: Verdict, gap?: Gap): ReceiptLine {
  const { result, unnamed, required, stoppedEarly } = check;
  const counts = wordCounts(check);
  const outcome = {
    passed: t("{0}, on the final files", check.passed ? counts : t("passed")),
    failed: t(
      "{0}, on the final files",
      check.failed || check.errors ? counts : [t("failed"), counts].filter(Boolean).join(" · "),
    ),
    timed_out: t("timed out"),
    empty: t("no tests ran"),
    flaky: t("flaky: it passed and failed on these files"),
    stale: check.mixed ? t("files changed while it ran") : t("not run since the last change"),
    unknown: t("no result"),
    not_run: t("not run"),
  }[result];
  const cause =
    unnamed &&
    {
      new: t("it did not fail like this before"),
      old: t("as it did before"),
      unmatched: t("it failed before too, perhaps for another cause"),
      unknown: t("not known to have failed in this way before"),
    }[unnamed];
  const notes = [
    outcome,
    unnamed && check.errors && check.failed !== undefined && t("some of it does not load or compile"),
    cause,
    gap && describeGap(gap),
    stoppedEarly && t("it stopped at a failure"),
  ];
  const tone =
    result === "failed" && verdict === "failing"
      ? "error"
      : result !== "passed" && required
        ? "warning"
        : undefined;
  return { label: { check }, pieces: [notes.filter(Boolean).join("; ")], tone };
}

function newTestLines({ proving, notProving, notLoading, untried }: Receipt["tests"]): ReceiptLine[] {
  const groups: [string[], string][] = [
    [
      proving,
      tCount(
        proving.length,
        "{0} test that fails without the change",
        "{0} tests that fail without the change",
      ),
    ],
    [
      notProving,
      tCount(
        notProving.length,
        "{0} test that passes without the change",
        "{0} tests that pass without the change",
      ),
    ],
    [
      notLoading,
      tCount(
        notLoading.length,
        "{0} test that does not load without the change",
        "{0} tests that do not load without the change",
      ),
    ],
    [untried, tCount(untried.length, "{0} test", "{0} tests")],
  ];
  return groups.flatMap(([names, words]) =>
    names.length > 0
      ? { label: t("new"), pieces: [`${words}: `, ...listOf(names.map((test) => ({ test })))] }
      : [],
  );
}

function listOf(pieces: Piece[]): Piece[] {
  const shown = pieces.slice(0, MOST_NAMES).flatMap((piece, index) => (index > 0 ? [", ", piece] : [piece]));
  return pieces.length > MOST_NAMES ? [...shown, ` ${t("and {0} more", pieces.length - MOST_NAMES)}`] : shown;
}

export function describeFiles(on: Trial["on"]): string {
  return {
    final: t("on the final files"),
    old: t("on the old files"),
    "old with new tests": t("with the new tests, on the old code"),
  }[on];
}

function describeTrial({ on, gap }: Receipt["missing"][number]): string {
  return gap ? `${describeFiles(on)}: ${describeGap(gap)}` : describeFiles(on);
}

export function describeGap(gap: Gap): string {
  return {
    "needs approval": t("it needs your approval"),
    "turned off": t("running checks is turned off"),
    skipped: t("you skipped it"),
    slow: t("it takes over 30 s"),
    job: t("a job is running"),
    "not found": t("its program was not found"),
    dependencies: t("the dependencies have changed"),
    "build output": t("it would use a build of the new code"),
    blocked: t("the sandbox blocked part of it"),
    "no old files": t("the old files cannot be set up here"),
  }[gap];
}
