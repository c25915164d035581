import { createInterface } from "node:readline/promises";
import type { Chat } from "../agent/chat";
import { describeFiles } from "../block/receipt";
import { wordCall } from "../block/wording";
import { quote, visible } from "../text/quote";
import { formatDuration } from "../text/time";
import type { Access, Approval } from "../transcript/access";
import type { ChatEvent, EventOf } from "../transcript/events";
import { callsOf, textOf } from "../transcript/messages";
import { nameCall } from "../transcript/tool-traits";

/** Progress goes to standard error, which leaves standard output to the answer. */
export function tell(text: string): void {
  process.stderr.write(`${visible(text)}\n`);
}

const warned = new Set<string>();

/** Each warning is given once. */
export function warn(message: string): void {
  if (!warned.has(message)) tell(`Warning: ${message}`);
  warned.add(message);
}

export function tellProgress(event: ChatEvent, state: Chat["state"]): void {
  if (event.type === "reply" && callsOf(event).length > 0 && textOf(event)) tell(textOf(event));
  if (event.type === "retry") tell(`${event.reason} Retrying in ${formatDuration(event.waitMs)}.`);
  if (event.type === "tool_result") {
    const call = state.facts.task.round.get(event.callId)?.call;
    tell(`> ${call ? wordCall(nameCall(call), quote) : event.tool} ${event.text.split("\n", 1)[0]}`);
  }
  if (event.type === "proof_start") tell(`Running ${quote(event.command)} ${describeFiles(event.on)}`);
  if (event.type === "status") {
    for (const { key } of event.withheld)
      tell(`Warning: "${key}" failed its recount at turn ${event.turn} and was sent as unknown.`);
  }
  const problem = event.type === "request" && state.facts.readings.rules?.problem;
  if (problem)
    warn(
      `.tally/status.yaml, line ${problem.line}: ${problem.message} Calls that it may limit need approval.`,
    );
}

/** Gives nothing after Ctrl+C or at the end of input, which call `onInterrupt`. */
export async function readAnswer(
  question: string,
  signal: AbortSignal | undefined,
  onInterrupt: () => void,
  { draft = "", isSecret = false } = {},
): Promise<string | undefined> {
  const shown = isSecret ? { terminal: true } : { output: process.stderr };
  const prompt = createInterface({ input: process.stdin, ...shown });
  if (isSecret) process.stderr.write(question);
  const closed = new Promise<undefined>((resolve) => prompt.once("close", () => resolve(undefined)));
  prompt.once("SIGINT", () => prompt.close());
  const answered = prompt.question(question, { signal }).catch(() => undefined);
  prompt.write(draft);
  const answer = await Promise.race([answered, closed]);
  prompt.close();
  if (isSecret) process.stderr.write("\n");
  if (answer === undefined) onInterrupt();
  return answer?.trim();
}

/** What a remembered prefix allows, in the words that go before it. */
export const RULE_LABELS = {
  run: "commands that start with",
  write: "changes in",
  mcp: "the MCP tool",
  connect: "sandboxed commands to reach",
  secret: "sandboxed commands to read",
} as const;

export const YES = /^y(es)?$/i;

/** Anything but a yes declines. */
export async function confirm(
  question: string,
  signal: AbortSignal | undefined,
  onInterrupt: () => void,
): Promise<boolean> {
  return YES.test((await readAnswer(`${question} [y/N] `, signal, onInterrupt)) ?? "");
}

export async function askOnTerminal(
  { access, why, concerns = [], prefixes }: EventOf<"ask">,
  signal: AbortSignal,
  onInterrupt: () => void,
): Promise<Approval> {
  const command = access.effect === "run" ? access.command : "";
  const parts = concerns.map(({ start, end, why }) =>
    end - start === command.length ? why : `- ${command.slice(start, end)}\n  ${why}`,
  );
  const keys = `y: once. ${prefixes ? "a: always in this workspace. " : ""}n, or a reason for the model: reject.`;
  tell([`\n${describeAccess(access)}`, ...parts, why, keys].filter(Boolean).join("\n"));
  const answer = (await readAnswer(`Allow? [y/${prefixes ? "a/" : ""}N] `, signal, onInterrupt)) ?? "";
  if (YES.test(answer)) return { allowed: true };
  if (!/^a(lways)?$/i.test(answer))
    return { allowed: false, reason: /^(no?)?$/i.test(answer) ? undefined : answer };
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

function describeAccess(access: Access): string {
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
    case "count":
      return "Make a call that the workspace limits.";
    case "remember":
      return `Remember this for the rest of the chat?\n${access.text}`;
    case "mcp":
      return `Call ${access.tool} on the MCP server ${access.server}:\n${access.input}`;
  }
}
