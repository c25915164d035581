import * as z from "zod";
import { writePhases } from "../planning/phases";
import { currentPhase } from "../planning/plan";
import { plural } from "../text/counts";
import { quote } from "../text/quote";
import { MAX_PHASES, MAX_TITLE } from "../transcript/access";
import { defineTool } from "./tool";
import { idField, verifyField } from "./verify";

const title = z.string().trim().min(1).max(MAX_TITLE);

export const planTool = defineTool({
  name: "plan",
  description:
    "Set the goal and phases of a long task. Call it again to re-plan: a phase that keeps its title stays done. " +
    "verify is a command that must pass to leave the phase.",
  effect: "none",
  input: z.object({
    goal: title,
    phases: z
      .array(z.object({ title, id: idField, verify: verifyField }))
      .min(1)
      .max(MAX_PHASES),
  }),

  run({ goal, phases }, context) {
    const plan = writePhases(context.plan(), goal, phases);
    context.report.facts.plan = plan;
    return Promise.resolve(
      `Planned ${plural(phases.length, "phase")}. Now in ${quote(currentPhase(plan)?.title ?? "")}.`,
    );
  },
});
