import type { ReplyBlock } from "../transcript/events";
import type { Delta } from "./model";

// Open models think between tags, and a server that does not know a model's template leaves them in its answer.

const [OPEN, CLOSE] = ["<think>", "</think>"];
/** The template may have written the opening tag. A closing one that is only spoken of follows a space or a quote. */
const UNOPENED = /(?<![`"' ])<\/think>(?=[ \t]*(\r?\n|$)|(?<=\n<\/think>)|[A-Z<])/;

/** The content with such thinking as thinking. It has no signature, so it is not sent back. */
export function withoutThinkTags(content: ReplyBlock[]): ReplyBlock[] {
  const at = content.findIndex(({ type }) => type === "text");
  const block = content[at];
  const parts = block?.type === "text" && split(block.text, content.slice(0, at).length > 0);
  if (!parts) return content;
  const [thinking, text] = [parts[0].trim(), parts[1].trim()];
  return [
    ...content.slice(0, at),
    ...(thinking ? [{ type: "thinking", thinking, signature: "" } as const] : []),
    ...(text ? [{ type: "text", text } as const] : []),
    ...content.slice(at + 1),
  ];
}

function split(whole: string, hasThought: boolean): [thinking: string, text: string] | undefined {
  const text = whole.trimStart();
  if (text.startsWith(OPEN)) {
    const end = text.includes(CLOSE) ? text.indexOf(CLOSE) : text.length;
    return [text.slice(OPEN.length, end), text.slice(end + CLOSE.length)];
  }
  const end = text.search(UNOPENED);
  const before = text.slice(0, Math.max(end, 0));
  const isInCode = before.split("```").length % 2 === 0;
  if (end === -1 || before.includes(OPEN) || isInCode || (hasThought && before)) return undefined;
  return [before, text.slice(end + CLOSE.length)];
}

/** The same for a stream, as far as can be known at the time. What may be the start of a tag is held back. */
export function sortingThinkTags(onDelta: (delta: Delta) => void): (delta: Delta) => void {
  let state: "start" | "thinking" | "text" = "start";
  let held = "";
  return (delta) => {
    if (delta.kind !== "text" || state === "text") return onDelta(delta);
    held += delta.text;
    if (state === "start") {
      if (OPEN.startsWith(held.trimStart())) return;
      state = held.trimStart().startsWith(OPEN) ? "thinking" : "text";
      if (state === "text") return onDelta({ kind: "text", text: held });
      held = held.trimStart().slice(OPEN.length);
    }
    const end = held.indexOf(CLOSE);
    const sure = end === -1 ? Math.max(held.length - CLOSE.length, 0) : end;
    if (sure > 0) onDelta({ kind: "thinking", text: held.slice(0, sure) });
    held = held.slice(sure);
    if (end === -1) return;
    state = "text";
    if (held.length > CLOSE.length) onDelta({ kind: "text", text: held.slice(CLOSE.length) });
  };
}
