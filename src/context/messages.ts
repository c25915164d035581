import type { Message, MessageBlock } from "../models/model";
import { quoteWhole } from "../text/quote";
import type { EventOf } from "../transcript/events";
import type { Pinned } from "../transcript/view";
import { type ChatRecord, turnsAmong } from "./records";

// Every word here is part of the encoding: changing one needs a new `ENCODER_VERSION`.

/** A shorter result would hardly shrink as a stub. */
const BULKY_LENGTH = 600;

export function userMessage(...texts: (string | undefined)[]): Message {
  return { role: "user", content: texts.flatMap((text) => (text ? [{ type: "text" as const, text }] : [])) };
}

export function isThinking(block: MessageBlock): boolean {
  return block.type === "thinking" || block.type === "redacted_thinking";
}

export function withoutThinking(message: Message): Message {
  const { role, content } = message;
  return content.some(isThinking)
    ? { role, content: content.filter((block) => !isThinking(block)) }
    : message;
}

export function isBulky({ text, image }: EventOf<"tool_result">): boolean {
  return image !== undefined || text.length - text.indexOf("\n") > BULKY_LENGTH;
}

/** How a round's results are sent. `stubbedAt` is their turn, if the bulky ones give way. */
export interface ResultStyle {
  images?: boolean;
  stubbedAt?: number;
}

export function resultsMessage(results: EventOf<"tool_result">[], style: ResultStyle): Message {
  return {
    role: "user",
    content: results.map((result) => ({
      type: "tool_result",
      tool_use_id: result.callId,
      content: contentOf(result, style),
      ...(result.failure && { is_error: true }),
    })),
  };
}

function contentOf(
  result: EventOf<"tool_result">,
  { images, stubbedAt }: ResultStyle,
): Extract<MessageBlock, { type: "tool_result" }>["content"] {
  const { text, image } = result;
  if (stubbedAt !== undefined && isBulky(result)) {
    const way = image ? "Read the image again to see it" : `recall with turn ${stubbedAt} returns it`;
    return `${text.slice(0, text.indexOf("\n"))}\n[This result is out of view. ${way}.]`;
  }
  if (!image) return text;
  if (!images) return `${text}\n[The image is left out, as this model cannot look at images.]`;
  return [
    { type: "text", text },
    { type: "image", source: { type: "base64", media_type: image.mediaType, data: image.data } },
  ];
}

/** The record's own message, less thinking. A reply's results follow in one of their own. */
export function openingMessage({ event }: ChatRecord): Message {
  if (event.type === "reply") return withoutThinking({ role: "assistant", content: event.content });
  return userMessage(event.type === "user" ? event.stamp : undefined, event.text);
}

/** Marks the place of `all[from]` to `all[to]`, where their absence could mislead. */
export function gapMessage(all: readonly ChatRecord[], from: number, to: number): Message | undefined {
  if (from > to) return undefined;
  const [first, last] = turnsAmong(all, from, to) ?? [];
  const messages =
    first === undefined ? all.slice(from, to + 1).filter(({ event }) => event.type === "user").length : 0;
  const onlyNotices = first === undefined && messages === 0;
  // Two replies with nothing between them would be read as one, and a request must not end in one.
  const before = all[from - 1];
  if (onlyNotices && (before?.event.type !== "reply" || before.results.length > 0)) return undefined;
  const turns = first === last ? `Turn ${first} is` : `Turns ${first}-${last} are`;
  const others = messages === 1 ? "A message of the user's is" : `${messages} messages of the user's are`;
  const what = onlyNotices ? "A notice is" : first === undefined ? others : turns;
  return userMessage(`<tally_notice>${what} out of view.</tally_notice>`);
}

export function pinnedMessage(pinned: Pinned[]): Message {
  const heading = ({ source, path = "" }: Pinned): string =>
    ({
      file: `From ${quoteWhole(path)}:`,
      memory: `Memory, from ${quoteWhole(path)}:`,
      message: "A message that the user pinned:",
      note: "A note that you were asked to keep:",
    })[source];
  const parts = pinned.map((each) => `${heading(each)}\n${each.text}`);
  return userMessage(
    `<tally_notice>\nThese hold for the whole chat.\n\n${parts.join("\n\n")}\n</tally_notice>`,
  );
}
