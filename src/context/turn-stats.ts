import type { ChatEvent, EventOf } from "../transcript/events";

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
  /** The size of each part of the request, in bytes of text. Old blocks that were kept count as status. */
  bytes: Record<Part, number>;
}

export function createTurnStats(): { turns: TurnStats[]; fold(event: ChatEvent): void } {
  const turns: TurnStats[] = [];
  const bytes = { system: 0, tools: 0, skills: 0, history: 0, thinking: 0, keptBlocks: 0 };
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

  function fold(event: ChatEvent): void {
    const turn = turns.at(-1);
    if (event.type === "epoch") {
      epoch = event;
      Object.assign(bytes, {
        system: size(event.system),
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
