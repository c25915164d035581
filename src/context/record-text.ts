import { restoreTags } from "../text/tags";
import type { EventOf } from "../transcript/events";
import { attachmentsOf, isFromUser } from "../transcript/messages";
import type { ChatRecord } from "./records";

/**
 * A record as plain text, with its turn. Each line of what was said begins with ">", so that no file or output in it
 * can pass for another speaker. `shorten` is applied to each thing said.
 */
export function recordText(
  { event, results, turn }: ChatRecord,
  shorten = (text: string): string => text,
): string {
  const said = (label: string, text: string): string =>
    `${label}\n${shorten(restoreTags(text)).replace(/^/gm, "> ")}`;
  const when = turn === undefined ? "Not sent yet" : `Turn ${turn}`;
  if (isFromUser(event)) {
    const attached = attachmentsOf(event).map(({ note, text }) => (text ? said(note, text) : note));
    return [said(`${when}, the user wrote:`, event.text), ...attached].join("\n");
  }
  if (event.type === "notice") return said(`${when}, Tally noted:`, noticeText(event));
  return event.content
    .flatMap((block) => {
      if (block.type === "text") return said(`${when}, the assistant wrote:`, block.text);
      if (block.type !== "tool_use") return [];
      const result = results.find(({ callId }) => callId === block.id);
      const call = said(`${when}, the assistant called ${block.name}:`, JSON.stringify(block.input));
      return result ? [call, said("The result:", result.text)] : call;
    })
    .join("\n");
}

export function noticeText({ text }: EventOf<"notice">): string {
  return text.replace(/^<tally_notice>\n|\n<\/tally_notice>$/g, "");
}
