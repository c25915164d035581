import type { Message } from "./model";

/** Fewer would mean more writes to the socket, and more a longer tail to serialise at each turn. */
const MESSAGES_A_PIECE = 16;

/**
 * Gives the JSON of `frame` with `messages`, translated, added to its own. Only the end of a history differs from one
 * request to the next, so the bytes of the rest are kept for as long as its messages are.
 */
export function createBodyWriter(
  translate: (message: Message) => object[],
): (frame: { messages: object[] }, messages: Message[]) => Buffer[] {
  const kept = new WeakMap<Message, { run: Message[]; bytes: Buffer }>();

  /** Each message has a comma before it. */
  function pieceOf(first: Message, run: Message[]): Buffer {
    const known = kept.get(first);
    if (known?.run.length === run.length && known.run.every((message, at) => message === run[at]))
      return known.bytes;
    const bytes = Buffer.from(
      run
        .flatMap(translate)
        .map((each) => `,${JSON.stringify(each)}`)
        .join(""),
    );
    kept.set(first, { run, bytes });
    return bytes;
  }

  return (frame, messages) => {
    const pieces: Buffer[] = [];
    for (let at = 0, first; (first = messages[at]); at += MESSAGES_A_PIECE)
      pieces.push(pieceOf(first, messages.slice(at, at + MESSAGES_A_PIECE)));
    if (pieces[0] && frame.messages.length === 0) pieces[0] = pieces[0].subarray(1);
    const fields = Object.entries(frame);
    const split = fields.findIndex(([name]) => name === "messages") + 1;
    const head = JSON.stringify(Object.fromEntries(fields.slice(0, split))).slice(0, -"]}".length);
    const rest = JSON.stringify(Object.fromEntries(fields.slice(split))).slice("{".length);
    return [Buffer.from(head), ...pieces, Buffer.from(rest === "}" ? "]}" : `],${rest}`)];
  };
}
