import * as z from "zod";

/** The keys of checks. Formats before 4 have one key by itself. */
const checkKeysSchema = z.union([z.string(), z.array(z.string())]).optional();

export function keysOf({ check = [] }: { check?: string | string[] }): string[] {
  return [check].flat();
}

const verifiable = {
  /** Identifies the item for the whole chat, through rewording and reordering. */
  key: z.number(),
  /** The model's own name for the item, if it gave one. */
  id: z.string().optional(),
  title: z.string(),
  verify: z.string().optional(),
  /** The outcome of the harness's last run of `verify` for this item. */
  verdict: z.enum(["passed", "failed"]).optional(),
  /** The checks that this run passed on, or those that kept it from passing. */
  check: checkKeysSchema,
  /** It passed, and held no test and no assertion. */
  untested: z.boolean().optional(),
};

export const todoStatusSchema = z.enum(["pending", "in_progress", "completed"]);
const todoSchema = z.object({
  ...verifiable,
  status: todoStatusSchema,
  addedByUser: z.boolean().optional(),
  tickedByUser: z.boolean().optional(),
});
export type Todo = z.infer<typeof todoSchema>;

const phaseSchema = z.object({
  ...verifiable,
  done: z.boolean(),
  /** The completed todos that stayed behind when the work moved to another phase. */
  todos: z.array(todoSchema),
});
export type Phase = z.infer<typeof phaseSchema>;

export const planSchema = z.object({
  goal: z.string().optional(),
  phases: z.array(phaseSchema),
  /** The list of the current phase. */
  todos: z.array(todoSchema),
  /** Verify commands that failed and were then changed or dropped. */
  abandoned: z.array(z.object({ title: z.string(), verify: z.string(), check: checkKeysSchema })),
  nextKey: z.number(),
});
export type Plan = z.infer<typeof planSchema>;

/** What a command asks a tool to check, apart from how it is spelt. */
export const scopeSchema = z.object({
  tool: z.string(),
  /** The files and folders that it names. With none, the tool chooses. */
  paths: z.array(z.string()),
  /** What picks tests by name. */
  filters: z.array(z.string()),
  /** All other arguments and variables, but those that only change what is printed. */
  options: z.array(z.string()),
  /** It was told to stop at a failure. */
  bails: z.boolean().optional(),
  /** It may end well and print no summary. */
  mayBeQuiet: z.boolean().optional(),
});
export type Scope = z.infer<typeof scopeSchema>;

const count = z.number().optional();
const totalsSchema = z.object({ failed: count, errors: count, passed: count, skipped: count });
export type Totals = z.infer<typeof totalsSchema>;

/** `2 failed, 361 passed`. */
export function wordTotals({ failed, errors, passed, skipped }: Totals): string {
  const counts = { failed, [errors === 1 ? "error" : "errors"]: errors, passed, skipped };
  return Object.entries(counts)
    .flatMap(([word, number]) => (number === undefined ? [] : `${number} ${word}`))
    .join(", ");
}

/** With a command's own exit status, this is all that its result follows from. */
const evidenceSchema = z.object({
  /** The lines of the runner's summary. */
  summary: z.array(z.string()),
  /** `cut`: the filter that read it stopped reading. `idle`: it was told to run nothing. `unfinished`: it showed tests and no summary, or gave up after a failure. */
  ending: z.enum(["timed out", "cut", "idle", "unfinished"]).optional(),
  /** The sandbox kept something from its line. */
  blocked: z.boolean().optional(),
  /** It is an assertion after `!`. */
  negated: z.boolean().optional(),
  /** Its own status was not seen, and its line failed. */
  lineFailed: z.boolean().optional(),
});
export type RunEvidence = z.infer<typeof evidenceSchema>;

