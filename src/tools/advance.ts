import * as z from "zod";
import { advancePhase, phaseToEnd } from "../planning/phases";
import { currentPhase, openTodos } from "../planning/plan";
import { plural } from "../text/counts";
import { quote } from "../text/quote";
import { defineTool, ToolError } from "./tool";
import { runVerify } from "./verify";

export const advanceTool = defineTool({
  name: "advance",
  description: "End the current phase and move to the next. After the last one, the plan is completed.",
  effect: "none",
  input: z.object({ summary: z.string().trim().min(1).describe("What the phase achieved") }),

  async run(_, context) {
    if (context.isPlanning)
      throw new ToolError("refused", "In plan mode you can only read, so no phase ends.");
    const { title, verify } = phaseToEnd(context.plan());
    const result = verify ? await runVerify(verify, context) : undefined;
    const plan = advancePhase(context.plan(), result);
    context.report.facts.plan = plan;
    if (result && result.verdict !== "passed") {
      throw new ToolError(
        "verify_failed",
        `${quote(title)} stays open. ${result.detail}`,
        "Fix the cause, then advance again.",
      );
    }
    const next = currentPhase(plan);
    const open = openTodos(plan);
    const todos = `${plural(open.length, "open todo")} ${next ? "carried over" : "left"}: ${open.map((todo) => quote(todo.title)).join(", ")}.`;
    return [
      next ? `Now in ${quote(next.title)}.` : "The plan is completed.",
      ...(open.length > 0 ? [todos] : []),
    ].join(" ");
  },
});
