import { formatClock, formatDuration } from "../../text/time";
import type { Gauge } from "../gauge";
import type { TaskState } from "../task";

export function timeGauge(task: TaskState): Gauge {
  return {
    fold: () => undefined,
    lines({ clock }) {
      const spent = formatDuration(clock.now - task.startedAt);
      const budget = task.budgetMs ? ` of ${formatDuration(task.budgetMs)}` : "";
      return [
        {
          key: "time",
          text: `${formatClock(clock.now, clock.offsetMinutes)}; task running ${spent}${budget}`,
        },
      ];
    },
  };
}

/** Rides on a user's message, since it never changes. */
export function stampFor(task: TaskState, now: number, offsetMinutes: number): string {
  const gap =
    task.lastReplyAt === undefined ? "" : `; ${formatDuration(now - task.lastReplyAt)} after your last reply`;
  return `[sent ${formatClock(now, offsetMinutes)}${gap}]`;
}
