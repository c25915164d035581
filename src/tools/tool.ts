import * as z from "zod";
import type { Stretch } from "../checks/stretch";
import type { Confinement, Request } from "../sandbox/confinement";
import type { Sandbox } from "../sandbox/sandbox";
import type { Wish } from "../sandbox/wishes";
import type { ChatRecord, Records } from "../context/records";
import type { SkillShelf } from "../skills/shelf";
import { quote } from "../text/quote";
import { restoreTags } from "../text/tags";
import type { Approval, CallAccess, Consultation } from "../transcript/access";
import type { Image, ToolCall, ToolSpec } from "../transcript/events";
import type { CheckRun, Facts, Failure, Plan } from "../transcript/facts";
import type { Rules } from "../transcript/readings";
import type { Keys } from "../transcript/secrets";
import type { OutputFile } from "../workspace/output/files";
import type { Job } from "../workspace/processes/jobs";
import type { LiveCommands } from "../workspace/processes/live-commands";
import type { Shell } from "../workspace/processes/shell";
import type { Workspace } from "../workspace/workspace";

/** A failure that the model can act on. It reaches the model as text, with no stack trace. */
export class ToolError extends Error {
  constructor(
    readonly kind: Failure,
    message: string,
    readonly fix?: string,
  ) {
    super(message);
  }
}

export function stoppedBeforeRunning(): ToolError {
  return new ToolError("not_run", "The user stopped the task before this ran.");
}

/** What a call has done so far. It is filled in as the call goes, so that a failure loses none of it. */
export interface Report {
  facts: Omit<Facts, "signature" | "fingerprint">;
  /** Parts of the result's first line, which only the harness writes. */
  notes: string[];
  diff?: string;
  image?: Image;
}

/** A command, or with an empty line the call of an MCP tool. */
export interface Work {
  line: string;
  cwd: string;
  found?: Stretch;
}

export type RanOn = Pick<CheckRun, "content" | "mixed">;

/** The time in which changes to files are put down to some work. */
export interface Span {
  /** Records what these commands changed, while the rest of their line waits. Returns what their checks ran on. */
  step(ran: Stretch): Promise<RanOn>;
  /** The same for the last commands, or for work that has none. */
  end(ran?: Stretch, exit?: number): Promise<RanOn>;
  /** The work, or what it left running, goes on as a job. Returns the function to call once all of it is gone. */
  detach(): () => void;
}

/** Leave to run a command line. */
export interface Permit {
  /** When it was put on record. */
  startedAt: number;
  /** The places, among the line's commands, of those that need `admit` each time. */
  held: number[];
  /** Counts one command that is about to start. Throws a `ToolError` if it may not. */
  admit(words: string[], areExpanded: boolean): Promise<void>;
  isSandboxed?: boolean;
}

export interface ToolContext {
  callId: string;
  workspace: Workspace;
  signal: AbortSignal;
  report: Report;
  /** Throws a `ToolError` unless the access is allowed. `holdable` gives the commands of a line that can wait to be counted. */
  permit(access: CallAccess, holdable?: () => number[]): Promise<Permit>;
  /** The same for a further access of a call that has begun, which is not counted again. */
  permitMore(access: CallAccess): Promise<void>;
  /** Runs a subagent to its end, and gives its report. */
  delegate?: (
    task: string,
    agent: string,
    call: Pick<ToolContext, "callId" | "report" | "signal" | "maxTokens">,
  ) => Promise<string>;
  /** Gives nothing if there is nobody to ask. */
  consult(matter: Consultation): Promise<Approval | undefined>;
  /** Asks the user, if there is one, for more than the sandbox gives. The answer holds for the rest of the chat. */
  wish(wish: Wish): Promise<boolean>;
  /** Prepares the sandbox for a command whose permit calls for it. */
  confine(request: Pick<Request, "roots" | "cwd" | "runsGit" | "within" | "ask">): Promise<Confinement>;
  /** Whether reading the file needs no approval. */
  mayRead(path: string): boolean;
  /** The file as the model last knew it. */
  seen(path: string): Facts["seen"];
  plan(): Plan;
  /** In plan mode, a plan needs the user's approval. */
  isPlanning: boolean;
  declaredChecks: Rules["checks"];
  /** Whether a check with this key has run in the chat. */
  isCheck(key: string): boolean;
  /** The runs that show these checks passing on the present content, if all of them do. It takes a scan to know. */
  freshPasses(keys: string[]): Promise<CheckRun[] | undefined>;
  /** The names of the tests that are failing. */
  failingTests(): string[];
  verifyTimeoutMs: number;
  processes: Processes;
  /** A subagent has only those that it started. */
  mayUseJob(id: number): boolean;
  shell: Shell;
  skills: SkillShelf;
  /** Puts the file's content on record, flushed, and then lets `write` replace it. `before` is missing for a new file. */
  recordEdit(
    path: string,
    before: Buffer | undefined,
    after: Buffer,
    write: () => Promise<void>,
  ): Promise<void>;
  /** Records the workspace before work that `permit` has just allowed. */
  recordWork(work: Work): Promise<Span>;
  /** The most that the result's text may cost, by `estimateTokens`. */
  maxTokens: number;
  seesImages: boolean;
  /** The images that are in the model's view, with those of this round. */
  images(): Image[];
  records: Records;
  /** Those of them that the model has before it with nothing left out, in time order. */
  inView(): ChatRecord[];
  /** A part of a secret cannot be recognised, so text is redacted before it is cut or matched. */
  keys: Keys;
}

