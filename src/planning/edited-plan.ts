import { oneLine } from "../text/clip";
import { t } from "../text/l10n";
import { MAX_PHASES, MAX_TITLE, MAX_VERIFY, type Proposal } from "../transcript/access";

export interface PlanFault {
  message: string;
  /** The field that has it. */
  at?: "goal" | `title ${number}` | `verify ${number}`;
}

/** The plan as it is sent. A command may need its line breaks. */
export function tidyPlan({ goal, phases }: Proposal): Proposal {
  return {
    goal: oneLine(goal),
    phases: phases.map(({ title, verify }) => ({
      title: oneLine(title),
      ...(verify?.trim() && { verify: verify.trim() }),
    })),
  };
}

/** The first thing that keeps a tidy plan from being approved. */
export function faultOfPlan({ goal, phases }: Proposal): PlanFault | undefined {
  if (!goal) return { at: "goal", message: t("Give the plan a goal.") };
  if (goal.length > MAX_TITLE)
    return { at: "goal", message: t("The goal has over {0} characters.", MAX_TITLE) };
  if (phases.length === 0 || phases.length > MAX_PHASES)
    return { message: t("A plan has 1 to {0} phases.", MAX_PHASES) };
  for (const [index, { title, verify = "" }] of phases.entries()) {
    const [number, at] = [index + 1, `title ${index}` as const];
    const first = phases.findIndex((other) => other.title === title);
    if (!title) return { at, message: t("Give phase {0} a title.", number) };
    if (title.length > MAX_TITLE)
      return { at, message: t("The title of phase {0} has over {1} characters.", number, MAX_TITLE) };
    if (first < index)
      return { at, message: t("Phases {0} and {1} have the same title.", first + 1, number) };
    if (verify.length > MAX_VERIFY)
      return {
        at: `verify ${index}`,
        message: t("The verify command of phase {0} has over {1} characters.", number, MAX_VERIFY),
      };
  }
  return undefined;
}
