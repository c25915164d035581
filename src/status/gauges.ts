import { type LineName, linesOn, type LineValues, type Value } from "../block/lines";
import { renderBlock, type Rendered, type Room } from "../block/render";
import type { ChatFacts } from "../facts/facts";
import { isFinished } from "../facts/plan";
import { type Age, ageOf } from "../facts/task";
import { sum } from "../text/counts";
import { formatClock } from "../text/time";
import { nameCall } from "../transcript/tool-traits";
import { checkLine, isPassing, liveChecks, rankChecks } from "./checks";
import { counterLine } from "./counters";
import { firstOf, names } from "./lists";
import { planLine, todosLine } from "./plan";
import { weakenings } from "./standing";

/** Reads the values of one kind of line off the facts. A line with nothing to say is left out. */
type Gauge<Name extends LineName> = (
  facts: ChatFacts,
  room: Room,
) => Maybe<LineValues[Name]> | Maybe<LineValues[Name]>[];
type Maybe<Value> = Value | false | undefined;

/** As shares of the time budget or of the turns. */
const LITTLE_LEFT = 0.2;
const PLENTY_LEFT = 0.5;
/** More empty searches in a row than this are no longer bad luck. */
const GIVE_UP_AFTER = 5;

/** The lines for the next turn, as of the last clock reading. */
export function statusLines(facts: ChatFacts, off: readonly string[]): Rendered[] {
  return renderBlock((room) =>
    linesOn(off).flatMap((line) =>
      [GAUGES[line](facts, room)].flat().flatMap((value) => (value ? ({ line, ...value } as Value) : [])),
    ),
  );
}

