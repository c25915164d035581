import { checkTitle } from "../../rules/checks";
import { installPlace } from "../../rules/runners";
import type { ChatEvent, EventOf, ToolCall } from "../../transcript/events";
import type { CheckRun, Facts, Failure } from "../../transcript/facts";
import type { ProbeName, Reading, ReadingOf } from "../../transcript/readings";
import { parseCommandLine } from "../../workspace/processes/command-line";

/** One command line that a call ran: its own, or a todo's verify command. */
export interface Launch {
  verify?: string;
  exit?: number;
  installed: boolean;
  checks: CheckRun[];
}

/** A call with the raw evidence of what it did. It holds neither the result's first line nor a tool's conclusions. */
export interface Exchange extends Pick<Facts, "exit" | "empty" | "jobs" | "wrote"> {
  seq: number;
  at: number;
  durationMs: number;
  call: ToolCall;
  /** The same for calls with the same tool and input. */
  identity: string;
  failure?: Failure;
  output: string;
  launches: Launch[];
  /** It asked about a job that had not ended. */
  polled: boolean;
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
}

export interface Ledger {
  requests: number;
  lastRequestSeq?: number;
  /** The calls of the last reply. */
  calls: Map<string, { call: ToolCall; starts: EventOf<"tool_start">[]; snapshot?: EventOf<"snapshot"> }>;
  jobLines: Map<number, string>;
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
  return { requests: 0, calls: new Map(), jobLines: new Map(), observed: {}, task, aliveAt: 0 };
}

export function post(ledger: Ledger, event: ChatEvent): Posting {
  const endsRound = event.type === "user" || (event.type === "reply" && !event.discarded);
  const posting: Posting = { event, checks: [], endsRound };
  const { seq, at } = event;
  const { task } = ledger;
  const made = "callId" in event ? ledger.calls.get(event.callId ?? "") : undefined;
  if (/^(user|resume|request|reply|tool_start)$/.test(event.type)) ledger.aliveAt = at;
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
  if (event.type === "tool_start" && made) {
    made.starts.push(event);
    posting.started = made.call;
  }
  if (event.type === "tool_result" && made) {
    const exchange = (posting.exchange = exchangeOf(event, made.call, made.starts, made.snapshot?.path));
    if (exchange.wrote) posting.edit = made.snapshot ?? { path: exchange.wrote.path, before: "not logged" };
    posting.checks = exchange.launches.flatMap(({ checks }) => checks);
    for (const { id, command } of exchange.jobs ?? []) ledger.jobLines.set(id, command);
  }
  if (event.type === "observation") {
    const { reading } = event;
    Object.assign(ledger.observed, { [reading.kind]: { seq, ...reading } });
    if (reading.kind === "files") posting.scan = reading;
    if (reading.kind === "job_end")
      posting.checks = reading.checks.map((run) =>
        judged(run, ledger.jobLines.get(reading.id) ?? "", reading.exit),
      );
  }
  return posting;
}

function exchangeOf(
  { seq, at, durationMs, text, failure, facts }: EventOf<"tool_result">,
  call: ToolCall,
  starts: EventOf<"tool_start">[],
  snapshotOf: string | undefined,
): Exchange {
  const { exit, empty, jobs } = facts;
  const launches = starts
    .filter(({ effect }) => effect === "run")
    .map(({ verify, at: startedAt }): Launch => {
      const line = verify ?? (typeof call.input.command === "string" ? call.input.command.trim() : "");
      const runs = (facts.checks ?? []).filter((run) => verify === undefined || run.startedAt === startedAt);
      // One call may run several verify commands, so their exit codes are logged with their runs.
      const code = verify === undefined ? exit : runs[0]?.exit;
      const { commands, valid } = parseCommandLine(code === 0 ? line : "");
      const installed = valid && commands.some(({ words }) => installPlace(words));
      return { verify, exit: code, installed, checks: runs.map((run) => judged(run, line, code)) };
    });
  return {
    ...{ seq, at, durationMs, call, exit, empty, jobs, launches },
    identity: JSON.stringify(call.name) + canonical(call.input),
    failure: failure ?? (exit ? "command_failed" : undefined),
    output: text.slice(text.indexOf("\n") + 1),
    wrote: facts.wrote ?? (snapshotOf === undefined || failure ? undefined : { path: snapshotOf }),
    polled: call.name === "job" && !!facts.expectedRepeat,
  };
}

/**
 * The run with its result worked out again from the exit code. In a line of several commands, that code may be
 * another's. The logged result is then heard only where it doubts the code, so it can never make a pass or a failure.
 */
function judged(run: CheckRun, line: string, exit: number | undefined): CheckRun {
  const { commands } = parseCommandLine(line);
  const deciding = commands.filter(({ provenBySuccess }) => provenBySuccess);
  const isAlone = run.command === checkTitle(line) || (commands.length === 1 && deciding.length === 1);
  const isDeciding = deciding.some(({ words }) => words.some((word) => run.command.includes(word)));
  const isOwn = isAlone || (isDeciding && run.result !== "hidden");
  const byExit = exit === 0 ? "passed" : exit === undefined ? "timed_out" : "failed";
  return { ...run, exit, result: isOwn ? byExit : "hidden" };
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
