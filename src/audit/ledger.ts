import { formatDuration } from "../text/time";
import type { ChatEvent, EventOf, ToolCall } from "../transcript/events";
import type { ProbeName, Reading, ReadingOf } from "../transcript/readings";
import type { Block } from "./block";
import { type Header, parseHeader } from "./header";

/** A call and its result as the model saw them. The tool's structured facts are left out on purpose. */
export interface Exchange {
  seq: number;
  at: number;
  durationMs: number;
  call: ToolCall;
  /** The same for calls with the same tool and input. */
  identity: string;
  header: Header;
  text: string;
  starts: EventOf<"tool_start">[];
}

/** A change to a file that is not ignored. */
export interface Edit {
  seq: number;
  path: string;
  at: number;
  outputOf?: string[];
}

/** What one event adds, read once for all fields. */
export interface Entry {
  event: ChatEvent;
  exchange?: Exchange;
  edits: Edit[];
  /** The model has answered, or the user has spoken. */
  endsRound: boolean;
}

export interface Ledger {
  requests: number;
  lastRequestSeq?: number;
  calls: Map<string, { call: ToolCall; starts: EventOf<"tool_start">[] }>;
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
  return {
    requests: 0,
    calls: new Map(),
    observed: {},
    task: { seq: 0, spentBefore: 0, since: 0, maxTurns: 0, firstTurn: 1 },
    aliveAt: 0,
  };
}

export function enter(ledger: Ledger, event: ChatEvent): Entry {
  const entry: Entry = {
    event,
    edits: [],
    endsRound: event.type === "user" || (event.type === "reply" && !event.discarded),
  };
  const { seq, at } = event;
  const { task } = ledger;
  if (/^(user|resume|request|reply|tool_start)$/.test(event.type)) ledger.aliveAt = at;
  switch (event.type) {
    case "user":
      ledger.task = {
        seq,
        spentBefore: 0,
        since: at,
        budgetMs: event.timeBudgetMs,
        maxTurns: event.maxTurns,
        firstTurn: ledger.requests + 1,
      };
      break;
    case "resume":
      Object.assign(task, { since: at, maxTurns: event.maxTurns, firstTurn: ledger.requests + 1 });
      break;
    case "task_end":
      task.spentBefore += (event.reason === "interrupted" ? ledger.aliveAt : at) - task.since;
      break;
    case "request":
      ledger.requests++;
      ledger.lastRequestSeq = seq;
      break;
    case "reply":
      ledger.calls = new Map(
        event.content.flatMap((call) => (call.type === "tool_use" ? [[call.id, { call, starts: [] }]] : [])),
      );
      break;
    case "tool_start":
      ledger.calls.get(event.callId)?.starts.push(event);
      break;
    case "tool_result": {
      const made = ledger.calls.get(event.callId);
      if (!made) break;
      const { text, durationMs } = event;
      const header = parseHeader(text);
      entry.exchange = {
        seq,
        at,
        durationMs,
        call: made.call,
        starts: made.starts,
        identity: JSON.stringify(made.call.name) + canonical(made.call.input),
        header,
        text,
      };
      entry.edits = header.notes.flatMap(({ shape, names: [path = ""] }) =>
        shape === "wrote §" ? [{ seq, path, at }] : [],
      );
      break;
    }
    case "observation":
      (ledger.observed as Record<string, unknown>)[event.reading.kind] = { seq, ...event.reading };
      if (event.reading.kind === "files")
        entry.edits = event.reading.changes.map((change) => ({ ...change, seq }));
      break;
    default:
  }
  return entry;
}

function canonical(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}:${canonical(inner)}`);
  return Array.isArray(value) ? `[${entries.join()}]` : `{${entries.sort().join()}}`;
}

export function spentMs({ task, observed }: Ledger): number {
  return task.spentBefore + (observed.clock?.now ?? 0) - task.since;
}

/** How the block marks an old reading: empty if it is current, nothing if there has never been one. */
export function lateness(
  { observed: { clock } }: Ledger,
  probe: ProbeName,
  noOlderThan = 0,
): string | undefined {
  const late = clock?.late.find((each) => each.probe === probe);
  if (!clock || !late) return "";
  return late.readAt === undefined || late.readAt < noOlderThan
    ? undefined
    : ` (as of ${formatDuration(clock.now - late.readAt)} ago)`;
}

export function nameCall({ name, input }: ToolCall, block: Block): string {
  if (name === "run_command" && typeof input.command === "string") return block.name(input.command);
  const field = ["pattern", "path", "name"].find((each) => typeof input[each] === "string");
  return (
    (/^[a-z_]{1,20}$/.test(name) ? name : block.name(name)) +
    (field ? ` ${block.name(input[field] as string)}` : "")
  );
}
