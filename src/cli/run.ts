import { setFlagsFromString } from "node:v8";
import { type Chat, compactFocusOf, openChat } from "../agent/chat";
import { InputError } from "../agent/input-error";
import type { Host } from "../agent/session";
import { receiptAsText } from "../block/receipt-text";
import { describeCompaction } from "../context/describe-compaction";
import { createServers } from "../mcp/servers";
import { proposalAsText, proposalOf } from "../planning/proposal";
import { quote, visible } from "../text/quote";
import { answerIn } from "../transcript/answer";
import type { EventOf, StopReason } from "../transcript/events";
import { TranscriptError } from "../transcript/read";
import { isLive } from "../workspace/processes/jobs";
import { INSTALL_FOLDER } from "./install-folder";
import { mcpHost } from "./mcp";
import { parseRunOptions } from "./run-options";
import { askOnTerminal } from "./questions";
import { confirm, hasTerminal, tell, tellProgress, warn } from "./terminal";
import { EXIT } from "./usage";

const EXIT_CODES: Record<StopReason, number> = {
  done: EXIT.ok,
  max_turns: EXIT.limit,
  spend_limit: EXIT.limit,
  max_tokens: EXIT.limit,
  context_full: EXIT.limit,
  budget_too_small: EXIT.refused,
  loop: EXIT.limit,
  stopped: EXIT.failed,
  interrupted: EXIT.failed,
  refusal: EXIT.failed,
  empty_reply: EXIT.failed,
  error: EXIT.failed,
};

type Ending = Pick<EventOf<"task_end">, "reason" | "message" | "receipt">;

export async function run(args: string[]): Promise<number> {
  const { prompt, root, transcript, timeBudgetMs, json, plansFirst, requiresVerified, settings } =
    parseRunOptions(args);
  const canAsk = hasTerminal();
  const stop = (): void => chat.stop();
  const mcp = createServers(mcpHost(root, settings.endpoint.key, canAsk ? stop : undefined));
  const chat = open(transcript, {
    workspace: { roots: [root], trusted: true },
    mcp,
    insistsOnChecks: requiresVerified,
    installFolder: INSTALL_FOLDER,
    settings: () => Promise.resolve(settings),
    approve: canAsk ? (ask, signal) => askOnTerminal(ask, signal, stop) : undefined,
    onWarning: warn,
  });
  const firstEvent = chat.events.length;
  chat.subscribe((event) => {
    tellProgress(event, chat);
    if (event.type === "epoch" && event.view) tell(describeCompaction(event.view));
  });
  const unsubscribe = chat.subscribe(({ type }) => {
    if (type !== "reply") return;
    keepHeapSmall();
    unsubscribe();
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, stop);

  let ending: Ending;
  try {
    const focus = compactFocusOf(prompt);
    ending =
      focus === undefined
        ? await chat.send({ text: prompt, plansFirst }, timeBudgetMs)
        : await compactOnly(chat, focus);
    while (
      canAsk &&
      ending.reason === "loop" &&
      (await confirm(`${visible(ending.message ?? "")} Allow the repeats?`, undefined, stop))
    ) {
      ending = await chat.resume();
    }
  } catch (error) {
    if (!(error instanceof TranscriptError)) throw error;
    ending = { reason: "error", message: error.message };
  } finally {
    const jobs = [...chat.processes.jobs].filter(([, job]) => isLive(job));
    await Promise.all([chat.close(), mcp.close()]);
    for (const [id, { live }] of jobs)
      tell(`Ended job ${id}, which was still running: ${quote(live.line, 200)}`);
  }
  report(chat, firstEvent, ending, json);
  const isUnproven = requiresVerified && ending.reason === "done" && ending.receipt?.verdict !== "verified";
  return isUnproven ? EXIT.unverified : EXIT_CODES[ending.reason];
}

/**
 * Left alone, the heap grows to several times what a large workspace's record needs, and a large process is slower to
 * start commands. This waits for a reply because Node loads its own modules more slowly once a flag has changed.
 */
function keepHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=30");
}

async function compactOnly(chat: Chat, focus: string): Promise<Ending> {
  await chat.compact(focus);
  return { reason: "done" };
}

function open(transcript: string, host: Host): Chat {
  try {
    return openChat(transcript, host);
  } catch (error) {
    throw error instanceof TranscriptError ? new InputError(error.message) : error;
  }
}

function report(chat: Chat, firstEvent: number, { reason, message, receipt }: Ending, json: boolean): void {
  const events = chat.events.slice(firstEvent);
  const count = (type: string): number => events.filter((event) => event.type === type).length;
  const answer = answerIn(events);
  const { task, plan: planning } = chat.state.facts;
  const isProposed =
    task.isPlanning &&
    events.some((event) => event.type === "tool_result" && event.facts.plan?.phases.length);
  const plan = isProposed ? proposalOf(planning.current()) : undefined;
  if (json) {
    console.log(
      JSON.stringify({
        answer,
        turns: count("request"),
        toolCalls: count("tool_result"),
        stopReason: reason,
        transcript: chat.file,
        receipt,
        plan,
      }),
    );
  } else if (answer) console.log(process.stdout.isTTY ? visible(answer) : answer);
  if (reason !== "done") tell(`tally: ${message ?? "Stopped."}`);
  if (plan)
    tell(`${proposalAsText(plan)}\nTo carry it out, send a message with --transcript and without --plan.`);
  if (receipt) tell(receiptAsText(receipt));
  if (!json) tell(`Transcript: ${chat.file}`);
}
