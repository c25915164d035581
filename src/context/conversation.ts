import { createHash, type Hash } from "node:crypto";
import type { Message, MessageBlock, RequestBody } from "../models/model";
import type { ChatEvent, EventOf, ReplyBlock } from "../transcript/events";

/** Logged with each request. Old chats verify only while this encoding of them stays exactly as it is. */
export const ENCODER_VERSION = 1;

export interface EncodedRequest {
  body: RequestBody;
  /** Of `JSON.stringify(body)`. */
  sha256: string;
}

export interface Conversation {
  fold(event: ChatEvent): void;
  epoch(): EventOf<"epoch"> | undefined;
  endsWithReply(): boolean;
  /** The request that the events so far call for. */
  encode(params: Record<string, unknown>): EncodedRequest;
}

const BREAKPOINT = { cache_control: { type: "ephemeral" } } as const;

export function createConversation(): Conversation {
  let epoch: EventOf<"epoch"> | undefined;
  let history: Message[] = [];
  const statusMessages = new WeakSet<Message>();
  // What has happened since the last request, by its place in the tail.
  let results: MessageBlock[] = [];
  let userMessages: Message[] = [];
  let notices: Message[] = [];
  let status: Message | undefined;
  // A cache read looks back only 20 blocks, so the last answered request's breakpoint is set again.
  let sentBreakpoint: number | undefined;
  let answeredBreakpoint: number | undefined;
  // Covers the messages before both breakpoints, which no later request of the epoch can change.
  let settled: { hash: Hash; count: number } | undefined;

  function tail(): Message[] {
    return [
      ...(results.length > 0 ? [{ role: "user" as const, content: results }] : []),
      ...userMessages,
      ...notices,
    ];
  }

  function settleTail(): void {
    history.push(...tail());
    [results, userMessages, notices] = [[], [], []];
  }

  function startEpoch(event: EventOf<"epoch">): void {
    epoch = event;
    history = history
      .filter((message) => !statusMessages.has(message))
      .map(({ role, content }) => ({ role, content: content.filter((block) => !isThinking(block)) }));
    [status, sentBreakpoint, answeredBreakpoint, settled] = [undefined, undefined, undefined, undefined];
  }

  function addReply(content: ReplyBlock[]): void {
    if (status && epoch?.strategy === "append") history.push(status);
    const replayable = (block: ReplyBlock): boolean =>
      !isThinking(block) || (epoch?.replayThinking === true && !("signature" in block && !block.signature));
    history.push({ role: "assistant", content: content.filter(replayable) });
    answeredBreakpoint = sentBreakpoint;
  }

  /** The last message that the next request will send again. */
  function breakpointAfter(messageCount: number): number {
    return status && epoch?.strategy === "append" ? messageCount : messageCount - 1;
  }

  return {
    epoch: () => epoch,
    endsWithReply: () => tail().length === 0 && history.at(-1)?.role === "assistant",

    fold(event) {
      switch (event.type) {
        case "epoch":
          return startEpoch(event);
        case "user":
          return void userMessages.push(userMessage(event.stamp, event.text));
        case "notice":
          return void notices.push(userMessage(event.text));
        case "tool_result":
          return void results.push({
            type: "tool_result",
            tool_use_id: event.callId,
            content: event.text,
            ...(event.failure && { is_error: true }),
          });
        case "status":
          status = userMessage(event.text);
          return void statusMessages.add(status);
        case "request":
          settleTail();
          sentBreakpoint = breakpointAfter(history.length);
          return;
        case "reply":
          if (!event.discarded) addReply(event.content);
          status = undefined;
          return;
        default:
      }
    },

    encode(params) {
      if (!epoch) throw new Error("A request needs an epoch.");
      const messages = [...history, ...tail()];
      const breakpoint = breakpointAfter(messages.length);
      if (status) messages.push(status);
      for (const index of [answeredBreakpoint, breakpoint]) {
        const message = index === undefined ? undefined : messages[index];
        if (index !== undefined && message) messages[index] = withBreakpoint(message);
      }
      const system: MessageBlock[] = [{ type: "text", text: epoch.system, ...BREAKPOINT }];
      const head = { model: epoch.model, system, tools: epoch.tools };
      const rest = { ...params, stream: true };

      const feed = (hash: Hash, from: number, to: number): Hash =>
        messages
          .slice(from, to)
          .reduce(
            (fed, message, offset) => fed.update((from + offset > 0 ? "," : "") + JSON.stringify(message)),
            hash,
          );
      settled ??= {
        hash: createHash("sha256").update(`${JSON.stringify(head).slice(0, -1)},"messages":[`),
        count: 0,
      };
      const count = answeredBreakpoint ?? 0;
      settled = { hash: feed(settled.hash, settled.count, count), count };
      const hash = feed(settled.hash.copy(), count, messages.length).update(
        `],${JSON.stringify(rest).slice(1)}`,
      );
      return { body: { ...head, messages, ...rest }, sha256: hash.digest("hex") };
    },
  };
}

function userMessage(...texts: (string | undefined)[]): Message {
  return { role: "user", content: texts.flatMap((text) => (text ? [{ type: "text" as const, text }] : [])) };
}

function isThinking(block: MessageBlock): boolean {
  return block.type === "thinking" || block.type === "redacted_thinking";
}

function withBreakpoint({ role, content }: Message): Message {
  const last = content.findLastIndex((block) => !isThinking(block));
  return {
    role,
    content: content.map((block, index) => (index === last ? { ...block, ...BREAKPOINT } : block)),
  };
}
