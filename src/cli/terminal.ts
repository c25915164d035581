import { createInterface } from "node:readline/promises";
import type { Chat } from "../agent/chat";
import { describeFiles } from "../block/receipt";
import { wordCall } from "../block/wording";
import { quote, visible } from "../text/quote";
import { formatDuration } from "../text/time";
import { subagentTranscript } from "../transcript/companions";
import type { ChatEvent, EventOf, ToolCall } from "../transcript/events";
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

/** By the id of its call: each subagent's label, and each of their calls that has no result yet. */
const [subagents, theirCalls] = [new Map<string, string>(), new Map<string, ToolCall>()];

function describeResult({ tool, text }: EventOf<"tool_result">, call?: ToolCall): string {
  return `> ${call ? wordCall(nameCall(call), quote) : tool} ${text.split("\n", 1)[0]}`;
}

function tellOfSubagent({ subagent = "", call, event }: EventOf<"relayed">): void {
  if (call) theirCalls.set(call.id, call);
  if (event.type !== "tool_result") return;
  tell(`  ${subagents.get(subagent)} ${describeResult(event, theirCalls.get(event.callId))}`);
  theirCalls.delete(event.callId);
}

export function tellProgress(event: ChatEvent, { state, file }: Chat): void {
  if (event.type === "reply" && callsOf(event).length > 0 && textOf(event)) tell(textOf(event));
  if (event.type === "retry") tell(`${event.reason} Retrying in ${formatDuration(event.waitMs)}.`);
  if (event.type === "tool_result")
    tell(describeResult(event, state.facts.task.round.get(event.callId)?.call));
  if (event.type === "subagent_start") {
    subagents.set(event.subagent, `${event.name} ${subagents.size + 1}`);
    tell(`  ${subagents.get(event.subagent)} began. Its transcript: ${subagentTranscript(file, event)}`);
  }
  if (event.type === "relayed") tellOfSubagent(event);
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

/** Whether someone is there to see a question and answer it. */
export function hasTerminal(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

export const YES = /^y(es)?$/i;

/** Anything but a yes declines. */
export async function confirm(
  question: string,
  signal: AbortSignal | undefined,
  onInterrupt: () => void,
): Promise<boolean> {
  return YES.test((await readAnswer(`${question} [y/N] `, signal, onInterrupt)) ?? "");
}
