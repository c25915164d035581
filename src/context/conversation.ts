import type { Message, MessageBlock, RequestBody } from "../models/model";
import { followBranch } from "../transcript/branch";
import type { ChatEvent, EventOf, ReplyBlock } from "../transcript/events";
import { createBodyHasher, type BodyHasher } from "./body-hash";

/** Logged with each request. Old chats verify only while this encoding of them stays exactly as it is. */
export const ENCODER_VERSION = 1;

export interface Conversation {
  fold(event: ChatEvent): void;
  epoch(): EventOf<"epoch"> | undefined;
  endsWithReply(): boolean;
  /** The request that the events so far call for. */
  body(params: Record<string, unknown>): RequestBody;
  /** Of that body's JSON. */
  sha256(params: Record<string, unknown>): string;
}

const BREAKPOINT = { cache_control: { type: "ephemeral" } } as const;

/** After a rewind there is no epoch until a new one is logged: the old one's thinking and cache marks are void. */
export function createConversation(): Conversation {
  const branch = followBranch(conversationOfBranch);
  let isRewound = false;
  return {
    fold(event) {
      if (event.type === "rewind" || event.type === "epoch") isRewound = event.type === "rewind";
      branch.fold(event);
    },
    epoch: () => (isRewound ? undefined : branch.current().epoch()),
    endsWithReply: () => branch.current().endsWithReply(),
    body: (params) => branch.current().body(params),
    sha256: (params) => branch.current().sha256(params),
  };
}

function conversationOfBranch(): Conversation {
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
  let hasher: BodyHasher | undefined;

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
    history = history.filter((message) => !statusMessages.has(message)).map(withoutThinking);
    [status, sentBreakpoint, answeredBreakpoint, hasher] = [undefined, undefined, undefined, undefined];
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

  function head(): Pick<RequestBody, "model" | "system" | "tools"> {
    if (!epoch) throw new Error("A request needs an epoch.");
    return {
      model: epoch.model,
      system: [{ type: "text", text: epoch.system, ...BREAKPOINT }],
      tools: epoch.tools,
    };
  }

  function messagesFrom(start: number): Message[] {
    const messages = [...history.slice(start), ...tail()];
    const marked = [answeredBreakpoint, breakpointAfter(start + messages.length)];
    if (status) messages.push(status);
    return messages.map((message, index) =>
      marked.includes(start + index) ? withBreakpoint(message) : message,
    );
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
            content:
              event.image && epoch?.images
                ? [
                    { type: "text", text: event.text },
                    {
                      type: "image",
                      source: { type: "base64", media_type: event.image.mediaType, data: event.image.data },
                    },
                  ]
                : event.text,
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

    body: (params) => ({ ...head(), messages: messagesFrom(0), ...params, stream: true }),

    sha256(params) {
      hasher ??= createBodyHasher(head());
      const start = hasher.settled();
      // No later request of the epoch can change the messages before both breakpoints.
      return hasher.digest(messagesFrom(start), (answeredBreakpoint ?? 0) - start, {
        ...params,
        stream: true,
      });
    },
  };
}

function userMessage(...texts: (string | undefined)[]): Message {
  return { role: "user", content: texts.flatMap((text) => (text ? [{ type: "text" as const, text }] : [])) };
}

function isThinking(block: MessageBlock): boolean {
  return block.type === "thinking" || block.type === "redacted_thinking";
}

export function withoutThinking({ role, content }: Message): Message {
  return { role, content: content.filter((block) => !isThinking(block)) };
}

function withBreakpoint({ role, content }: Message): Message {
  const last = content.findLastIndex((block) => !isThinking(block));
  return {
    role,
    content: content.map((block, index) => (index === last ? { ...block, ...BREAKPOINT } : block)),
  };
}
