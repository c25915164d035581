import { sum } from "../text/counts";
import type { ChatEvent, EventOf } from "../transcript/events";
import { attachmentsOf, isFromUser } from "../transcript/messages";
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

type Carried = Record<"skills" | "history", number>;

const size = (text = ""): number => Buffer.byteLength(text);

/** `events` end in an epoch, whose pinned rules have `pinned` bytes. */
function measureCarried(events: ChatEvent[], pinned: number): Carried {
  const conversation = createConversation();
  for (const event of events) conversation.fold(event);
  const total = (texts: string[]): number => sum(texts, size);
  const skills = total(
    [...conversation.inView().keys()].flatMap(({ event }) =>
      event.type === "notice" && event.kind === "skills" ? event.text : [],
    ),
  );
  const all = total(conversation.body({}).messages.flatMap(({ content }) => textsOf(content)));
  return { skills, history: all - skills - pinned };
}

export function createTurnStats(): { turns: TurnStats[]; fold(event: ChatEvent): void } {
  const turns: TurnStats[] = [];
  const bytes = { system: 0, tools: 0, skills: 0, history: 0, thinking: 0, keptBlocks: 0 };
  const events: ChatEvent[] = [];
  /** What the last compaction or rewind left. It takes an encoding, so it is measured only for a turn that is shown. */
  let carried = (): Carried => ({ skills: 0, history: 0 });
  let isRewound = false;
  let epoch: EventOf<"epoch"> | undefined;
  let status: EventOf<"status"> | undefined;
  let prompt: string | undefined;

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
    isRewound ||= event.type === "rewind";
    events.push(event);
    if (event.type === "epoch") {
      const pinned = size(event.pinned?.map(({ text }) => text).join(""));
      if (event.view || isRewound) {
        const count = events.length;
        let known: Carried | undefined;
        carried = () => (known ??= measureCarried(events.slice(0, count), pinned));
        Object.assign(bytes, { skills: 0, history: 0 });
      }
      [epoch, isRewound] = [event, false];
      Object.assign(bytes, {
        system: size(event.system) + pinned,
        tools: size(JSON.stringify(event.tools)),
        thinking: 0,
        keptBlocks: 0,
      });
    }
    if (isFromUser(event)) prompt = event.text;
    for (const { note, text } of attachmentsOf(event)) bytes.history += size(note) + size(text);
    if (isFromUser(event) || event.type === "tool_result") bytes.history += size(event.text);
    if (event.type === "notice") bytes[event.kind === "skills" ? "skills" : "history"] += size(event.text);
    if (event.type === "retry" && turn) turn.retries++;
    if (event.type === "reply" && turn) addReply(turn, event);
    if (event.type === "request") {
      const { system, tools, skills, history, thinking, keptBlocks } = bytes;
      const [before, block] = [carried, status];
      turns.push({
        request: event,
        epoch,
        status,
        prompt,
        retries: 0,
        get bytes() {
          return {
            system,
            tools,
            skills: before().skills + skills,
            history: before().history + history + thinking,
            status: keptBlocks + size(block?.text),
          };
        },
      });
      prompt = undefined;
    }
    status = event.type === "status" ? event : undefined;
  }

  return { turns, fold };
}
