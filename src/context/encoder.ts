import { BREAKPOINT, type Message, type RequestBody } from "../models/model";
import { sum } from "../text/counts";
import type { ChatEvent, EventOf, ReplyBlock } from "../transcript/events";
import { attachmentsOf, isFromUser, type UserEvent } from "../transcript/messages";
import type { View } from "../transcript/view";
import { type BodyHasher, createBodyHasher } from "./body-hash";
import {
  earlierReply,
  gapMessage,
  isThinking,
  messageFrom,
  openingMessage,
  pinnedMessage,
  resultsMessage,
  type ResultStyle,
  userMessage,
} from "./messages";
import type { ChatRecord, Records } from "./records";
import { headTokens, messageTokens } from "./size";

/** Logged with each request. Old chats verify only while this encoding of them stays exactly as it is. */
export const ENCODER_VERSION = 1;

/** The last request of the epoch that was answered, which is what a server has in its cache. */
export interface Answered {
  request: EventOf<"request">;
  reply: EventOf<"reply">;
  /** As much of it as later requests send again, and then `question`, which is not worth caching. */
  followedBy(question: Message, params: Record<string, unknown>): RequestBody;
}

/** Turns the events from the start of a chat, or from a compaction, into requests. */
export interface Encoder {
  fold(event: ChatEvent): void;
  epoch(): EventOf<"epoch"> | undefined;
  endsWithReply(): boolean;
  /** Whether the user has spoken last, so that the next request can end with their words. */
  awaitsAnswer(): boolean;
  /** The records that the next request holds, each with whether its bulky results or attachments are stubs. */
  inView(): ReadonlyMap<ChatRecord, boolean>;
  /** Of the last compaction. */
  view(): View | undefined;
  /** The request that the events so far call for. */
  body(params: Record<string, unknown>): RequestBody;
  /** Of that body's JSON. */
  sha256(params: Record<string, unknown>): string;
  /** Of that body's tokens. */
  estimate(): number;
  firstMessage(): Message | undefined;
  answered(): Answered | undefined;
}

/** One message of the history. */
interface Part {
  message: Message;
  /** It is not carried into the next epoch. */
  endsWithEpoch?: boolean;
  /** Makes it anew, if it may hold images or thinking, which the next epoch may not send. */
  remake?: () => Part;
  /** In a message with the user's words: where in its content a status block can go ahead of them. */
  blockAt?: number;
}

