import { wordCall } from "../../block/wording";
import { unreconciled } from "../../status/loose-ends";
import { quote } from "../../text/quote";
import { nameCall } from "../../transcript/tool-traits";
import type { Hooks } from "../hooks";
import { observePatiently } from "../observe/observe";
import { notify } from "../session";

/** Pauses a task that keeps making one call with one result. */
export const pauseWhenStuck: Hooks = {
  async beforeTurn({ session, settings, signal }) {
    const { repeats } = session.state.facts;
    if (repeats.stuckOn()) await observePatiently(session, settings, signal);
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
  async beforeEnd({ session, settings, signal }) {
    const { facts, askedToReconcile } = session.state;
    if (session.recorder.isWanted()) await observePatiently(session, settings, signal);
    const open = unreconciled(facts).map((item) => `- ${item}`);
    if (open.length === 0 || askedToReconcile || facts.task.turn >= facts.task.lastAllowedTurn)
      return undefined;
    const ask =
      "Finish these, or bring the list up to date, or tell the user plainly what is left and why. You are asked only once.";
    notify(session, "reconcile", ["You are ending the task, but:", ...open, ask].join("\n"));
    return "go on";
  },
};
