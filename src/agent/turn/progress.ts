import { wordCall } from "../../block/wording";
import { quote } from "../../text/quote";
import { nameCall } from "../../transcript/tool-traits";
import type { Hooks } from "../hooks";
import { observePatiently } from "../observe/observe";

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
