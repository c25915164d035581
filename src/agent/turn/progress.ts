import { wordCall } from "../../block/wording";
import { unreconciled } from "../../status/loose-ends";
import { quote } from "../../text/quote";
import { nameCall } from "../../transcript/tool-traits";
import type { Hooks, Turn } from "../hooks";
import { observe } from "../observe/observe";
import { notify } from "../session";

/** The task is about to end, so a slow scan delays no turn. */
const FINAL_WAIT_MS = 3000;

/** Pauses a task that keeps making one call with one result. */
export const pauseWhenStuck: Hooks = {
  async beforeTurn(turn) {
    const { repeats } = turn.session.state.facts;
    if (repeats.stuckOn()) await observePatiently(turn);
    const stuck = repeats.stuckOn();
    if (!stuck) return undefined;
    const call = wordCall(nameCall(stuck.call), quote);
    return {
      reason: "loop",
      message: `${call} gave the same result ${stuck.count} times with nothing changed.`,
    };
  },
};

/** Asks the model, once a task, about what it leaves open. */
export const reconcile: Hooks = {
  async beforeEnd(turn) {
    const { facts, askedToReconcile } = turn.session.state;
    if (facts.checks.records.size > 0) await observePatiently(turn);
    const open = unreconciled(facts).map((item) => `- ${item}`);
    if (open.length === 0 || askedToReconcile || facts.task.turn >= facts.task.lastAllowedTurn)
      return undefined;
    const ask =
      "Finish these, or bring the list up to date, or tell the user plainly what is left and why. You are asked only once.";
    notify(turn.session, "reconcile", ["You are ending the task, but:", ...open, ask].join("\n"));
    return "go on";
  },
};

/** In a large workspace the scan lags behind the turns, and a task must not end on what it has yet to find. */
async function observePatiently({ session, settings, signal }: Turn): Promise<void> {
  await session.observer.settle("files", FINAL_WAIT_MS, signal);
  await observe(session, settings, FINAL_WAIT_MS, signal);
}
