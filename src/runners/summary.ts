export interface FailedTest {
  name: string;
  /** `file:line`, with the file as the runner wrote it. */
  place?: string;
}

export interface Summary {
  /** "pytest", "go", "tsc" and so on. */
  runner: string;
  /** A test runner, or a compiler or linter. */
  kind: "tests" | "errors";
  /**
   * unfinished: a suite was seen to start, and gave no summary and no failure.
   * empty: it finished, nothing failed and no test ran (none found, none matched, all skipped).
   */
  outcome: "passed" | "failed" | "empty" | "unfinished";
  /** A number that the runner does not give is left out. */
  passed?: number;
  failed?: number;
  skipped?: number;
  /** Lint or type errors, or suites and packages that could not load or compile. */
  errors?: number;
  failures: FailedTest[];
  /** The files or packages behind `errors`, where the runner names them. */
  unloaded?: string[];
}

export const COUNTS = ["passed", "failed", "skipped", "errors"] as const;
export type Count = (typeof COUNTS)[number];
export const MAX_FAILURES = 200;
