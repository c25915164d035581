import type { ChatEvent } from "../transcript/events";
import { foldOnDemand, type OnDemand } from "../transcript/on-demand";
import type { ReadingOf } from "../transcript/readings";
import { type CheckHistory, createCheckHistory } from "./check-history";
import type { Gauge, Line, View } from "./gauge";
import { callsGauge, type CallsGauge } from "./gauges/calls";
import { checksGauge } from "./gauges/checks";
import { contextGauge } from "./gauges/context";
import { countersGauge, type CountersGauge } from "./gauges/counters";
import { editorGauge } from "./gauges/editor";
import { outsideGauge, type OutsideGauge } from "./gauges/outside";
import { paceGauge } from "./gauges/pace";
import { planGauge, type PlanGauge } from "./gauges/plan";
import { repeatsGauge, type RepeatsGauge } from "./gauges/repeats";
import { skillsGauge, type SkillsGauge } from "./gauges/skills";
import { timeGauge } from "./gauges/time";
import { workspaceGauge, type WorkspaceGauge } from "./gauges/workspace";
import { fitLines } from "./render";
import { foldTask, initialTask, type TaskState } from "./task";

/** What the user can switch off. `errors` has no line: it is the input and the fix in a failed result. */
export const GAUGE_NAMES = [
  "time",
  "workspace",
  "calls",
  "plan",
  "checks",
  "editor",
  "changed_outside",
  "skills",
  "counters",
  "pace",
  "errors",
] as const;
export type GaugeName = (typeof GAUGE_NAMES)[number];

export interface Status {
  task: TaskState;
  checks: CheckHistory;
  workspace: WorkspaceGauge;
  calls: CallsGauge;
  repeats: RepeatsGauge;
  plan: PlanGauge;
  outside: OutsideGauge;
  skills: SkillsGauge;
  counters: CountersGauge;
  fold(event: ChatEvent): void;
  /** The lines for the next turn, as of the last clock reading. */
  lines(off: readonly GaugeName[]): Line[];
}

export function createStatus(): Status {
  const task = initialTask();
  const checks = createCheckHistory(task);
  const shown = { workspace: workspaceGauge(), plan: planGauge(checks), skills: skillsGauge() };
  const later = gaugesForRequests();
  let clock: ReadingOf<"clock"> | undefined;

  function inBlockOrder(): [GaugeName | "context", Gauge][] {
    const { context, calls, editor, outside, counters, pace, repeats } = later.parts;
    return [
      ["context", context],
      ["time", timeGauge(task)],
      ["workspace", shown.workspace],
      ["calls", calls],
      ["plan", shown.plan],
      ["checks", checksGauge(checks)],
      ["editor", editor],
      ["changed_outside", outside],
      ["skills", shown.skills],
      ["counters", counters],
      ["pace", pace],
      ["calls", repeats],
    ];
  }

  return Object.assign(later.parts, shown, {
    task,
    checks,

    fold(event: ChatEvent) {
      if (event.type === "observation" && event.reading.kind === "clock") clock = event.reading;
      foldTask(task, event);
      checks.fold(event);
      shown.workspace.fold(event);
      shown.plan.fold(event);
      shown.skills.fold(event);
      later.fold(event);
    },

    lines(off: readonly GaugeName[]) {
      if (!clock) throw new Error("The status needs a clock reading.");
      const gauges = inBlockOrder().filter(([name]) => !off.some((each) => each === name));
      return fitLines(clock, (view) => [
        { key: "turn", text: String(task.turn + 1), vital: true },
        ...gauges.flatMap(([name, gauge]) => linesOrUnknown(name, gauge, view)),
      ]);
    },
  });
}

/** The gauges that no view shows. They fold later, so they follow the task by themselves. */
function gaugesForRequests(): OnDemand<
  Pick<Status, "calls" | "repeats" | "outside" | "counters"> & Record<"context" | "editor" | "pace", Gauge>
> {
  const task = initialTask();
  const [counters, repeats] = [countersGauge(task), repeatsGauge(task)];
  const gauges = {
    context: contextGauge(),
    calls: callsGauge(),
    editor: editorGauge(),
    outside: outsideGauge(),
    counters,
    pace: paceGauge(task, (call, signature) => counters.isAtLimit(call) || repeats.isLooping(signature)),
    repeats,
  };
  const all: Gauge[] = Object.values(gauges);
  return foldOnDemand(gauges, (event) => {
    foldTask(task, event);
    for (const gauge of all) gauge.fold(event);
  });
}

function linesOrUnknown(name: string, gauge: Gauge, view: View): Line[] {
  try {
    return gauge.lines(view);
  } catch {
    return [{ key: name, text: "unknown" }];
  }
}
