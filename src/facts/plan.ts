import type { Evidence } from "../block/lines";
import { foldPlan, NO_PLAN } from "../planning/plan";
import { followBranch } from "../transcript/branch";
import type { ChatEvent } from "../transcript/events";
import type { Phase, Plan, Todo } from "../transcript/facts";
import { type Checks, scanAgeOf, standingOf } from "./checks";
import { createEffortLog, type Effort } from "./effort";
import type { Readings } from "./task";

export interface Planning {
  fold(event: ChatEvent): void;
  current(): Plan;
  effortOf(item: Todo | Phase): Effort | undefined;
  evidenceOf(item: Todo | Phase): Evidence | undefined;
  /** Verify commands that failed, were then changed or dropped, and have not passed since. */
  abandoned(): Plan["abandoned"];
}

export function isFinished(item: Todo | Phase): boolean {
  return "done" in item ? item.done : item.status === "completed";
}

export function foldPlanning(checks: Checks, readings: Readings): Planning {
  const branch = followBranch(() => ({
    plan: NO_PLAN,
    efforts: createEffortLog(),
    fold(event: ChatEvent) {
      this.plan = foldPlan(this.plan, event);
      this.efforts.fold(event, this.plan);
    },
  }));
  const current = (): Plan => branch.current().plan;
  const effortOf = ({ key }: Todo | Phase): Effort | undefined => branch.current().efforts.of(key);

  return {
    current,
    effortOf,
    fold: (event) => branch.fold(event),
    abandoned: () =>
      current().abandoned.filter(
        ({ check = "" }) => checks.records.get(check)?.known?.run.result !== "passed",
      ),

    evidenceOf(item) {
      if (!isFinished(item)) return item.verdict === "failed" ? "verify failed" : undefined;
      if ("tickedByUser" in item && item.tickedByUser) return "ticked by the user";
      if (item.verdict !== "passed")
        return effortOf(item)?.noWork ? "claimed, with no work behind it" : "claimed";
      const record = checks.records.get(item.check ?? "");
      const standing = record ? standingOf(record) : "stale";
      if (standing === "failed") return "verify now fails";
      if (standing === "flaky") return "verify is flaky";
      if (standing === "unknown" && record?.content === "unknown") return "passed, later changes unknown";
      if (!record || standing !== "passed") return "stale";
      return scanAgeOf(record, readings) ? "verified" : "passed, later changes unknown";
    },
  };
}
