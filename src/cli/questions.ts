import { faultOfPlan } from "../planning/edited-plan";
import { proposalAsText } from "../planning/proposal";
import { visible } from "../text/quote";
import type { Access, Approval, Consultation, Proposal } from "../transcript/access";
import type { EventOf } from "../transcript/events";
import { confirm, readAnswer, tell, YES } from "./terminal";

const NO = /^(no?)?$/i;

/** What a remembered prefix allows, in the words that go before it. */
export const RULE_LABELS = {
  run: "commands that start with",
  write: "changes in",
  mcp: "the MCP tool",
  connect: "sandboxed commands to reach",
  secret: "sandboxed commands to read",
  fetch: "pages from",
} as const;

export async function askOnTerminal(
  { access, why, concerns = [], prefixes, subagent }: EventOf<"ask">,
  signal: AbortSignal,
  onInterrupt: () => void,
): Promise<Approval> {
  if (access.effect === "question") return askQuestion(access, signal, onInterrupt);
  if (access.effect === "plan") return reviewPlan(access, signal, onInterrupt);
  const command = access.effect === "run" ? access.command : "";
  const parts = concerns.map(({ start, end, why }) =>
    end - start === command.length ? why : `- ${command.slice(start, end)}\n  ${why}`,
  );
  const keys = `y: once. ${prefixes ? "a: always in this workspace. " : ""}n, or a reason for the model: reject.`;
  tell(
    [`\n${subagent ? "A subagent asks: " : ""}${describeAccess(access)}`, ...parts, why, keys]
      .filter(Boolean)
      .join("\n"),
  );
  const answer = (await readAnswer(`Allow? [y/${prefixes ? "a/" : ""}N] `, signal, onInterrupt)) ?? "";
  if (YES.test(answer)) return { allowed: true };
  if (!/^a(lways)?$/i.test(answer)) return { allowed: false, reason: NO.test(answer) ? undefined : answer };
  if (!prefixes) {
    tell("This one cannot be remembered.");
    return { allowed: await confirm("Allow it once?", signal, onInterrupt) };
  }

  if (access.effect !== "run" && access.effect !== "write") return { allowed: true, remember: prefixes };
  const remember: string[] = [];
  const label = RULE_LABELS[access.effect];
  for (const prefix of prefixes) {
    const edited = await readAnswer(`Always allow ${label}: `, signal, onInterrupt, {
      draft: visible(prefix),
    });
    if (edited === undefined) return { allowed: false };
    remember.push(edited);
  }
  return { allowed: true, remember };
}

function describeAccess(access: Exclude<Access, Consultation>): string {
  switch (access.effect) {
    case "read":
      return `Read ${access.path}`;
    case "write":
      return `Write ${access.path}\n${access.diff}`;
    case "run":
      return `Run in ${access.cwd}${access.unsandboxed ? ", outside the sandbox" : ""}:\n${access.command}`;
    case "connect":
      return `Let this chat's commands reach ${access.name}?`;
    case "secret":
      return `Let this chat's commands read ${access.name}? It may hold secrets, and a command tried to read it.`;
    case "fetch":
      return `Fetch ${access.url}${access.from ? `\n${access.from} redirects to it.` : ""}`;
    case "count":
      return "Make a call that the workspace limits.";
    case "remember":
      return `Remember this for the rest of the chat?\n${access.text}`;
    case "mcp":
      return `Call ${access.tool} on the MCP server ${access.server}:\n${access.input}`;
  }
}

async function askQuestion(
  { question, options }: Extract<Access, { effect: "question" }>,
  signal: AbortSignal,
  onInterrupt: () => void,
): Promise<Approval> {
  tell([`\n${question}`, ...options.map((option, index) => `${index + 1}. ${option}`)].join("\n"));
  const label = options.length > 0 ? "A number, or your own answer" : "Your answer";
  const typed = (await readAnswer(`${label} (none lets it decide): `, signal, onInterrupt)) ?? "";
  // Where the options are numbers themselves, a number means that option and not its place.
  const isPlace = /^\d+$/.test(typed) && !options.includes(typed);
  return { allowed: typed !== "", answer: (isPlace && options[Number(typed) - 1]) || typed };
}

async function reviewPlan(plan: Proposal, signal: AbortSignal, onInterrupt: () => void): Promise<Approval> {
  tell(`\n${proposalAsText(plan)}\ny: approve and start. e: edit. n, or what to change: keep planning.`);
  const answer = (await readAnswer("Approve? [y/e/N] ", signal, onInterrupt)) ?? "";
  if (YES.test(answer)) return { allowed: true, plan };
  if (!/^e(dit)?$/i.test(answer)) return { allowed: false, reason: NO.test(answer) ? undefined : answer };
  let edited = await editPlan(plan, signal, onInterrupt);
  for (let fault = faultOfPlan(edited); fault && !signal.aborted; fault = faultOfPlan(edited)) {
    tell(fault.message);
    edited = await editPlan(edited, signal, onInterrupt);
  }
  return signal.aborted ? { allowed: false } : reviewPlan(edited, signal, onInterrupt);
}

async function editPlan(plan: Proposal, signal: AbortSignal, onInterrupt: () => void): Promise<Proposal> {
  async function edit(label: string, text = ""): Promise<string> {
    const draft = visible(text).replaceAll("\n", " ");
    const typed = signal.aborted
      ? ""
      : ((await readAnswer(`${label}: `, signal, onInterrupt, { draft })) ?? "");
    return typed === draft ? text : typed;
  }
  tell("An empty title removes a phase, or ends the list.");
  const goal = (await edit("New goal", plan.goal)) || plan.goal;
  const phases: Proposal["phases"] = [];
  for (let index = 0; ; index++) {
    const old = plan.phases[index];
    const title = await edit(`Phase ${phases.length + 1}`, old?.title);
    if (title) phases.push({ title, verify: (await edit("  verify", old?.verify)) || undefined });
    else if (!old) return { goal, phases: phases.length > 0 ? phases : plan.phases };
  }
}
