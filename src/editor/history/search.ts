import { literally } from "../../context/search";
import { type ChatSummary, normalLine } from "./summaries";

const BEFORE = 30;
const AFTER = 90;

export interface Hit {
  chat: ChatSummary;
  /** The text around a word that the title lacks. */
  excerpt?: string;
}

/** The chats that hold every word, in any letter case. Those whose title holds them all come first. */
export function searchChats(chats: readonly ChatSummary[], query: string): Hit[] {
  const words = normalLine(query)
    .split(" ")
    .map((word) => new RegExp(literally(word), "i"));
  const byTitle: Hit[] = [];
  const byText: Hit[] = [];
  for (const chat of chats) {
    const [first, ...rest] = words.filter((word) => !word.test(chat.title));
    if (!first) {
      byTitle.push({ chat });
      continue;
    }
    const at = chat.text.search(first);
    if (at !== -1 && rest.every((word) => word.test(chat.text)))
      byText.push({ chat, excerpt: excerptAt(chat.text, at) });
  }
  return [...byTitle, ...byText];
}

function excerptAt(text: string, at: number): string {
  const lineStart = text.lastIndexOf("\n", at) + 1;
  const start = Math.max(lineStart, at - BEFORE);
  const end = at + AFTER;
  const excerpt = normalLine(text.slice(start, end)).toWellFormed();
  return `${start > lineStart ? "…" : ""}${excerpt}${end < text.length ? "…" : ""}`;
}
