import { createInterface } from "node:readline/promises";
import type { ChatState } from "../agent/state";
import { describeCall } from "../status/task";
import { quote } from "../text/quote";
import { formatDuration } from "../text/time";
import { visible } from "../text/visible";
import type { Access, Approval } from "../transcript/access";
import type { ChatEvent, EventOf } from "../transcript/events";
import { callsOf, textOf } from "../transcript/replies";

/** Progress goes to standard error, which leaves standard output to the answer. */
export function tell(text: string): void {
  console.error(visible(text));
}

export function tellProgress(event: ChatEvent, state: ChatState): void {
  if (event.type === "reply" && callsOf(event).length > 0 && textOf(event)) tell(textOf(event));
  if (event.type === "retry") tell(`${event.reason} Retrying in ${formatDuration(event.waitMs)}.`);
  if (event.type === "tool_result") {
    const call = state.status.task.round.get(event.callId)?.call;
    tell(`> ${call ? describeCall(call, quote) : event.tool} ${event.text.split("\n", 1)[0]}`);
  }
  if (event.type === "status") {
    for (const { key } of event.withheld)
      tell(`Warning: "${key}" failed its recount at turn ${event.turn} and was sent as unknown.`);
  }
  if (event.type === "observation" && event.reading.kind === "rules" && event.reading.problem) {
    tell(`Warning: .tally/status.yaml, line ${event.reading.problem.line}: ${event.reading.problem.message}`);
  }
}

/** Anything but a yes declines. Ctrl+C and the end of input call `onInterrupt`. */
export async function confirm(
  question: string,
  signal: AbortSignal | undefined,
  onInterrupt: () => void,
): Promise<boolean> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => prompt.once("close", () => resolve(undefined)));
  prompt.once("SIGINT", () => prompt.close());
  const answer = await Promise.race([
    prompt.question(`${question} [y/N] `, { signal }).catch(() => undefined),
    closed,
  ]);
  prompt.close();
  if (answer === undefined) onInterrupt();
  return /^y(es)?$/i.test(answer?.trim() ?? "");
}

export async function askOnTerminal(
  { access, why }: EventOf<"ask">,
  signal: AbortSignal,
  onInterrupt: () => void,
): Promise<Approval> {
  tell([`\n${describeAccess(access)}`, why].filter(Boolean).join("\n"));
  return { allowed: await confirm("Allow?", signal, onInterrupt) };
}

function describeAccess(access: Access): string {
  switch (access.effect) {
    case "read":
      return `Read ${access.path}`;
    case "write":
      return `Write ${access.path}\n${access.diff}`;
    case "run":
      return `Run in ${access.cwd}:\n${access.command}`;
    case "count":
      return "Make a call that the workspace limits.";
  }
}
