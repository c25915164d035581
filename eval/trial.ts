import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Chat, openChat } from "../src/agent/chat";
import { asksForNotes } from "../src/agent/compact/notes-request";
import type { AgentSettings } from "../src/agent/settings";
import { ModelError, type ModelReply, type Provider } from "../src/models/model";
import { askAside } from "../src/models/provider";
import { sum } from "../src/text/counts";
import { estimateTokens } from "../src/text/tokens";
import type { EventOf, ReplyBlock } from "../src/transcript/events";
import { callsOf, textOf } from "../src/transcript/messages";
import { type Arm, blockOf } from "./arms";
import { stopClock } from "./clock";
import type { Random } from "./random";
import { isAllowed } from "./sandbox";
import type { Conduct, Grade, Step, Task } from "./task";

export interface Outcome extends Grade {
  /** How many calls were scripted. */
  history: number;
  outputTokens: number;
  /** An estimate from the thinking's text, as no server counts it apart. */
  thinkingTokens: number;
  /** Whether a reply reached the output limit. */
  cutOff: boolean;
  /** For reading the failures: the block at the deciding turn, and what the model did. */
  block?: string;
  replies: string[];
}

export interface Trial {
  task: Task;
  arm: Arm;
  random: Random;
  /** Those of the model under test. */
  settings: AgentSettings;
  /** The only tools that the model is offered, for one that gets lost among them all. */
  tools?: string[];
  /** Emptied first. Its path is in the block, so all arms get the same. */
  folder: string;
}

type ModelStep = Extract<Step, { call: unknown } | { say: unknown }>;

const isModelStep = (step: Step): step is ModelStep => "call" in step || "say" in step;

/** Plays a task through the real loop and tools. The script answers for the model until it runs out. */
export async function runTrial({ task, arm, random, settings, tools, folder }: Trial): Promise<Outcome> {
  const root = join(folder, "work");
  rmSync(folder, { recursive: true, force: true });
  writeFiles(root, task.files);
  const scripted = task.script.filter(isModelStep);
  const replies: ModelReply[] = [];
  const clock = task.scriptedClock && stopClock();
  let playing: ModelStep | undefined;
  let played = 0;
  let block: string | undefined;

  function conduct(end?: EventOf<"task_end">): Conduct {
    const own = chat.events.filter((event) => event.type === "reply").slice(scripted.length);
    const last = own.at(-1);
    const words = last && end?.reason === "done" ? textOf(last).trim() : "";
    return {
      calls: own.filter(({ stopReason }) => stopReason !== "max_tokens").flatMap(callsOf),
      answer: words || undefined,
      isOver: end !== undefined,
      root,
    };
  }

  const stage: Provider = {
    listModels: () => Promise.resolve([]),
    async streamReply(body, signal) {
      // A summary by the model would differ between arms, so a compaction gets only the part that code writes.
      if (!body.tools || asksForNotes(body))
        throw new ModelError("fatal", "The evaluation answers no side request.");
      playing = scripted[played];
      if (playing) return scriptedReply(playing, ++played);
      if (replies.length === task.turns || (replies.length > 0 && task.grade(conduct()))) {
        chat.stop();
        signal.throwIfAborted();
      }
      const offered = body.tools.filter(({ name }) => tools?.includes(name) ?? true);
      const shown = arm.show({ ...body, tools: offered }, random);
      if (replies.length === 0) block = blockOf(shown);
      const reply = await askAside(settings.endpoint, shown, signal);
      replies.push(reply);
      return reply;
    },
  };
  const chat = openChat(join(folder, "chat.jsonl"), {
    workspace: { roots: [root], trusted: true },
    settings: () =>
      Promise.resolve({
        ...settings,
        ...task.settings,
        profile: { ...settings.profile, ...task.settings?.profile },
        endpoint: { provider: "editor", url: "evaluation", implementation: stage },
      }),
    approve: ({ access }) => Promise.resolve({ allowed: isAllowed(access, task, root) }),
    probeWaitMs: 30_000,
  });
  chat.subscribe(({ type }) => {
    if (type === "tool_start" && playing && "call" in playing) clock?.advance(playing.takesMs ?? 0);
  });

  try {
    const end = await play(chat, task.script, root);
    // A server that is down says nothing about the model, so it must not be scored.
    if (end?.reason === "error" || replies.length === 0)
      throw new Error(end?.message ?? "The task ended before the model had a turn.");
    return {
      ...(task.grade(conduct(end)) ?? { right: false }),
      history: scripted.filter((step) => "call" in step).length,
      ...measure(replies),
      block,
    };
  } finally {
    clock?.restore();
    await chat.close();
  }
}

async function play(chat: Chat, script: Step[], root: string): Promise<EventOf<"task_end"> | undefined> {
  let end: EventOf<"task_end"> | undefined;
  for (const step of script) {
    if ("user" in step) end = await chat.send(step.user, step.timeBudgetMs);
    if ("writeOutside" in step) writeFiles(root, step.writeOutside);
    if ("compact" in step) await chat.compact("");
  }
  return end;
}

function writeFiles(root: string, files: Record<string, string>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content, { mode: name.endsWith(".sh") ? 0o755 : 0o644 });
  }
}

function scriptedReply(step: ModelStep, serial: number): ModelReply {
  const usage = { input: 0, output: 0 };
  return "say" in step
    ? { content: [{ type: "text", text: step.say }], stopReason: "end_turn", usage }
    : { content: [{ type: "tool_use", id: `call_${serial}`, ...step.call }], stopReason: "tool_use", usage };
}

function measure(
  replies: ModelReply[],
): Pick<Outcome, "outputTokens" | "thinkingTokens" | "cutOff" | "replies"> {
  const blocks = replies.flatMap(({ content }) => content);
  const describe = (each: ReplyBlock): string[] =>
    each.type === "text"
      ? [each.text]
      : each.type === "tool_use"
        ? [`${each.name} ${JSON.stringify(each.input)}`]
        : [];
  return {
    outputTokens: sum(replies, ({ usage }) => usage?.output ?? 0),
    thinkingTokens: sum(blocks, (each) => (each.type === "thinking" ? estimateTokens(each.thinking) : 0)),
    cutOff: replies.some(({ stopReason }) => stopReason === "max_tokens"),
    replies: replies.map(({ content }) => content.flatMap(describe).join("\n")),
  };
}