const GAUGES: { [Name in LineName]: Gauge<Name> } = {
  turn: ({ task }) => ({ number: task.turn + 1 }),

  // It has no switch, or the block would pass for the full record.
  context({ outOfView }, { items }) {
    const { turns, messages, stubs } = outOfView.current().absent();
    const value = {
      turns: firstOf(turns, Math.min(items, 6)),
      messages: messages || undefined,
      stubs: stubs || undefined,
    };
    return turns.length + messages + stubs > 0 && value;
  },

  time: ({ task, readings: { clock } }) =>
    clock && {
      clock: formatClock(clock.now, clock.offsetMinutes),
      runningMs: clock.now - task.startedAt,
      budgetMs: task.budgetMs,
    },

  workspace({ readings }, room) {
    if (!readings.workspace) return { state: "unknown" };
    const { roots, os, shell, trusted } = readings.workspace;
    const place = { root: roots[0] ?? "", otherRoots: names(roots.slice(1), room), os, shell };
    const age = ageOf(readings, "git");
    if (!trusted || !age || !readings.git)
      return { ...place, git: { state: trusted ? "unknown" : "restricted mode" } };
    const { branch, changed } = readings.git.repository ?? {};
    if (changed === undefined) return { ...place, git: { state: "not a git repository" }, ...age };
    return {
      ...place,
      git: branch === undefined ? { state: "detached", changed } : { branch, changed },
      ...age,
    };
  },

  edited({ files: { edited } }, { items }) {
    const files = firstOf(edited.keys(), Math.min(items, 5), edited.size);
    return files && { count: edited.size, files };
  },

  jobs({ jobs: { running, justEnded }, readings: { clock } }, { items }) {
    const live = [...running].map(([id, job]) => ({
      id,
      command: job.command,
      forMs: (clock?.now ?? 0) - job.startedAt,
      age: job.predatesEdit ? ("started before the latest edit" as const) : undefined,
    }));
    const ended = firstOf(
      justEnded.map(({ id, exit }) => ({ id, exit })),
      items,
    );
    const value = { count: live.length || undefined, running: firstOf(live, Math.min(items, 5)), ended };
    return (value.running || ended) && value;
  },

  tool_calls({ calls: { byTool, total, failed, notRun } }, { items }) {
    const ranked = [...byTool].map(([tool, count]) => ({ tool, count })).sort((a, b) => b.count - a.count);
    const tools = ranked.slice(0, Math.max(items, 1));
    const others = total - sum(tools, ({ count }) => count);
    return {
      total,
      tools,
      others: others || undefined,
      failed: failed || undefined,
      notRun: notRun || undefined,
    };
  },

  plan: planLine,

  todos: todosLine,

  verify_dropped({ plan }, { items }) {
    const dropped = firstOf(
      plan.abandoned().map(({ verify, title }) => ({ verify, title })),
      Math.min(items, 3),
    );
    return dropped && { dropped, verdict: "failed" };
  },

  check: (facts, room) => rankChecks(facts, room).shown.map((record) => checkLine(record, facts)),

  other_checks(facts, room) {
    const { rest } = rankChecks(facts, room);
    return (
      rest.length > 0 && { count: rest.length, notPassing: rest.filter((each) => !isPassing(each)).length }
    );
  },

  weakened(facts, { items }) {
    const all = firstOf(
      weakenings(facts).map(({ path, what }) => ({ path, what })),
      Math.min(items, 4),
    );
    return all && { items: all };
  },

  editor({ readings }, room) {
    const { active, unsaved = [] } = readings.editor ?? {};
    const shown = active && { path: active.path, lines: active.lines && [...new Set(active.lines)] };
    const value = { active: shown, unsaved: names(unsaved, room) };
    return probed(ageOf(readings, "editor"), (shown || value.unsaved) && value);
  },

  problems({ readings }, room) {
    const { errors: count = 0, newErrors = 0, files = [], unchecked = [] } = readings.problems ?? {};
    const errors =
      count > 0 ? { count, new: newErrors, files: names(files, room) ?? { shown: [], total: 0 } } : undefined;
    const value = { errors, unchecked: names(unchecked, room) };
    return probed(ageOf(readings, "problems"), (errors || value.unchecked) && value);
  },

  changed_outside({ readings }, room) {
    const files = names(readings.outside?.paths ?? [], room);
    return probed(ageOf(readings, "outside"), files && { files });
  },

  skills({ skills, readings }, room) {
    const inView = [...skills.loaded().keys()].reverse();
    const changed = names(
      inView.filter((name) => readings.skills?.changed.includes(name)),
      room,
    );
    const value = {
      loaded: names(inView, room),
      changed,
      dropped: names([...skills.dropped()].sort(), room),
    };
    return (value.loaded || value.dropped) && value;
  },

  counter: ({ counters }, room) => counters.tallies().map((tally) => counterLine(tally, room)),

  rules: ({ readings: { rules: reading } }) =>
    reading?.problem && {
      errorLine: reading.problem.line,
      inForce: reading.rules.counters.length + reading.rules.checks.length > 0 ? "last good" : "none",
    },

  urgency(facts) {
    const {
      task,
      readings: { clock },
    } = facts;
    const { budgetMs = Infinity, startedAt, lastAllowedTurn, turn, maxTurns } = task;
    const turnsLeft = lastAllowedTurn - turn;
    const leftMs = budgetMs - ((clock?.now ?? 0) - startedAt);
    const share = leftMs / budgetMs;
    if (leftMs <= 0) return { overMs: Math.abs(leftMs) };
    if (turnsLeft <= 1) return { turn: "last" };
    if (share <= LITTLE_LEFT) return { leftMs };
    if (turnsLeft <= Math.max(2, Math.min(5, maxTurns * LITTLE_LEFT))) return { turnsLeft };
    return share >= PLENTY_LEFT && { leftMs, advice: isChecked(facts) ? "none" : "plenty" };
  },

  vigilance: ({ pace: { slow, silent } }) => [
    slow && {
      call: nameCall(slow.call),
      tookMs: slow.tookMs,
      against: slow.earlierRuns > 1 ? "usually" : "before",
      usualMs: slow.usualMs,
    },
    silent && { call: nameCall(silent), output: "no output" },
  ],

  persistence: ({ pace: { failures, emptySearches, justSearched }, counters, repeats }) => [
    ...[...failures].map(([failure, { call, signature }]) => {
      const mayRetry = failure === "passing" && !counters.isAtLimit(call) && !repeats.looping.has(signature);
      return { call: nameCall(call), failure, advice: mayRetry ? ("retry" as const) : undefined };
    }),
    justSearched &&
      emptySearches >= 2 && { emptySearches, advice: emptySearches > GIVE_UP_AFTER ? "give up" : undefined },
  ],

  alert({ repeats, readings }, { vital }) {
    const all = [...repeats.looping.values()].map(({ call, failed, times }) => ({
      call: nameCall(call),
      outcome: failed ? ("failed" as const) : ("same result" as const),
      times,
    }));
    const loops = firstOf(all, vital);
    // A late scan may yet find that a command changed files between the calls.
    const isLate = readings.clock?.late.some(({ probe }) => probe === "files");
    return loops && { loops, advice: isLate ? "scan is late" : undefined };
  },

  // The renderer adds it.
  left_out: () => undefined,
};

/** The task has changed files, tests have passed on them, and no check or todo says otherwise. */
function isChecked(facts: ChatFacts): boolean {
  const checks = liveChecks(facts);
  return (
    facts.files.edited.size > 0 &&
    checks.some(({ last }) => last.kind === "tests") &&
    checks.every(isPassing) &&
    facts.plan.current().todos.every(isFinished)
  );
}

/** An old reading is shown with its age. That there was nothing to say a while ago is not worth saying. */
function probed<Reading>(
  age: Age,
  reading: Reading | undefined,
): Maybe<(Reading & Age) | { state: "unknown" }> {
  if (!age || (age.ageMs !== undefined && !reading)) return { state: "unknown" };
  return reading && { ...reading, ...age };
}
