import { MAX_PHASES, MAX_TITLE, MAX_VERIFY, type Proposal } from "../transcript/access";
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

/** Why a plan that the user has edited cannot be approved, if it cannot. */
export function flawIn({ goal, phases }: Proposal): string | undefined {
  const titles = phases.map(({ title }) => title);
  if (phases.length > MAX_PHASES) return `A plan has at most ${MAX_PHASES} phases.`;
  if (new Set(titles).size < titles.length) return "Two phases have the same title.";
  if ([goal, ...titles].some(({ length }) => length > MAX_TITLE))
    return `A goal or a title has at most ${MAX_TITLE} characters.`;
  return phases.some(({ verify = "" }) => verify.length > MAX_VERIFY)
    ? `A verify command has at most ${MAX_VERIFY} characters.`
    : undefined;
}
