import * as z from "zod";

const verifiable = {
  /** Identifies the item for the whole chat, through rewording and reordering. */
  key: z.number(),
  /** The model's own name for the item, if it gave one. */
  id: z.string().optional(),
  title: z.string(),
  verify: z.string().optional(),
  /** The outcome of the harness's last run of `verify` for this item. */
  verdict: z.enum(["passed", "failed"]).optional(),
  /** The check that this run was recorded as. */
  check: z.string().optional(),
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
  abandoned: z.array(z.object({ title: z.string(), verify: z.string(), check: z.string().optional() })),
  nextKey: z.number(),
});
export type Plan = z.infer<typeof planSchema>;

export const checkRunSchema = z.object({
  command: z.string(),
  cwd: z.string(),
  name: z.string().optional(),
  /** `hidden`: the check ran in a command line whose exit code is not its own. */
  result: z.enum(["passed", "failed", "timed_out", "hidden"]),
  exit: z.number().optional(),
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
  /** It ran an installer, which succeeded. */
  installed: z.boolean().optional(),
  checks: z.array(checkRunSchema).optional(),
  jobs: z.array(z.object({ id: z.number(), command: z.string() })).optional(),
  plan: planSchema.optional(),
  skill: loadedSkillSchema.optional(),
  /** What is to be remembered for the rest of the chat. */
  note: z.string().optional(),
});
export type Facts = z.infer<typeof factsSchema>;
