import type { Proposal } from "../transcript/access";
import type { Plan } from "../transcript/facts";

export function proposalOf({ goal = "", phases }: Plan): Proposal {
  return { goal, phases: phases.map(({ title, verify }) => ({ title, verify })) };
}

export function proposalAsText({ goal, phases }: Proposal): string {
  const lines = phases.map(
    ({ title, verify }, index) => `${index + 1}. ${title}${verify ? `\n   verify: ${verify}` : ""}`,
  );
  return [`Goal: ${goal}`, ...lines].join("\n");
}
