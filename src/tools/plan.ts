import * as z from "zod";
import { writePhases } from "../planning/phases";
import { currentPhase } from "../planning/plan";
import { proposalAsText, proposalOf } from "../planning/proposal";
import { plural } from "../text/counts";
import { quote } from "../text/quote";
import { MAX_PHASES, MAX_TITLE } from "../transcript/access";
import type { Plan } from "../transcript/facts";
import { defineTool, type ToolContext, ToolError } from "./tool";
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

  async run({ goal, phases }, context) {
    const plan = writePhases(context.plan(), goal, phases);
    if (context.isPlanning) return propose(plan, context);
    context.report.facts.plan = plan;
    return `Planned ${plural(phases.length, "phase")}. ${nowIn(plan)}`;
  },
});

const nowIn = (plan: Plan): string => `Now in ${quote(currentPhase(plan)?.title ?? "")}.`;

async function propose(drafted: Plan, context: ToolContext): Promise<string> {
  const { facts, notes } = context.report;
  const proposal = proposalOf(drafted);
  const answer = await context.consult({ effect: "plan", ...proposal });
  if (!answer) {
    facts.plan = drafted;
    notes.push("not approved yet");
    return "The plan is saved for the user to review later. Change nothing: end now, with a short summary.";
  }
  if (!answer.plan)
    throw new ToolError(
      "refused",
      `The user did not approve the plan${answer.reason ? `, saying: ${answer.reason}` : "."}`,
      answer.reason ? "Revise it, and call plan again." : "Ask what should change, or end your turn.",
    );
  const { goal, phases } = answer.plan;
  // A verify command that is left out would be kept, and the user may have removed it.
  const items = phases.map(({ title, verify = "" }) => ({ title: title.trim(), verify: verify.trim() }));
  const plan = (facts.plan = writePhases(context.plan(), goal.trim(), items));
  const approved = proposalAsText(proposalOf(plan));
  const isEdited = approved !== proposalAsText(proposal);
  notes.push(isEdited ? "edited and approved by the user" : "approved by the user");
  return [isEdited && approved, `Plan mode is off. Carry the plan out. ${nowIn(plan)}`]
    .filter(Boolean)
    .join("\n");
}
