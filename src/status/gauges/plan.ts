import { createEffortLog, type Effort, type EffortLog } from "../../planning/effort";
import { currentPhase, foldPlan, NO_PLAN } from "../../planning/plan";
import { followBranch } from "../../transcript/branch";
import type { ChatEvent } from "../../transcript/events";
import type { Phase, Plan, Todo } from "../../transcript/facts";
import type { ReadingOf } from "../../transcript/readings";
import { type CheckHistory, standingOf } from "../check-history";
import { ageOf, clauses, type Gauge, type Line, listOf, type View } from "../gauge";
import { freshnessOf } from "./checks";

/** What stands behind an item. The words are the ones that the block and the Plan view show. */
export type Evidence =
  | "verified"
  | "stale"
  | "claimed"
  | "claimed, with no work behind it"
  | "ticked by the user"
  | "verify failed"
  | "verify now fails"
  | "verify is flaky"
  | "passed, later changes unknown";

export interface PlanGauge extends Gauge {
  plan(): Plan;
  effortOf(item: Todo | Phase): Effort | undefined;
  evidenceOf(item: Todo | Phase): Evidence | undefined;
  /** Verify commands that failed, were then changed or dropped, and have not passed since. */
  abandoned(): Plan["abandoned"];
}

export function planGauge(checks: CheckHistory): PlanGauge {
  const branch = followBranch(trackPlan);
  let plan = NO_PLAN;
  let clock: ReadingOf<"clock"> | undefined;
  const effortOf = ({ key }: Todo | Phase): Effort | undefined => branch.current().efforts.of(key);

  function evidenceOf(item: Todo | Phase): Evidence | undefined {
    if (!isFinished(item)) return item.verdict === "failed" ? "verify failed" : undefined;
    if ("tickedByUser" in item && item.tickedByUser) return "ticked by the user";
    if (item.verdict !== "passed")
      return effortOf(item)?.noWork ? "claimed, with no work behind it" : "claimed";
    const record = checks.records.get(item.check ?? "");
    const standing = record ? standingOf(record) : "stale";
    if (standing === "failed") return "verify now fails";
    if (standing === "flaky") return "verify is flaky";
    if (!record || standing !== "passed") return "stale";
    return clock && freshnessOf(record, { clock }) === undefined
      ? "passed, later changes unknown"
      : "verified";
  }

  /** Only a scan can show that a pass still holds, so "verified" is as old as the last one. */
  function agedEvidence(item: Todo | Phase, view: View): string | undefined {
    const evidence = evidenceOf(item);
    return evidence === "verified" ? evidence + (ageOf("files", view) ?? "") : evidence;
  }

  function abandoned(): Plan["abandoned"] {
    return plan.abandoned.filter(({ check = "" }) => checks.records.get(check)?.known?.result !== "passed");
  }

  function describePhases(view: View): string {
    const { phases, goal = "" } = plan;
    const phase = currentPhase(plan);
    const index = phase ? phases.indexOf(phase) : phases.length - 1;
    const next = phases.slice(index + 1).find(({ done }) => !done);
    const done = phases.flatMap((each, at) => (each.done ? [`${at + 1} ${agedEvidence(each, view)}`] : []));
    return clauses(
      `phase ${index + 1}/${phases.length} ${phase ? view.name(phase.title) + noted(evidenceOf(phase)) : "completed"}`,
      next && `next ${view.name(next.title)}`,
      `goal ${view.name(goal)}`,
      done.length > 0 &&
        `done: ${listOf(done.reverse(), Math.min(view.items, 4), (text) => `phase ${text}`)}`,
    );
  }

  function describeTodos(view: View): string {
    const { todos } = plan;
    const current =
      todos.find(({ status }) => status === "in_progress") ?? todos.find((todo) => !isFinished(todo));
    const inDoubt = (todo: Todo): boolean =>
      !["verified", "claimed", "ticked by the user"].includes(evidenceOf(todo) ?? "");
    const rank = (todo: Todo): number =>
      todo === current ? 0 : !isFinished(todo) ? 1 : inDoubt(todo) ? 2 : 3;
    const shown = new Set(todos.toSorted((a, b) => rank(a) - rank(b)).slice(0, Math.max(view.items, 1)));
    const rows = todos.flatMap((todo, index) => {
      const notes = clauses(agedEvidence(todo, view), todo.addedByUser && "added by the user");
      return shown.has(todo) ? [`  ${index + 1} ${todo.status} ${view.name(todo.title)}${noted(notes)}`] : [];
    });
    const hidden = todos.filter((todo) => !shown.has(todo));
    const hiddenCompleted = hidden.filter(isFinished).length;
    const rest = hidden.length > 0 ? [`  and ${hidden.length} more (${hiddenCompleted} completed)`] : [];
    return [`${todos.filter(isFinished).length}/${todos.length} completed`, ...rows, ...rest].join("\n");
  }

  return {
    plan: () => plan,
    effortOf,
    evidenceOf,
    abandoned,

    fold(event) {
      if (event.type === "observation" && event.reading.kind === "clock") clock = event.reading;
      branch.fold(event);
      plan = branch.current().plan;
    },

    lines(view) {
      const lines: Line[] = [];
      if (plan.phases.length > 0) lines.push({ key: "plan", text: describePhases(view), vital: true });
      if (plan.todos.length > 0) lines.push({ key: "todos", text: describeTodos(view), vital: true });
      const dropped = listOf(
        abandoned(),
        Math.min(view.items, 3),
        ({ verify, title }) => `${view.name(verify)} for ${view.name(title)}`,
      );
      if (dropped)
        lines.push({
          key: "verify_dropped",
          text: `${dropped} failed, then was changed or dropped -> make it pass, or tell the user`,
        });
      return lines;
    },
  };
}

function trackPlan(): { plan: Plan; efforts: EffortLog; fold(event: ChatEvent): void } {
  return {
    plan: NO_PLAN,
    efforts: createEffortLog(),
    fold(event) {
      this.plan = foldPlan(this.plan, event);
      this.efforts.fold(event, this.plan);
    },
  };
}

function isFinished(item: Todo | Phase): boolean {
  return "done" in item ? item.done : item.status === "completed";
}

function noted(note: string | undefined): string {
  return note ? ` (${note})` : "";
}
