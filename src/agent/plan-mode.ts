import type { ChatRecord } from "../context/records";
import { activeBranch } from "../transcript/branch";
import type { Hooks, Turn } from "./hooks";
import { notify, type Session } from "./session";

// The tools and the system prompt stay as they are in plan mode, so that switching costs no cache.

export const PLAN_COMMAND = /^\s*\/plan(\s+|$)/i;

const BEGINS =
  "Plan mode is on: you can read, and cannot change files or run what might. Look into the task, then call plan " +
  "with the goal, the phases, and a verify command for each phase that one can prove. The user edits and approves it.";
const ENDS = "Plan mode is off: you can change files and run commands again.";
const NO_PLAN_YET =
  "Plan mode ends with a call of plan, which the user can approve. Make it now, or say why there is nothing to plan.";

/** After a message has been logged. The notice is repeated for each, as an earlier one may be out of view. */
export function announcePlanMode(session: Session): void {
  if (session.state.facts.task.isPlanning) return notify(session, "plan_mode", BEGINS);
  // A rewind may have dropped the notice that ended it.
  const last = activeBranch(session.log.events).findLast(
    (event) =>
      (event.type === "notice" && event.kind === "plan_mode") || (event.type === "answer" && event.plan),
  );
  if (last?.type === "notice" && !last.text.includes(ENDS)) notify(session, "plan_mode", ENDS);
}

/** A compaction drops the notice. */
function remindIfOutOfView({ session }: Turn): undefined {
  const { facts, conversation } = session.state;
  const isNotice = ({ event }: ChatRecord): boolean => event.type === "notice" && event.kind === "plan_mode";
  if (facts.task.isPlanning && ![...conversation.inView().keys()].some(isNotice))
    notify(session, "plan_mode", BEGINS);
}

/** A model that writes its plan as prose is sent back once, as prose cannot be approved or verified. */
export function keepToPlanMode(): Hooks {
  let isSettled = false;
  return {
    // The user may have compacted the chat while the task was paused.
    beforeTurn: (turn) => (turn.isFirst ? remindIfOutOfView(turn) : undefined),
    afterCompaction: remindIfOutOfView,
    beforeCall: (_, { name }) => void (isSettled ||= name === "plan"),
    beforeEnd({ session }) {
      const { isPlanning, turn, lastAllowedTurn } = session.state.facts.task;
      if (!isPlanning || isSettled || turn >= lastAllowedTurn) return undefined;
      isSettled = true;
      notify(session, "plan_mode", NO_PLAN_YET);
      return "go on";
    },
  };
}
