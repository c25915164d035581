import * as z from "zod";
import { checkRunSchema } from "./facts";
import { newTestSchema, projectCheckSchema, renamingSchema, weakeningSchema } from "./proof";
import { pinnedSchema } from "./view";

const probeSchema = z.enum(["git", "files", "outside", "editor", "problems"]);
export type ProbeName = z.infer<typeof probeSchema>;

const counterRuleSchema = z.object({
  name: z.string(),
  tool: z.string(),
  match: z.record(z.string(), z.string()),
  by: z.string().optional(),
  limit: z.number().optional(),
  atLimit: z.enum(["block", "warn", "ask"]),
  scope: z.enum(["chat", "task"]),
  question: z.string().optional(),
  labels: z.array(z.string()).optional(),
});
export type CounterRule = z.infer<typeof counterRuleSchema>;

const rulesSchema = z.object({
  counters: z.array(counterRuleSchema),
  checks: z.array(
    z.object({
      name: z.string(),
      match: z.string(),
      command: z.string().optional(),
      required: z.boolean().optional(),
    }),
  ),
});
export type Rules = z.infer<typeof rulesSchema>;

export const MOST_CHANGES_NAMED = 200;

const fileChangeSchema = z.object({
  path: z.string(),
  /** The start of the content's hash, with an `x` if the file can be run. Missing where there is no file. */
  before: z.string().optional(),
  after: z.string().optional(),
  /** No scan saw it: a command installed packages, perhaps outside the workspace. */
  assumed: z.boolean().optional(),
});
export type FileChange = z.infer<typeof fileChangeSchema>;

/** What the harness saw outside the conversation. The clock is logged each turn, the rest when they change. */
export const readingSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("clock"),
    now: z.number().min(-1e15).max(1e15),
    offsetMinutes: z.number().min(-1440).max(1440),
    /** The probes that failed or did not answer in time, each with when it last did. */
    late: z.array(z.object({ probe: probeSchema, readAt: z.number().optional() })),
  }),
  z.object({
    kind: z.literal("workspace"),
    roots: z.array(z.string()),
    os: z.string(),
    shell: z.string(),
    trusted: z.boolean(),
  }),
  z.object({
    kind: z.literal("git"),
    repository: z.object({ branch: z.string().optional(), changed: z.number() }).optional(),
  }),
  z.object({
    kind: z.literal("editor"),
    active: z.object({ path: z.string(), lines: z.tuple([z.number(), z.number()]).optional() }).optional(),
    unsaved: z.array(z.string()),
  }),
  z.object({
    kind: z.literal("problems"),
    errors: z.number(),
    newErrors: z.number(),
    files: z.array(z.string()),
    /** Edited files that no language server has reported on since. */
    unchecked: z.array(z.string()),
  }),
  /** `AGENTS.md` and the memory file. */
  z.object({ kind: z.literal("instructions"), files: z.array(pinnedSchema) }),
  /** The loaded skills that are no longer, on disk, as the model got them. */
  z.object({ kind: z.literal("skills"), changed: z.array(z.string()) }),
  z.object({ kind: z.literal("outside"), paths: z.array(z.string()) }),
  z.object({
    kind: z.literal("files"),
    /** The same whenever the workspace holds the same, checks' outputs aside. */
    content: z.string().optional(),
    /** Why there is no record of the workspace. */
    problem: z.string().optional(),
    /** Since the reading before. */
    changes: z.array(fileChangeSchema),
    unnamed: z.number().optional(),
  }),
  /** It is read only while the work has changed no file. */
  z.object({ kind: z.literal("project"), checks: z.array(projectCheckSchema) }),
  /** What the work's diff does to the tests. `mayLose` is set when only a count can tell that all of them still run. */
  z.object({
    kind: z.literal("tests"),
    weakened: z.array(weakeningSchema),
    added: z.array(newTestSchema),
    renamed: z.array(renamingSchema),
    mayLose: z.boolean().optional(),
  }),
  z.object({
    kind: z.literal("job_end"),
    id: z.number(),
    exit: z.number().optional(),
    checks: z.array(checkRunSchema),
  }),
  z.object({
    kind: z.literal("rules"),
    rules: rulesSchema,
    /** Set when the file is broken; `rules` are then the last good ones. */
    problem: z.object({ line: z.number(), message: z.string() }).optional(),
  }),
]);
export type Reading = z.infer<typeof readingSchema>;
export type ReadingOf<Kind extends Reading["kind"]> = Extract<Reading, { kind: Kind }>;

/** The `shell` of a workspace reading for the PowerShell that comes with Windows, which has no `&&`. */
export const OLD_POWERSHELL = "powershell 5.1";
