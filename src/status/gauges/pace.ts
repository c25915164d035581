import { plural } from "../../text/plural";
import { formatDuration } from "../../text/time";
import type { EventOf, ToolCall } from "../../transcript/events";
import type { Gauge, Line, View } from "../gauge";
import { describeCall, endsRound, type TaskState } from "../task";

const LITTLE_LEFT = 0.2;
const PLENTY_LEFT = 0.5;
const SLOW_FACTOR = 4;
const SLOW_MARGIN_MS = 1000;
const INSTANT_MS = 250;
const HISTORY = 5;
/** More empty searches in a row than this are no longer bad luck. */
const GIVE_UP_AFTER = 5;

interface Remark {
  key: "persistence" | "vigilance";
  call: ToolCall;
  signature: string;
  text: string;
}

// Advice names a call, because a small model otherwise says that it will act and ends its task.
const RETRY = "make the same call again, after a short wait, before giving up";
const NO_RETRY = "do not retry it; take another way";

/** `isSpent` tells whether another gauge's advice is against making a call again. */
export function paceGauge(task: TaskState, isSpent: (call: ToolCall, signature: string) => boolean): Gauge {
  const history = new Map<string, { durations: number[]; hadOutput: boolean }>();
  // The last of each kind, so that a reply of many calls cannot flood the block.
  const remarks = new Map<string, Remark>();
  let emptySearches = 0;
  let justSearched = false;

  function watch(call: ToolCall, { facts, failure, durationMs }: EventOf<"tool_result">): void {
    const { signature } = facts;
    const past = history.get(signature);
    const durations = [...(past?.durations ?? []), durationMs].slice(-HISTORY);
    history.set(signature, { durations, hadOutput: !facts.empty });
    if (!past) return;
    const usual = past.durations.toSorted((a, b) => a - b)[Math.floor(past.durations.length / 2)] ?? 0;
    if (durationMs > usual * SLOW_FACTOR && durationMs > usual + SLOW_MARGIN_MS) {
      const before = past.durations.length > 1 ? "usually" : "before";
      const text = `took ${formatDuration(durationMs)}, ${before} ${formatDuration(usual)} -> this is unusual; make a call that finds out why before you go on`;
      remarks.set("slow", { key: "vigilance", call, signature, text });
    }
    const instant = durationMs < Math.max(INSTANT_MS, usual / SLOW_FACTOR);
    if (!failure && facts.exit === 0 && facts.empty && past.hadOutput && instant) {
      const text =
        "succeeded at once with no output, where it had output before -> confirm that it did its work";
      remarks.set("empty", { key: "vigilance", call, signature, text });
    }
  }

  function urgency({ clock }: View): string | undefined {
    const turnsLeft = task.lastAllowedTurn - task.turn;
    const { budgetMs } = task;
    const left = budgetMs === undefined ? Infinity : budgetMs - (clock.now - task.startedAt);
    if (left <= 0)
      return `${formatDuration(-left)} over the time budget -> stop and report where things stand`;
    if (turnsLeft <= 1) return "this is the last turn -> report where things stand";
    const deliver = "skip optional steps; make the calls that deliver now";
    if (budgetMs && left <= budgetMs * LITTLE_LEFT) return `${formatDuration(left)} left -> ${deliver}`;
    if (turnsLeft <= Math.max(2, Math.min(5, task.maxTurns * LITTLE_LEFT)))
      return `${plural(turnsLeft, "turn")} left -> ${deliver}`;
    if (budgetMs && left >= budgetMs * PLENTY_LEFT)
      return `${formatDuration(left)} left -> there is time; make the calls that verify the work, then deliver`;
    return undefined;
  }

  return {
    fold(event) {
      if (event.type === "user") emptySearches = 0;
      if (endsRound(event)) {
        remarks.clear();
        justSearched = false;
      }
      if (event.type !== "tool_result") return;
      const call = task.round.get(event.callId)?.call;
      if (!call) return;
      const { facts, failure } = event;
      const { lasting, signature } = facts;
      if (lasting)
        remarks.set(lasting, { key: "persistence", call, signature, text: `hit a ${lasting} failure` });
      for (const [kind, remark] of remarks) {
        const isOvercome = !failure && remark.key === "persistence" && remark.signature === signature;
        if (isOvercome) remarks.delete(kind);
      }
      if (!failure && (call.name === "search" || call.name === "find_files")) {
        emptySearches = facts.empty ? emptySearches + 1 : 0;
        justSearched = true;
      }
      const ranToItsEnd = !failure || facts.exit !== undefined || failure === "timeout";
      // Waiting on a job, or running a verify command, takes as long as it takes.
      if (ranToItsEnd && !["job", "write_todos", "advance"].includes(call.name) && !facts.jobs)
        watch(call, event);
    },

    lines(view) {
      const lines = [...remarks].map(([kind, { key, call, signature, text }]): Line => {
        const remark = `${describeCall(call, view.name)} ${text}`;
        if (key === "vigilance") return { key, text: remark };
        return {
          key,
          text: `${remark} -> ${kind === "passing" && !isSpent(call, signature) ? RETRY : NO_RETRY}`,
        };
      });
      if (justSearched && emptySearches >= 2) {
        const policy =
          emptySearches > GIVE_UP_AFTER
            ? "it may not exist; say what you tried"
            : "do not give up yet; try other words or a wider scope";
        lines.push({
          key: "persistence",
          text: `${emptySearches} searches in a row found nothing -> ${policy}`,
        });
      }
      const text = urgency(view);
      return text ? [{ key: "urgency", text, vital: true }, ...lines] : lines;
    },
  };
}
