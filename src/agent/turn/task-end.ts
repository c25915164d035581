import { stillOpen } from "../../status/loose-ends";
import { type LineCounts, receiptOf } from "../../status/receipt";
import { ToolError } from "../../tools/tool";
import type { EventOf } from "../../transcript/events";
import { logResult } from "../calls/result";
import type { Ending } from "../hooks";
import { logReadings } from "../observe/observe";
import type { Session } from "../session";
import { recoverRestore } from "../writes/recover";

/** Ends the task in a state from which the chat can go on: every call has its result. */
export function endTask(session: Session, ending: Ending, lines?: LineCounts): EventOf<"task_end"> {
  for (const { call, started, answered } of session.state.facts.task.round.values()) {
    if (answered) continue;
    const result = started
      ? new ToolError(
          "interrupted",
          "It was interrupted, effects unknown.",
          "Look at the state of things before you run it again.",
        )
      : new ToolError(
          "not_run",
          `The task was ${ending.reason === "stopped" ? "stopped by the user" : "interrupted"} before this ran.`,
        );
    logResult(session, call, { result });
  }
  logReadings(session);
  const { facts } = session.state;
  return session.log.append({
    type: "task_end",
    ...ending,
    open: stillOpen(facts),
    // The chat's receipt covers a subagent's work.
    receipt: session.parent ? undefined : receiptOf(facts, lines),
  });
}

/** Closes what an earlier process left open. Nothing is ever run again. The caller holds the transcript. */
export function recover(session: Session): void {
  const { task, jobs } = session.state.facts;
  for (const id of jobs.running.keys()) {
    const isKnown =
      session.processes.jobs.has(id) ||
      session.pending.some((reading) => reading.kind === "job_end" && reading.id === id);
    if (isKnown) continue;
    session.pending.push({ kind: "job_end", id, checks: [] });
    session.lostJobs = true;
  }
  if (task.running)
    endTask(session, { reason: "interrupted", message: "Tally was interrupted during this task." });
  recoverRestore(session);
}
