import type { LineValues } from "../../block/lines";
import { lastingOf } from "../../rules/lasting";
import { sum } from "../../text/counts";
import { shortHash, steady } from "../../text/hash";
import { isFarApart, totalDuration } from "../../text/time";
import { isFromUser } from "../../transcript/messages";
import { nameCall, traitsOf } from "../../transcript/tool-traits";
import type { CounterBook } from "./counter-book";
import { type Book, type Expected, soFar, these, whole } from "./expected";
import type { Exchange, Ledger, Posting } from "./ledger";

type Edit = NonNullable<Posting["edit"]>;

/** The calls made, the files that they edited, and the jobs that they left. */
export function createCallBook(ledger: Ledger): Book {
  const results: number[] = [];
  const perTool = new Map<string, number>();
  const outcomes = { failed: 0, notRun: 0 };
  let offered: string[] = [];
  /** Each file that differs, with the first edit that made it so. */
  let edited = { firsts: new Map<string, Edit>(), seqs: [] as number[] };
  const jobs = new Map<number, { command: string; since: number; seq: number }>();
  let lastEditSeq = -1;
  let ended: { id: number; exit?: number; seq: number; toldAt: number }[] = [];

  function add({ seq, call, failure }: Exchange): void {
    results.push(seq);
    const tool = offered.includes(call.name) ? call.name : "unknown_tool";
    perTool.set(tool, (perTool.get(tool) ?? 0) + 1);
    outcomes.failed += Number(failure !== undefined);
    outcomes.notRun += Number(failure === "refused" || failure === "not_run");
  }

  function addJobs({ seq, at, durationMs, jobs: started = [] }: Exchange): void {
    for (const { id, command } of started) jobs.set(id, { command, since: at - durationMs, seq });
  }

  function addEdit(edit: Edit, seq: number): void {
    const first = edited.firsts.get(edit.path) ?? edit;
    const hasOtherMode = edit.modeAfter !== undefined && edit.modeAfter !== first.mode;
    if (edit.after !== first.before || hasOtherMode) edited.firsts.set(edit.path, first);
    else edited.firsts.delete(edit.path);
    edited.seqs.push(seq);
    lastEditSeq = seq;
  }

  return {
    fold({ event, exchange, edit, endsRound, isOthers }) {
      if (event.type === "epoch") offered = event.tools.map(({ name }) => name);
      if (event.type === "user") edited = { firsts: new Map(), seqs: [] };
      if (edit) addEdit(edit, event.seq);
      if (event.type === "reply" && endsRound) ended = ended.filter(({ toldAt }) => toldAt > ledger.requests);
      if (event.type === "observation" && event.reading.kind === "job_end" && jobs.delete(event.reading.id))
        ended.push({ ...event.reading, seq: event.seq, toldAt: ledger.requests + 1 });
      if (exchange) addJobs(exchange);
      if (exchange && !isOthers) add(exchange);
    },
    lines: {
      turn: () => [[{ number: ledger.requests + 1 }, these(ledger.lastRequestSeq)]],
      tool_calls([claim]) {
        const tools = [...perTool].sort((a, b) => b[1] - a[1]).map(([tool, count]) => ({ tool, count }));
        const others = sum(tools.splice(claim?.tools?.length || Infinity), ({ count }) => count) || undefined;
        const [failed, notRun] = [outcomes.failed || undefined, outcomes.notRun || undefined];
        return [[{ total: results.length, tools, others, failed, notRun }, soFar(results)]];
      },
      edited() {
        const first: string[] = [];
        for (const path of edited.firsts.keys()) if (first.push(path) === 20) break;
        const files = whole(first, edited.firsts.size);
        return [[files && { count: files.total, files }, soFar(edited.seqs)]];
      },
      jobs() {
        const now = ledger.observed.clock?.now ?? 0;
        const running = whole(
          [...jobs].map(([id, { command, since, seq }]) => ({
            id,
            command,
            forMs: now - since,
            age: lastEditSeq > seq ? ("started before the latest edit" as const) : undefined,
          })),
        );
        const value = {
          count: running?.total,
          running,
          ended: whole(ended.map(({ id, exit }) => ({ id, exit }))),
        };
        const seqs = [...jobs.values(), ...ended].map(({ seq }) => seq);
        return [[seqs.length > 0 && value, these(...seqs)]];
      },
    },
  };
}