/** `records` may be ahead of the events folded here. `known` is how many there were before the first of those. */
export function createEncoder(records: Records, known: number): Encoder {
  let epoch: EventOf<"epoch"> | undefined;
  let view: View | undefined;
  let inView = new Map<ChatRecord, boolean>();
  let history: Part[] = [];
  // What has happened since the last request, by its place in the tail.
  let results: EventOf<"tool_result">[] = [];
  let userMessages: UserEvent[] = [];
  let notices: Part[] = [];
  let status: EventOf<"status"> | undefined;
  // A cache read looks back only 20 blocks, so the last answered request's breakpoint is set again.
  let sentBreakpoint: number | undefined;
  let answeredBreakpoint: number | undefined;
  let answeredParts = 0;
  let request: EventOf<"request"> | undefined;
  let answered: Answered | undefined;
  let hasher: BodyHasher | undefined;
  let weighed: { parts: number; tokens: number } | undefined;

  function styled(make: (style: ResultStyle) => Message, stubbedAt?: number): Part {
    return {
      message: make({ images: epoch?.images, stubbedAt, reasoning: epoch }),
      remake: () => styled(make, stubbedAt),
    };
  }

  function roundPart(round: EventOf<"tool_result">[], stubbedAt?: number): Part[] {
    return round.length > 0 ? [styled((style) => resultsMessage(round, style), stubbedAt)] : [];
  }

  function userPart(event: UserEvent): Part {
    const message = messageFrom(event, { images: epoch?.images });
    // What follows a removed block is read again uncached, so attachments stay in front of it.
    const blockAt = attachmentsOf(event).length > 0 ? message.content.length - 1 : 0;
    return { message, blockAt: event.text ? blockAt : undefined, remake: () => userPart(event) };
  }

  function tail(): Part[] {
    const said = userMessages.map(userPart);
    return [...roundPart(results), ...(status?.isAhead ? [...notices, ...said] : [...said, ...notices])];
  }

  function settleTail(): void {
    history.push(...tail());
    [results, userMessages, notices] = [[], [], []];
  }

  function compactTo(next: View): Part[] {
    const chosen = next.decisions.flatMap(({ seq, shown }) => {
      const record = records.at(seq);
      return record && shown !== "no" ? [[record, shown !== "whole"] as const] : [];
    });
    view = next;
    inView = new Map(chosen.sort(([a], [b]) => a.index - b.index));
    [results, userMessages, notices] = [[], [], []];
    const parts: Part[] = [];
    const add = (message: Message | undefined): unknown => message && parts.push({ message });
    let expected = 0;
    for (const [record, isStubbed] of inView) {
      add(gapMessage(records.all, expected, record.index - 1));
      const stubbedAt = isStubbed ? record.turn : undefined;
      if (record.event.seq === next.endsOn && isFromUser(record.event) && !isStubbed)
        userMessages.push(record.event);
      else
        parts.push(
          styled((style) => openingMessage(record, style), stubbedAt),
          ...roundPart(record.results, stubbedAt),
        );
      expected = record.index + 1;
    }
    add(gapMessage(records.all, expected, known - 1));
    for (const { text } of [...next.skills, ...(next.summary ? [next.summary] : [])])
      if (text) add(userMessage(text));
    return parts;
  }

  function startEpoch(event: EventOf<"epoch">): void {
    epoch = event;
    const carried = event.view
      ? compactTo(event.view)
      : history
          .filter(({ endsWithEpoch }) => !endsWithEpoch)
          .map(({ message, remake }) => remake?.() ?? { message });
    history = event.pinned?.length
      ? [{ message: pinnedMessage(event.pinned), endsWithEpoch: true }, ...carried]
      : carried;
    status = sentBreakpoint = answeredBreakpoint = answered = hasher = weighed = undefined;
  }

  function keepBlock({ text, isAhead }: EventOf<"status">): void {
    const last = isAhead ? history.pop() : undefined;
    if (!last) return void history.push({ message: userMessage(text), endsWithEpoch: true });
    history.push({ ...last, message: withBlockAhead(last, text) });
    weighed = undefined;
  }

  function addReply(reply: EventOf<"reply">): void {
    if (status && epoch?.strategy === "append") keepBlock(status);
    answeredParts = history.length;
    const replayable = (block: ReplyBlock): boolean =>
      !isThinking(block) || (epoch?.replayThinking === true && !("signature" in block && !block.signature));
    history.push({
      message: { role: "assistant", content: reply.content.filter(replayable) },
      remake: () => styled((style) => earlierReply(reply, style)),
    });
    answeredBreakpoint = sentBreakpoint;
    answered = request && { request, reply, followedBy: afterAnswered };
  }

  function afterAnswered(question: Message, params: Record<string, unknown>): RequestBody {
    const sent = history
      .slice(0, answeredParts)
      .map(({ message }, index) => (index === answeredBreakpoint ? withBreakpoint(message) : message));
    return { ...head(), messages: [...sent, question], ...params };
  }

  /** Among a request's parts, the last of those that the next request will begin with too. */
  function breakpointAmong(parts: Part[]): number {
    if (status && epoch?.strategy === "append") return status.isAhead ? parts.length - 1 : parts.length;
    if (!status?.isAhead) return parts.length - 1;
    // Not every protocol can mark a reply.
    return parts.findLastIndex(({ message }, index) => message.role === "user" && index < parts.length - 1);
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
    const parts = [...history.slice(start), ...tail()];
    const messages = parts.map(({ message }) => message);
    const marked = [answeredBreakpoint, start + breakpointAmong(parts)];
    const last = parts.at(-1);
    if (status?.isAhead && last)
      messages.splice(
        -1,
        1,
        withBlockAhead(last, status.text, epoch?.strategy === "append" ? {} : BREAKPOINT),
      );
    else if (status) messages.push(userMessage(status.text));
    return messages.map((message, index) =>
      marked.includes(start + index) ? withBreakpoint(message) : message,
    );
  }

  return {
    epoch: () => epoch,
    inView: () => inView,
    view: () => view,
    endsWithReply: () => tail().length === 0 && history.at(-1)?.message.role === "assistant",
    awaitsAnswer: () =>
      (userMessages.slice(-1).map(userPart)[0] ?? tail().at(-1) ?? history.at(-1))?.blockAt !== undefined,
    firstMessage: () => history[0]?.message,
    answered: () => answered,

    fold(event) {
      const record = records.at(event.seq);
      if (record) inView.set(record, false);
      switch (event.type) {
        case "epoch":
          return startEpoch(event);
        case "user":
        case "steer":
          return void userMessages.push(event);
        case "notice":
          return void notices.push({ message: userMessage(event.text) });
        case "tool_result":
          return void results.push(event);
        case "status":
          return void (status = event);
        case "request":
          request = event;
          settleTail();
          sentBreakpoint = breakpointAmong(history);
          return;
        case "reply":
          if (!event.discarded) addReply(event);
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
      return hasher.digest(messagesFrom(start), Math.max(answeredBreakpoint ?? 0, 0) - start, {
        ...params,
        stream: true,
      });
    },

    estimate() {
      const total = (parts: Part[]): number => sum(parts, ({ message }) => messageTokens(message));
      weighed ??= { parts: 0, tokens: epoch ? headTokens(epoch) : 0 };
      weighed = { parts: history.length, tokens: weighed.tokens + total(history.slice(weighed.parts)) };
      return weighed.tokens + total(tail()) + (status ? messageTokens(userMessage(status.text)) : 0);
    },
  };
}

/** `mark` goes on the attachment just before the block. */
function withBlockAhead({ message: { role, content }, blockAt = 0 }: Part, text: string, mark = {}): Message {
  const marked = content.map((each, index) => (index === blockAt - 1 ? { ...each, ...mark } : each));
  return { role, content: marked.toSpliced(blockAt, 0, { type: "text", text }) };
}

function withBreakpoint({ role, content }: Message): Message {
  const last = content.findLastIndex((block) => !isThinking(block));
  return {
    role,
    content: content.map((block, index) => (index === last ? { ...block, ...BREAKPOINT } : block)),
  };
}
