import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stopClock } from "../eval/clock";
import { makeScratchFolder, PROJECT_ROOT } from "../scripts/system/paths";
import { openChat } from "../src/agent/chat";
import { DEFAULT_SETTINGS } from "../src/agent/settings";
import type { StrategySetting } from "../src/context/delivery";
import type { ApprovalMode } from "../src/permissions/decide";
import type { ChatEvent } from "../src/transcript/events";
import type { Body, InputUsage } from "../test/support/prompt-cache";
import type { CodingTask } from "./coding-task";
import { type Reply, startModelServer, type Step } from "./scripted-model";

export interface Setup {
  model: string;
  strategy: StrategySetting;
  window: number;
  /** The user says yes to every question. */
  approval?: ApprovalMode;
  /** How long the user takes over each message. */
  pauseMs?: number;
  /** What the model thinks before each reply. */
  thinking?: string;
  /** The figures that the server gives with this reply to this request. */
  usageOf(body: Body, reply: Reply): Promise<InputUsage & { output_tokens: number }>;
}

const REPLY_MS = 4000;
const NOTES = "The totals were a cent too low, as amounts were cut off. They are now rounded, with tests. ";

/** Plays the tasks through the real loop, over HTTP. The clock is stopped, so every run sends the same requests. */
export async function playChat(tasks: CodingTask[], setup: Setup): Promise<readonly ChatEvent[]> {
  const { model, strategy, window, pauseMs = 60_000, thinking, approval = "all" } = setup;
  const home = makeScratchFolder("cache");
  // The block then names the workspace `~/shop`, whatever the scratch folder is called.
  process.env.HOME = home;
  const root = join(home, "shop");
  mkdirSync(root);
  const server = await startModelServer();
  const clock = stopClock();
  let callCount = 0;
  const stepFor =
    (said: Reply): Step =>
    async ({ body }) => {
      // The server would keep every request, of up to a megabyte each.
      server.requests.length = 0;
      const calls = said.calls?.map((call) => ({ id: `toolu_${++callCount}`, ...call }));
      const reply = { thinking, ...said, calls };
      const usage = await setup.usageOf(body, reply);
      clock.advance(REPLY_MS);
      return { ...reply, usage };
    };
  server.onSideRequest = stepFor({ text: NOTES.repeat(Math.ceil(window / 1500)) });
  const chat = openChat(join(home, "chat.jsonl"), {
    workspace: { roots: [root], trusted: true },
    installFolder: PROJECT_ROOT,
    probeWaitMs: 60_000,
    approve: () => Promise.resolve({ allowed: true }),
    settings: () =>
      Promise.resolve({
        ...DEFAULT_SETTINGS,
        endpoint: { url: server.url },
        model,
        strategy,
        approval,
        profile: { contextWindow: window },
      }),
  });
  try {
    for (const { files, prompt, replies } of tasks) {
      for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        writeFileSync(join(root, path), text);
      }
      clock.advance(pauseMs);
      server.script.push(...replies.map(stepFor));
      const { reason, message } = await chat.send(prompt);
      if (reason !== "done" || server.script.length > 0) throw new Error(`A task ended early. ${message}`);
    }
  } finally {
    clock.restore();
    await chat.close();
    await server.close();
  }
  for (const event of chat.events) {
    if (event.type === "tool_result" && event.failure && event.facts.exit !== 1) throw new Error(event.text);
    if (event.type === "retry") throw new Error(event.reason);
    const failure = event.type === "epoch" && event.view?.summary?.failure;
    if (failure && !failure.includes("no room")) throw new Error(failure);
  }
  return chat.events;
}

export function compactionsIn(events: readonly ChatEvent[]): number {
  return events.filter((event) => event.type === "epoch" && event.view).length;
}

/** Such as `auto (replace, then append)`. */
export function strategiesIn(events: readonly ChatEvent[], setting: StrategySetting): string {
  const used = events
    .flatMap((event) => (event.type === "epoch" ? event.strategy : []))
    .filter((strategy, at, all) => strategy !== all[at - 1]);
  return setting === "auto" ? `auto (${used.join(", then ")})` : setting;
}
