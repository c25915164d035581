import type { Proposal } from "../../transcript/access";
import type { ChatEvent, EventOf, ToolCall } from "../../transcript/events";
import type { CheckRun, Facts, Failure } from "../../transcript/facts";
import { unwrapped } from "../../transcript/messages";
import type { ProbeName, Reading, ReadingOf } from "../../transcript/readings";
import { rejudged } from "./run-results";

/** One run of a verify command. */
export interface Verification {
  command: string;
  runs: CheckRun[];
  /** Of its parts that are no checks. */
  exits: (number | undefined)[];
  /** It was not run, as the checks with these keys had just passed. */
  fresh?: string[];
}

/** A call with the raw evidence of what it did. It holds neither the result's first line nor a tool's conclusions. */
export interface Exchange extends Pick<Facts, "exit" | "empty" | "jobs" | "wrote" | "didWork"> {
  seq: number;
  at: number;
  durationMs: number;
  call: ToolCall;
  /** The same for calls with the same tool and input. */
  identity: string;
  failure?: Failure;
  output: string;
  checks: CheckRun[];
  verifications: Verification[];
  /** It asked about a job that had not ended. */
  polled: boolean;
  /** The plan that the user approved in the place of the call's own. */
  approved?: Proposal;
}

/** What one event adds, read once for all of the recount. */
export interface Posting {
  event: ChatEvent;
  /** For a `tool_start`: its call. */
  started?: ToolCall;
  exchange?: Exchange;
  /** A reading of the workspace's content. */
  scan?: ReadingOf<"files">;
  /** A change to a file that is certainly the agent's own. */
  edit?: Pick<EventOf<"snapshot">, "path" | "before" | "after" | "mode" | "modeAfter">;
  checks: CheckRun[];
  /** The model has answered, or the user has spoken. */
  endsRound: boolean;
  /** For a `relayed` event: what the other agent's own event adds. */
  inner?: Posting;
  isOthers?: true;
}

export interface Ledger {
  requests: number;
  lastRequestSeq?: number;
  /** The calls of the last reply. */
  calls: Map<
    string,
    { call: ToolCall; starts: EventOf<"tool_start">[]; snapshot?: EventOf<"snapshot">; approved?: Proposal }
  >;
  observed: { [Kind in Reading["kind"]]?: ReadingOf<Kind> & { seq: number } };
  task: {
    seq: number;
    spentBefore: number;
    since: number;
    budgetMs?: number;
    maxTurns: number;
    firstTurn: number;
  };
  /** The time of the last event that cannot have been written while recovering from a crash. */
  aliveAt: number;
}

export function emptyLedger(): Ledger {
  const task = { seq: 0, spentBefore: 0, since: 0, maxTurns: 0, firstTurn: 1 };
  return { requests: 0, calls: new Map(), observed: {}, task, aliveAt: 0 };
}

export function post(ledger: Ledger, event: ChatEvent): Posting {
  const endsRound = event.type === "user" || (event.type === "reply" && !event.discarded);
  const posting: Posting = { event, checks: [], endsRound };
  const { seq, at } = event;
  const { task } = ledger;
  if (event.type === "relayed") return { ...posting, inner: postOthers(ledger, event) };
  const made = "callId" in event ? ledger.calls.get(event.callId ?? "") : undefined;
  if (/^(user|resume|request|reply|tool_start|part_start|proof_start|subagent_\w+)$/.test(event.type))
    ledger.aliveAt = at;
  if (event.type === "user") Object.assign(task, { seq, spentBefore: 0, budgetMs: event.timeBudgetMs });
  if (event.type === "user" || event.type === "resume")
    Object.assign(task, { since: at, maxTurns: event.maxTurns, firstTurn: ledger.requests + 1 });
  if (event.type === "task_end")
    task.spentBefore += (event.reason === "interrupted" ? ledger.aliveAt : at) - task.since;
  if (event.type === "request") Object.assign(ledger, { requests: ledger.requests + 1, lastRequestSeq: seq });
  if (event.type === "reply") {
    const calls = event.content.filter((block) => block.type === "tool_use");
    ledger.calls = new Map(calls.map((call) => [call.id, { call, starts: [] }]));
  }
  if (event.type === "snapshot" && made && !event.observed) made.snapshot = event;
  if (event.type === "snapshot" && event.observed && !event.doubt && !event.output) posting.edit = event;
  if (event.type === "answer" && made) made.approved = event.plan;
  if (event.type === "tool_start" && made) {
    made.starts.push(event);
    posting.started = made.call;
  }
  if (event.type === "tool_result" && made) {
    const exchange = (posting.exchange = exchangeOf(event, made.call, made.starts, made.snapshot?.path));
    if (exchange.wrote) posting.edit = made.snapshot ?? { path: exchange.wrote.path, before: "not logged" };
    exchange.approved = made.approved;
    posting.checks = exchange.checks;
  }
  if (event.type === "proof" && event.on === "final")
    posting.checks = event.checks.map((run) => rejudged(run));
  if (event.type === "observation") {
    const { reading } = event;
    Object.assign(ledger.observed, { [reading.kind]: { seq, ...reading } });
    if (reading.kind === "files") posting.scan = reading;
    if (reading.kind === "job_end") posting.checks = reading.checks.map((run) => rejudged(run));
  }
  return posting;
}

