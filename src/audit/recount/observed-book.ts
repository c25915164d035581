import type { LineValues } from "../../block/lines";
import { formatClock } from "../../text/time";
import type { ProbeName } from "../../transcript/readings";
import { type Book, these, whole } from "./expected";
import { lateness, type Ledger, spentMs } from "./ledger";

const UNKNOWN = { state: "unknown" } as const;

/** The readings that no message can show. They are compared with what was logged when they were taken. */
export function createObservedBook(ledger: Ledger): Book {
  const { observed, task } = ledger;
  const timeSources = (): (() => number[]) => these(task.seq, observed.clock?.seq);

  function aged<Reading>(probe: ProbeName, reading: Reading): Reading | typeof UNKNOWN {
    const age = lateness(ledger, probe);
    if (age && age.ageMs === undefined) return reading;
    return age && reading ? { ...reading, ...age } : UNKNOWN;
  }

  function workspace(): LineValues["workspace"] {
    if (!observed.workspace) return UNKNOWN;
    const { roots, os, shell, trusted } = observed.workspace;
    const age = trusted ? observed.git && lateness(ledger, "git") : undefined;
    const { branch, changed } = observed.git?.repository ?? {};
    const place = { root: roots[0] ?? "", otherRoots: whole(roots.slice(1)), os, shell, ...age };
    if (!age) return { ...place, git: trusted ? UNKNOWN : { state: "restricted mode" } };
    if (changed === undefined) return { ...place, git: { state: "not a git repository" } };
    return { ...place, git: { state: branch === undefined ? "detached" : undefined, branch, changed } };
  }

  function urgency(): LineValues["urgency"] | false {
    const { budgetMs, maxTurns, firstTurn } = task;
    const turnsLeft = firstTurn + maxTurns - (ledger.requests + 1);
    const leftMs = (budgetMs ?? Infinity) - spentMs(ledger);
    if (leftMs <= 0) return { overMs: Math.abs(leftMs) };
    if (turnsLeft <= 1) return { turn: "last" };
    if (budgetMs && 5 * leftMs <= budgetMs) return { leftMs };
    if (turnsLeft <= 2 || (turnsLeft <= 5 && 5 * turnsLeft <= maxTurns)) return { turnsLeft };
    return budgetMs !== undefined && 2 * leftMs >= budgetMs && { leftMs };
  }

  return {
    lines: {
      time() {
        const { now = 0, offsetMinutes = 0 } = observed.clock ?? {};
        return [
          [
            { clock: formatClock(now, offsetMinutes), runningMs: spentMs(ledger), budgetMs: task.budgetMs },
            timeSources(),
          ],
        ];
      },
      urgency: () => [[urgency(), timeSources()]],
      workspace: () => [[workspace(), these(observed.workspace?.seq, observed.git?.seq)]],
      editor() {
        const { active, unsaved = [], seq } = observed.editor ?? {};
        const lines = active?.lines?.slice(0, active.lines[0] === active.lines[1] ? 1 : 2);
        const value = { active: active && { path: active.path, lines }, unsaved: whole(unsaved) };
        return [[aged("editor", (active || value.unsaved) && value), these(seq)]];
      },
      problems() {
        const { errors: count = 0, newErrors = 0, files = [], unchecked = [], seq } = observed.problems ?? {};
        const errors =
          count > 0 ? { count, new: newErrors, files: { shown: files, total: files.length } } : undefined;
        const value = { errors, unchecked: whole(unchecked) };
        return [[aged("problems", (errors || value.unchecked) && value), these(seq)]];
      },
      changed_outside() {
        const files = whole(observed.outside?.paths ?? []);
        return [[aged("outside", files && { files }), these(observed.outside?.seq)]];
      },
      rules() {
        const { rules, problem, seq } = observed.rules ?? {};
        const inForce = rules?.counters.length || rules?.checks.length ? "last good" : "none";
        return [[problem && { errorLine: problem.line, inForce }, these(seq)]];
      },
    },
  };
}
