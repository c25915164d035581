import { type LineName, linesOn, type LineValues, type List, type Value } from "../block/lines";
import { renderBlock, type Rendered, type Room } from "../block/render";
import type { Tally } from "../facts/counters";
import type { ChatFacts } from "../facts/facts";
import { isFinished } from "../facts/plan";
import { type Age, ageOf } from "../facts/task";
import { currentPhase } from "../planning/plan";
import { sum } from "../text/counts";
import { formatClock } from "../text/time";
import type { Phase, Todo } from "../transcript/facts";
import { nameCall } from "../transcript/tool-traits";
import { checkLine, isPassing, rankChecks } from "./checks";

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

  plan(facts, { items }) {
    const plan = facts.plan.current();
    const { phases, goal = "" } = plan;
    const current = currentPhase(plan);
    const index = current ? phases.indexOf(current) : phases.length - 1;
    const done = phases.flatMap((each, at) => (each.done ? { phase: at + 1, ...proofOf(each, facts) } : []));
    return (
      phases.length > 0 && {
        phase: index + 1,
        phases: phases.length,
        current: current && { title: current.title, evidence: facts.plan.evidenceOf(current) },
        next: phases.slice(index + 1).find((each) => !each.done)?.title,
        goal,
        done: firstOf(done.reverse(), Math.min(items, 4)),
      }
    );
  },

  todos(facts, { items }) {
    const { todos } = facts.plan.current();
    const current =
      todos.find(({ status }) => status === "in_progress") ?? todos.find((todo) => !isFinished(todo));
    const isSettled = (todo: Todo): boolean =>
      ["verified", "claimed", "ticked by the user"].includes(facts.plan.evidenceOf(todo) ?? "");
    const rank = (todo: Todo): number =>
      todo === current ? 0 : !isFinished(todo) ? 1 : isSettled(todo) ? 3 : 2;
    const hidden = todos.toSorted((a, b) => rank(a) - rank(b)).slice(Math.max(items, 1));
    const rows = todos.flatMap((todo, index) => {
      const addedBy = todo.addedByUser ? ("the user" as const) : undefined;
      const row = {
        number: index + 1,
        status: todo.status,
        title: todo.title,
        ...proofOf(todo, facts),
        addedBy,
      };
      return hidden.includes(todo) ? [] : row;
    });
    const rest =
      hidden.length > 0 ? { count: hidden.length, completed: hidden.filter(isFinished).length } : undefined;
    return (
      todos.length > 0 && { completed: todos.filter(isFinished).length, total: todos.length, rows, rest }
    );
  },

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

  counter: ({ counters }, room) => counters.tallies().map((tally) => counterValue(tally, room)),

  rules: ({ readings: { rules: reading } }) =>
    reading?.problem && {
      errorLine: reading.problem.line,
      inForce: reading.rules.counters.length + reading.rules.checks.length > 0 ? "last good" : "none",
    },

  urgency({ task, readings: { clock } }) {
    const { budgetMs = Infinity, startedAt, lastAllowedTurn, turn, maxTurns } = task;
    const turnsLeft = lastAllowedTurn - turn;
    const leftMs = budgetMs - ((clock?.now ?? 0) - startedAt);
    const share = leftMs / budgetMs;
    if (leftMs <= 0) return { overMs: Math.abs(leftMs) };
    if (turnsLeft <= 1) return { turn: "last" };
    if (share <= LITTLE_LEFT) return { leftMs };
    if (turnsLeft <= Math.max(2, Math.min(5, maxTurns * LITTLE_LEFT))) return { turnsLeft };
    return share >= PLENTY_LEFT && { leftMs, advice: "plenty" };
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
      times: times.length,
    }));
    const loops = firstOf(all, vital);
    // A late scan may yet find that a command changed files between the calls.
    const isLate = readings.clock?.late.some(({ probe }) => probe === "files");
    return loops && { loops, advice: isLate ? "scan is late" : undefined };
  },

  // The renderer adds it.
  left_out: () => undefined,
};

/** At least one entry, and nothing for an empty list. `total` spares a long collection from being copied. */
function firstOf<Item>(
  items: Iterable<Item>,
  room: number,
  total = [...items].length,
): List<Item> | undefined {
  const shown: Item[] = [];
  for (const item of items) if (shown.push(item) >= room) break;
  return total > 0 ? { shown, total } : undefined;
}

function names(all: string[], { items }: Room): List<string> | undefined {
  return firstOf(all, Math.min(items, 5), all.length);
}

/** An old reading is shown with its age. That there was nothing to say a while ago is not worth saying. */
function probed<Reading>(
  age: Age,
  reading: Reading | undefined,
): Maybe<(Reading & Age) | { state: "unknown" }> {
  if (!age || (age.ageMs !== undefined && !reading)) return { state: "unknown" };
  return reading && { ...reading, ...age };
}

/** Only a scan can show that a pass still holds, so "verified" is as old as the last one. */
function proofOf(
  item: Todo | Phase,
  { plan, readings }: ChatFacts,
): Pick<LineValues["todos"]["rows"][number], "evidence" | "ageMs"> {
  const evidence = plan.evidenceOf(item);
  return { evidence, ...(evidence === "verified" && ageOf(readings, "files")) };
}

function counterValue(tally: Tally, room: Room): LineValues["counter"] | undefined {
  const { rule, counts, atLimit, recent, inexact, unlabelled } = tally;
  const { name, by, limit, question } = rule;
  if (counts.size + inexact + unlabelled.size === 0 && limit === undefined) return undefined;
  const isKeyed = by !== undefined || question !== undefined;
  const full = firstOf(atLimit, room.vital, atLimit.size)?.shown ?? [];
  const keys = isKeyed ? [...full, ...recent.filter((key) => !atLimit.has(key)).slice(0, room.items)] : [""];
  const unlisted = { count: counts.size - keys.length, atLimit: atLimit.size - full.length };
  const isSpent = atLimit.size > 0 || (!isKeyed && limit === 0);
  return {
    name,
    by,
    scope: rule.scope === "task" ? "task" : undefined,
    counts: keys.map((key) => ({ key: isKeyed ? key : undefined, count: counts.get(key) ?? 0, limit })),
    limitEach: isKeyed && counts.size === 0 ? limit : undefined,
    unlisted: unlisted.count > 0 ? unlisted : undefined,
    inexact: inexact || undefined,
    source: question === undefined ? undefined : "model-labelled",
    unlabelled: unlabelled.size || undefined,
    advice: isSpent
      ? {
          action: rule.atLimit,
          keysAtLimit: atLimit.size,
          othersAllowed: isKeyed && counts.size > atLimit.size,
        }
      : undefined,
  };
}
