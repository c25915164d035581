import type { ChatEvent, EventOf } from "../transcript/events";
import { createConversation } from "./conversation";
import { textsOf } from "./placements";

export type Part = "system" | "tools" | "skills" | "history" | "status";

/** What the transcript says about one turn's request and reply. */
export interface TurnStats {
  request: EventOf<"request">;
  epoch?: EventOf<"epoch">;
  status?: EventOf<"status">;
  reply?: EventOf<"reply">;
  /** The message that began the task, on its first turn. */
  prompt?: string;
  retries: number;
  /** The size of each part of the request, in bytes of text. Pinned rules count as system, old blocks as status. */
  bytes: Record<Part, number>;
}

export function createTurnStats(): { turns: TurnStats[]; fold(event: ChatEvent): void } {
  const turns: TurnStats[] = [];
  const bytes = { system: 0, tools: 0, skills: 0, history: 0, thinking: 0, keptBlocks: 0 };
  const conversation = createConversation();
  let isRewound = false;
  let epoch: EventOf<"epoch"> | undefined;
  let status: EventOf<"status"> | undefined;
  let prompt: string | undefined;
  const size = (text = ""): number => Buffer.byteLength(text);

  function addReply(turn: TurnStats, reply: EventOf<"reply">): void {
    turn.reply = reply;
    if (reply.discarded) return;
    if (epoch?.strategy === "append") bytes.keptBlocks += size(turn.status?.text);
    for (const block of reply.content) {
      if (block.type === "text") bytes.history += size(block.text);
      if (block.type === "tool_use") bytes.history += size(block.name + JSON.stringify(block.input));
      if (block.type === "thinking" && block.signature && epoch?.replayThinking)
        bytes.thinking += size(block.thinking);
    }
  }

  /** After a compaction or a rewind, the history is no longer all that was said. */
  function measureAfresh(pinned: number): void {
    const { messages } = conversation.body({});
    const all = messages
      .flatMap(({ content }) => textsOf(content))
      .reduce((sum, text) => sum + size(text), 0);
    const catalogs = [...conversation.inView().keys()].map(({ event }) =>
      event.type === "notice" && event.kind === "skills" ? size(event.text) : 0,
    );
    bytes.skills = catalogs.reduce((sum, each) => sum + each, 0);
    bytes.history = all - bytes.skills - pinned;
  }

  function fold(event: ChatEvent): void {
    const turn = turns.at(-1);
    isRewound ||= event.type === "rewind";
    conversation.fold(event);
    if (event.type === "epoch") {
      const pinned = size(event.pinned?.map(({ text }) => text).join(""));
      if (event.view || isRewound) measureAfresh(pinned);
      [epoch, isRewound] = [event, false];
      Object.assign(bytes, {
        system: size(event.system) + pinned,
        tools: size(JSON.stringify(event.tools)),
        thinking: 0,
        keptBlocks: 0,
      });
    }
    if (event.type === "user") prompt = event.text;
    if (event.type === "user" || event.type === "tool_result") bytes.history += size(event.text);
    if (event.type === "notice") bytes[event.kind === "skills" ? "skills" : "history"] += size(event.text);
    if (event.type === "retry" && turn) turn.retries++;
    if (event.type === "reply" && turn) addReply(turn, event);
    if (event.type === "request") {
      const { system, tools, skills, history, thinking, keptBlocks } = bytes;
      const parts = {
        system,
        tools,
        skills,
        history: history + thinking,
        status: keptBlocks + size(status?.text),
      };
      turns.push({ request: event, epoch, status, prompt, retries: 0, bytes: parts });
      prompt = undefined;
    }
    status = event.type === "status" ? event : undefined;
  }

  return { turns, fold };
}
