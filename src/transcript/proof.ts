import * as z from "zod";
import { checkRunSchema, scopeSchema } from "./facts";

/** One of the checks that the project itself asks for. */
export const projectCheckSchema = z.object({
  /** The line that runs it. A required check that only has a pattern has none. */
  command: z.string().optional(),
  /** Other spellings of it: for when its program is not found, and for when it must say how many tests it ran. */
  fallback: z.string().optional(),
  counting: z.string().optional(),
  name: z.string().optional(),
  /** The checks that the line runs. */
  parts: z.array(z.object({ command: z.string(), cwd: z.string(), scope: z.array(scopeSchema).optional() })),
});
export type ProjectCheck = z.infer<typeof projectCheckSchema>;

export const weakeningSchema = z.object({
  path: z.string(),
  what: z.string(),
  /** The tests that it is about. */
  tests: z.array(z.string()).optional(),
});
export type Weakening = z.infer<typeof weakeningSchema>;

export const newTestSchema = z.object({ name: z.string(), path: z.string(), line: z.number() });
export type NewTest = z.infer<typeof newTestSchema>;

const testSchema = newTestSchema.omit({ line: true });
export const renamingSchema = z.object({ from: testSchema, to: testSchema });
export type Renaming = z.infer<typeof renamingSchema>;

/** A run that Tally makes of its own accord. */
export const trialFields = {
  command: z.string(),
  /** The files as they are, as they were when the work began, or those with the tests as they are. */
  on: z.enum(["final", "old", "old with new tests"]),
};
export type Trial = z.infer<z.ZodObject<typeof trialFields>>;

/** Why such a run has no result. */
const gapSchema = z.enum([
  "needs approval",
  "turned off",
  "skipped",
  "slow",
  "job",
  "not found",
  "dependencies",
  "build output",
  "no old files",
  "blocked",
]);
export type Gap = z.infer<typeof gapSchema>;

export const proofFields = {
  ...trialFields,
  /** Missing if it was never begun. */
  callId: z.string().optional(),
  checks: z.array(checkRunSchema),
  gap: gapSchema.optional(),
  output: z.string(),
  durationMs: z.number(),
};

export const VERDICTS = [
  "failing",
  "nothing_to_check",
  "unverified",
  "review",
  "no_worse",
  "verified",
] as const;
export type Verdict = (typeof VERDICTS)[number];

const count = z.number().optional();
const names = z.array(z.string());

export const receiptSchema = z.object({
  version: z.literal(1),
  verdict: z.enum(VERDICTS),
  /** The first few hundred. */
  files: z.array(
    z.object({
      path: z.string(),
      change: z.enum(["added", "changed", "removed"]),
      added: count,
      removed: count,
    }),
  ),
  fileCount: z.number(),
  checks: z.array(
    z.object({
      command: z.string(),
      cwd: z.string(),
      result: z.enum(["passed", "failed", "timed_out", "empty", "flaky", "stale", "unknown", "not_run"]),
      ...{ passed: count, failed: count, skipped: count, errors: count },
      /** It is one of the project's checks, or is seen to cover one. */
      required: z.boolean(),
      /**
       * For a failure that names no test, such as code that does not compile: whether it was there before. `unmatched`:
       * the command failed before too, and nothing tells whether for the same cause.
       */
      unnamed: z.enum(["new", "old", "unmatched", "unknown"]).optional(),
      stoppedEarly: z.boolean().optional(),
      /** It is stale because files changed while it ran. */
      mixed: z.boolean().optional(),
    }),
  ),
  tests: z.object({
    ...{ broken: names, alreadyFailing: names, fixed: names, proving: names, notProving: names },
    /** They fail, and it is not known whether they did before. */
    failing: names,
    /** New tests that cannot be loaded or compiled without the change, and those that were not tried without it. */
    notLoading: names,
    untried: names,
  }),
  /** Where the tests above are, if that is known. */
  places: z.array(z.object({ name: z.string(), path: z.string(), line: z.number().optional() })),
  weakened: z.array(weakeningSchema.pick({ path: true, what: true })),
  openTodos: names,
  /** The verify commands that failed, and were then changed or dropped. */
  droppedVerifies: names,
  /** The commands of the running jobs that began before the latest edit. */
  oldJobs: names,
  /** The runs that would settle what is open. `offered` is false where a click could not help. */
  missing: z.array(z.object({ ...trialFields, gap: gapSchema.optional(), offered: z.boolean() })),
  /** The time that Tally's own runs took in this task. */
  provingMs: z.number(),
});
export type Receipt = z.infer<typeof receiptSchema>;
