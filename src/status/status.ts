import type { ChatEvent } from "../transcript/events";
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
  const parts = {
    workspace: workspaceGauge(),
    calls: callsGauge(),
    repeats: repeatsGauge(task),
    plan: planGauge(checks),
    outside: outsideGauge(),
    skills: skillsGauge(),
    counters: countersGauge(task),
  };
  const inBlockOrder: [GaugeName, Gauge][] = [
    ["time", timeGauge(task)],
    ["workspace", parts.workspace],
    ["calls", parts.calls],
    ["plan", parts.plan],
    ["checks", checksGauge(checks)],
    ["editor", editorGauge()],
    ["changed_outside", parts.outside],
    ["skills", parts.skills],
    ["counters", parts.counters],
    [
      "pace",
      paceGauge(
        task,
        (call, signature) => parts.counters.isAtLimit(call) || parts.repeats.isLooping(signature),
      ),
    ],
    ["calls", parts.repeats],
  ];
  const context = contextGauge();
  let clock: ReadingOf<"clock"> | undefined;

  return {
    task,
    checks,
    ...parts,

    fold(event) {
      if (event.type === "observation" && event.reading.kind === "clock") clock = event.reading;
      foldTask(task, event);
      checks.fold(event);
      context.fold(event);
      for (const [, gauge] of inBlockOrder) gauge.fold(event);
    },

    lines(off) {
      if (!clock) throw new Error("The status needs a clock reading.");
      return fitLines(clock, (view) => [
        { key: "turn", text: String(task.turn + 1), vital: true },
        ...linesOrUnknown("context", context, view),
        ...inBlockOrder.flatMap(([name, gauge]) =>
          off.includes(name) ? [] : linesOrUnknown(name, gauge, view),
        ),
      ]);
    },
  };
}

function linesOrUnknown(name: string, gauge: Gauge, view: View): Line[] {
  try {
    return gauge.lines(view);
  } catch {
    return [{ key: name, text: "unknown" }];
  }
}