export const checkRunSchema = z.object({
  command: z.string(),
  cwd: z.string(),
  name: z.string().optional(),
  /** `other` builds, lints or only runs. */
  kind: z.enum(["tests", "assertion", "other"]).optional(),
  /** `hidden`: it ran, and has no result, for the reason in `doubt`. */
  result: z.enum(["passed", "failed", "timed_out", "empty", "hidden"]),
  doubt: z.enum(["hid", "failed", "cut", "no summary", "blocked"]).optional(),
  /** Its own. In formats before 4, which have no `evidence`, it is that of its line. */
  exit: z.number().optional(),
  evidence: evidenceSchema.optional(),
  totals: totalsSchema.optional(),
  failing: z.array(z.object({ name: z.string(), place: z.string().optional() })).optional(),
  /** The files or packages that it could not load or compile. */
  unloaded: z.array(z.string()).optional(),
  /** Of the tests that were failing in the chat, those that it names as passing. Missing if it names none at all. */
  mended: z.array(z.string()).optional(),
  /** One for each tool that it is known to run. */
  scope: z.array(scopeSchema).optional(),
  /** A hash of the commands that prepared for it in its line, such as activating a virtual environment. */
  setup: z.string().optional(),
  /** Those of them that source a script, which may set any variable. */
  sourced: z.array(z.string()).optional(),
  startedAt: z.number(),
  endedAt: z.number(),
  /** The workspace's content when it began, as a `files` reading names it. */
  content: z.string().optional(),
  /** Files changed while it ran, so its result belongs to no one content. */
  mixed: z.boolean().optional(),
});
export type CheckRun = z.infer<typeof checkRunSchema>;

/** A check is its command and its directory. */
export function checkKey(check: { command: string; cwd: string }): string {
  return JSON.stringify([check.command, check.cwd]);
}

/** Why a run has no result. */
export function doubtOf({ result, doubt, exit }: CheckRun): CheckRun["doubt"] {
  return result === "hidden" ? (doubt ?? (exit === 0 ? "hid" : "failed")) : undefined;
}

/** One command of a line. Without `exit`, its status was not seen. */
const partSchema = z.object({ command: z.string(), exit: z.number().optional() });

const verifyRunSchema = z.object({
  command: z.string(),
  /** The parts that are no checks and had to exit with 0, and the line itself unless a filter ends it. */
  steps: z.array(partSchema),
  /** The places of its checks' runs in `checks`. */
  runs: z.array(z.number()),
  /** It was not run, as these checks had passed on the present content. */
  fresh: z.array(z.string()).optional(),
});
export type VerifyRun = z.infer<typeof verifyRunSchema>;

export const failureSchema = z.enum([
  "unknown_tool",
  "invalid_input",
  "not_found",
  "no_match",
  "ambiguous",
  "conflict",
  "unsupported",
  "permission",
  "io",
  "command_failed",
  "timeout",
  "verify_failed",
  "refused",
  "not_run",
  "interrupted",
  "tool_failed",
  "unavailable",
]);
export type Failure = z.infer<typeof failureSchema>;

/** `hash` tells one version of the skill's instructions from another. */
export const loadedSkillSchema = z.object({ name: z.string(), hash: z.string() });
export type LoadedSkill = z.infer<typeof loadedSkillSchema>;

/** What a tool call did, as data for the gauges. The model never sees these. */
export const factsSchema = z.object({
  /** A hash of the tool and its input. */
  signature: z.string(),
  /** A hash of the result, less durations and timestamps. */
  fingerprint: z.string(),
  exit: z.number().optional(),
  empty: z.boolean().optional(),
  lasting: z.enum(["permanent", "passing"]).optional(),
  /** Polling a running job, or a call within a declared limit: never a loop. */
  expectedRepeat: z.boolean().optional(),
  /** The file's content as the model now knows it. */
  seen: z.object({ path: z.string(), hash: z.string(), partial: z.boolean() }).optional(),
  wrote: z.object({ path: z.string() }).optional(),
  /** What the sandbox kept from it, in words. */
  blocked: z.array(z.string()).optional(),
  /** The first commands of a traced line, in the order in which they began. */
  parts: z.array(partSchema).optional(),
  /** It ran something other than tests that may have an effect which no scan sees, such as a build or a commit. */
  didWork: z.boolean().optional(),
  checks: z.array(checkRunSchema).optional(),
  /** The runs that it tells of. They were recorded when their job ended. */
  jobChecks: z.array(checkRunSchema).optional(),
  verifies: z.array(verifyRunSchema).optional(),
  jobs: z.array(z.object({ id: z.number(), command: z.string() })).optional(),
  plan: planSchema.optional(),
  skill: loadedSkillSchema.optional(),
  /** What is to be remembered for the rest of the chat. */
  note: z.string().optional(),
});
export type Facts = z.infer<typeof factsSchema>;
