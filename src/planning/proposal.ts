import type { Proposal } from "../transcript/access";

export function proposalAsText({ goal, phases }: Proposal): string {
  const lines = phases.map(
    ({ title, verify }, index) => `${index + 1}. ${title}${verify ? `\n   verify: ${verify}` : ""}`,
  );
  return [`Goal: ${goal}`, ...lines].join("\n");
}
