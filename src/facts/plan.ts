import type { Evidence } from "../block/lines";
import { foldPlan, NO_PLAN } from "../planning/plan";
import { followBranch } from "../transcript/branch";
import type { ChatEvent } from "../transcript/events";
import { keysOf, type Phase, type Plan, type Todo } from "../transcript/facts";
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
  /** Whether something that was verified is so no longer. */
  isInDoubt(): boolean;
}

const WORST_FIRST: Evidence[] = [
  "verify now fails",
  "verify is flaky",
  "stale",
  "passed, later changes unknown",
];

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

  function evidenceFrom(key: string): Evidence {
    const record = checks.speakingFor(key);
    const standing = record ? standingOf(record) : "stale";
    if (standing === "failed" || standing === "empty") return "verify now fails";
    if (standing === "flaky") return "verify is flaky";
    if (standing === "unknown" && record?.content === "unknown") return "passed, later changes unknown";
    if (!record || standing !== "passed") return "stale";
    return scanAgeOf(record, readings) ? "verified" : "passed, later changes unknown";
  }

  function evidenceOf(item: Todo | Phase): Evidence | undefined {
    if (!isFinished(item)) return item.verdict === "failed" ? "verify failed" : undefined;
    if ("tickedByUser" in item && item.tickedByUser) return "ticked by the user";
    if (item.verdict !== "passed")
      return effortOf(item)?.noWork ? "claimed, with no work behind it" : "claimed";
    const found = keysOf(item).map(evidenceFrom);
    const worst = WORST_FIRST.find((evidence) => found.includes(evidence));
    if (item.untested && worst !== "verify now fails") return "claimed, as its verify has no test";
    return worst ?? (found.length > 0 ? "verified" : "stale");
  }

  const hasPassed = (key: string): boolean => checks.speakingFor(key)?.known?.run.result === "passed";

  return {
    ...{ current, effortOf, evidenceOf },
    fold: (event) => branch.fold(event),
    abandoned: () =>
      current().abandoned.filter((entry) => keysOf(entry).length === 0 || !keysOf(entry).every(hasPassed)),
    isInDoubt: () =>
      [...current().phases, ...current().todos].some((item) =>
        WORST_FIRST.some((doubt) => doubt === evidenceOf(item)),
      ),
  };
}