export interface Tool {
  /** What the model is told about it. */
  spec: ToolSpec;
  /** `none`: it only changes the chat's own state, and asks `permit` for anything more. */
  effect: "none" | "read" | "write" | "run";
  /** The input is as the model sent it. */
  run(input: ToolCall["input"], context: ToolContext): Promise<string>;
}

interface Definition<Input> extends Pick<Tool, "effect"> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  run(input: Input, context: ToolContext): Promise<string>;
}

// Bounds are enforced when a call arrives. Sent with every request, they would only cost tokens, and
// some servers turn them into enormous grammars.
const UNSENT = /^(\$schema|(min|max)(Length|Items|imum)|exclusiveMinimum|additionalProperties)$/;

/** One of Tally's own tools. Its schema gives both what the model is told and the check of each call. */
export function defineTool<Input>(definition: Definition<Input>): Tool {
  const { name, description, input, effect } = definition;
  const json = JSON.stringify(z.toJSONSchema(input), (key, value: unknown) =>
    UNSENT.test(key) ? undefined : value,
  );
  const spec = { name, description, input_schema: JSON.parse(json) as ToolSpec["input_schema"] };
  return {
    spec,
    effect,
    async run(given, context) {
      const checked = checkInput(spec, input, given);
      // Such a tool asks for nothing itself, and a counter may still limit it.
      if (effect === "none") await context.permit({ effect: "count" });
      return definition.run(checked, context);
    },
  };
}

export function fieldsOf({ input_schema }: ToolSpec): string[] {
  return Object.keys(input_schema.properties as object);
}

function checkInput<Input>(spec: ToolSpec, schema: z.ZodType<Input>, given: ToolCall["input"]): Input {
  // Many models write null for a field that they mean to leave out.
  const tidy = (_: string, value: unknown): unknown =>
    typeof value === "string" ? restoreTags(value) : (value ?? undefined);
  const fields = fieldsOf(spec);
  const parsed = schema.safeParse(JSON.parse(JSON.stringify(given, tidy)), { jitless: true });
  // Ignoring a field such as `workdir` would run the call somewhere that the model did not mean.
  const strays = Object.keys(given).filter((field) => !fields.includes(field));
  if (parsed.success && strays.length === 0) return parsed.data;
  const problems = [
    ...strays.map((field) => `${quote(field)}: no such field`),
    ...(parsed.error?.issues ?? []).map(({ path, message }) => `${path.join(".")}: ${message}`),
  ];
  throw new ToolError(
    "invalid_input",
    problems.slice(0, 5).join("\n"),
    `${spec.name} takes ${fields.join(", ")}.`,
  );
}

/** What outlives a call. */
export interface Processes {
  jobs: Map<number, Job>;
  live: LiveCommands;
  /** Loaded and started when a command first needs it. */
  sandbox?: Promise<Sandbox>;
  keys: Keys;
  newOutputFile: () => OutputFile;
  nextJobId(): number;
  environment(): NodeJS.ProcessEnv;
  onJobEnd(end: { id: number; exit?: number; checks: NonNullable<Facts["checks"]> }): void;
}