function postOthers(ledger: Ledger, event: EventOf<"relayed">): Posting {
  const { aliveAt, calls } = ledger;
  if (event.call && !calls.has(event.call.id)) calls.set(event.call.id, { call: event.call, starts: [] });
  const posting = post(ledger, unwrapped(event));
  ledger.aliveAt = aliveAt;
  return { ...posting, isOthers: true };
}

function exchangeOf(
  { seq, at, durationMs, text, failure, facts }: EventOf<"tool_result">,
  call: ToolCall,
  starts: EventOf<"tool_start">[],
  snapshotOf: string | undefined,
): Exchange {
  const { exit, empty, jobs, didWork } = facts;
  // A check that is the whole line has the line's exit code.
  const checks = (facts.checks ?? []).map((run) =>
    rejudged(run, run.command === call.input.command ? exit : undefined),
  );
  const verifications = facts.verifies?.map(({ command, steps, runs, fresh }) => ({
    ...{ command, fresh, exits: steps.map((step) => step.exit) },
    runs: runs.flatMap((index) => checks[index] ?? []),
  }));
  return {
    ...{ seq, at, durationMs, call, exit, empty, jobs, didWork, checks },
    verifications: verifications ?? olderVerifications(starts, checks),
    identity: JSON.stringify(call.name) + canonical(call.input),
    failure: failure ?? (exit ? "command_failed" : undefined),
    output: text.slice(text.indexOf("\n") + 1),
    wrote: facts.wrote ?? (snapshotOf === undefined || failure ? undefined : { path: snapshotOf }),
    polled: call.name === "job" && !!facts.expectedRepeat,
  };
}

/** In formats before 4, a verify command is known by the last run that began with it. */
function olderVerifications(starts: EventOf<"tool_start">[], checks: CheckRun[]): Verification[] {
  return starts.flatMap(({ verify: command, at }) => {
    const run = checks.findLast(({ startedAt, evidence }) => startedAt === at && !evidence);
    return command !== undefined && run ? { command, runs: [run], exits: [run.exit] } : [];
  });
}

function canonical(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}:${canonical(inner)}`);
  return Array.isArray(value) ? `[${entries.join()}]` : `{${entries.sort().join()}}`;
}

export function spentMs({ task, observed }: Ledger): number {
  return task.spentBefore + (observed.clock?.now ?? 0) - task.since;
}

/** With `ageMs` for an old reading and without for a current one. Nothing if there is none since `noOlderThan`. */
export function lateness(
  { observed: { clock } }: Ledger,
  probe: ProbeName,
  noOlderThan = 0,
): { ageMs?: number } | undefined {
  const late = clock?.late.find((each) => each.probe === probe);
  if (!clock || !late) return {};
  return (late.readAt ?? -1) >= noOlderThan ? { ageMs: clock.now - (late.readAt ?? 0) } : undefined;
}