/** What was unusual about the last reply's calls. */
export function createPaceBook(): Book {
  const earlier = new Map<string, Exchange[]>();
  const failures = new Map<"permanent" | "passing", Exchange>();
  let oddities: { slow?: Expected<"vigilance">; silent?: Expected<"vigilance"> } = {};
  let emptySearches: number[] = [];
  let justSearched = false;

  function compareWithPast(exchange: Exchange): void {
    const { durationMs: tookMs, identity, exit, empty } = exchange;
    const past = earlier.get(identity) ?? [];
    earlier.set(identity, [...past.slice(-4), exchange]);
    if (past.length === 0) return;
    const usualMs = past.map((each) => each.durationMs).sort((a, b) => a - b)[past.length >> 1] ?? 0;
    const [call, sources] = [nameCall(exchange.call), these(...[...past, exchange].map(({ seq }) => seq))];
    if (tookMs > Math.max(4 * usualMs, usualMs + 1000))
      oddities.slow = [{ call, tookMs, against: past.length === 1 ? "before" : "usually", usualMs }, sources];
    if (exit === 0 && empty && !past.at(-1)?.empty && (tookMs < 250 || 4 * tookMs < usualMs))
      oddities.silent = [{ call, output: "no output" }, sources];
  }

  return {
    fold({ event, exchange, endsRound }) {
      if (event.type === "user") emptySearches = [];
      if (endsRound) {
        failures.clear();
        [oddities, justSearched] = [{}, false];
      }
      if (!exchange) return;
      const { failure, identity, exit, jobs } = exchange;
      const { searches, waits } = traitsOf(exchange.call.name);
      const kind = kindOfFailure(exchange);
      if (kind) failures.set(kind, exchange);
      for (const [each, failed] of failures)
        if (!failure && failed.identity === identity) failures.delete(each);
      if (!failure && searches) {
        justSearched = true;
        if (exchange.empty) emptySearches.push(exchange.seq);
        else emptySearches = [];
      }
      if (!waits && !jobs && (!failure || failure === "timeout" || exit !== undefined))
        compareWithPast(exchange);
    },
    lines: {
      vigilance: () => [oddities.slow, oddities.silent].filter((each) => each !== undefined),
      persistence: () => [
        ...[...failures].map(([failure, { call, seq }]): Expected<"persistence"> => [
          { call: nameCall(call), failure },
          these(seq),
        ]),
        [
          justSearched && emptySearches.length > 1 && { emptySearches: emptySearches.length },
          soFar(emptySearches),
        ],
      ],
    },
  };
}

function kindOfFailure({ call, failure, exit, output, checks }: Exchange): ReturnType<typeof lastingOf> {
  if (failure === "not_found" || failure === "permission") return "permanent";
  if (failure && traitsOf(call.name).fetches)
    return failure === "timeout" ||
      /^The (server answered HTTP (408|429|50[234])|connection broke off)/.test(output)
      ? "passing"
      : undefined;
  if (!traitsOf(call.name).runsShell || !failure) return undefined;
  if (exit === undefined) return failure === "timeout" ? "passing" : undefined;
  if ([126, 127, 9009].includes(exit)) return "permanent";
  return checks.length > 0 ? undefined : lastingOf(output.replace(/\nInput: .*$/, ""));
}

/** Calls that give the same result again and again. */
export function createLoopBook(counters: CounterBook): Book {
  /** `position` is the number of the last of them among all calls. */
  const streaks = new Map<string, { exchanges: Exchange[]; position: number; timings: number[] }>();
  const successfulWork = new Set<string>();
  const raised = new Set<string>();
  const permitted = new Set<string>();
  let position = 0;
  let paused = false;

  function startAfresh(): void {
    raised.clear();
    streaks.clear();
  }

  function isMeantToRepeat({ call, failure, polled }: Exchange): boolean {
    const limited = counters.usesBy(call.id).filter(({ limit }) => limit !== undefined);
    const isWithinLimit = limited.length > 0 && limited.every(({ ordinal, limit = 0 }) => ordinal <= limit);
    return isWithinLimit || polled || failure === "not_run" || failure === "interrupted";
  }

  function add(exchange: Exchange): void {
    const { identity, didWork, failure, exit, output, checks } = exchange;
    position++;
    if (isMeantToRepeat(exchange) || permitted.has(identity)) return;
    const known = successfulWork.size;
    if (
      didWork &&
      !failure &&
      successfulWork.add(`${identity} ${exit} ${shortHash(steady(output))}`).size > known
    )
      startAfresh();
    const earlier = streaks.get(identity);
    const isSame = !!earlier?.exchanges[0] && saySame(earlier.exchanges[0], exchange);
    const timings = isSame ? earlier.timings : [];
    const timing = exit === 0 && !failure && checks.length === 0 ? totalDuration(output) : 0;
    const isNews =
      timings.every((each) => isFarApart(each, timing)) || timings.every((each) => isFarApart(timing, each));
    const exchanges = isSame && !isNews ? earlier.exchanges : [];
    streaks.set(identity, {
      exchanges,
      position,
      timings: [Math.min(timing, ...timings), Math.max(timing, ...timings)],
    });
    if (exchanges.push(exchange) < 3) raised.delete(identity);
    else raised.add(identity);
  }

  return {
    fold({ event, exchange, scan, endsRound }) {
      if (event.type === "user") permitted.clear();
      if (isFromUser(event) || exchange?.wrote || scan?.changes.some((change) => !change.assumed)) {
        startAfresh();
        successfulWork.clear();
      }
      if (event.type === "task_end") paused = event.reason === "loop";
      if (event.type === "resume" && paused) {
        raised.forEach((identity) => permitted.add(identity));
        raised.clear();
      }
      for (const identity of endsRound ? raised : [])
        if (position - (streaks.get(identity)?.position ?? 0) > 2) raised.delete(identity);
      if (exchange) add(exchange);
    },
    lines: {
      alert() {
        const all = [...raised].map((identity) => streaks.get(identity)?.exchanges ?? []);
        const loops = whole(
          all.flatMap(([first, ...rest]): LineValues["alert"]["loops"]["shown"] =>
            first
              ? [
                  {
                    call: nameCall(first.call),
                    outcome: first.failure ? "failed" : "same result",
                    times: rest.length + 1,
                  },
                ]
              : [],
          ),
        );
        return [[loops && { loops }, these(...all.flat().map(({ seq }) => seq))]];
      },
    },
  };
}

function saySame(a: Exchange, b: Exchange): boolean {
  return (
    a.failure === b.failure &&
    a.exit === b.exit &&
    (a.output === b.output || steady(a.output) === steady(b.output))
  );
}
