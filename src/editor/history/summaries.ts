import { readdir, readFile, stat } from "node:fs/promises";
import * as path from "node:path";
import { oneLine } from "../../text/clip";
import { t } from "../../text/l10n";
import { restoreTags } from "../../text/tags";
import { activeBranch } from "../../transcript/branch";
import { EVENT_TRAITS } from "../../transcript/event-traits";
import { type ChatEvent, eventSchema } from "../../transcript/events";
import { attachmentsOf, isFromUser, textOf } from "../../transcript/messages";
import { chipOf, nameOf } from "../../webview/chat/composer/content";

export const MAX_TITLE_LENGTH = 120;

export interface ChatFile {
  file: string;
  changed: Date;
}

export interface ChatSummary extends ChatFile {
  title: string;
  /** Of the last message or rewind. The file also changes when the chat is renamed. */
  date: Date;
  /** What the user and the model said, less what was rewound. */
  text: string;
  isReadable: boolean;
}

/** The last changed first. A workspace's chats are the transcripts in its folders, so no list of them can be damaged. */
export async function listChatFiles(...folders: string[]): Promise<ChatFile[]> {
  const filesIn = async (folder: string): Promise<string[]> =>
    (await readdir(folder).catch(() => [])).map((name) => path.join(folder, name));
  const files = (await Promise.all(folders.map(filesIn))).flat();
  const found = await Promise.all(
    files
      .filter((file) => file.endsWith(".jsonl"))
      .map(async (file) => {
        const stats = await stat(file).catch(() => undefined);
        return stats?.isFile() && stats.size > 0 ? [{ file, changed: stats.mtime }] : [];
      }),
  );
  return found.flat().sort((a, b) => b.changed.getTime() - a.changed.getTime());
}

/** Never rejects: a file that cannot be read is still listed, so that it can be deleted. */
export async function summarize(chat: ChatFile): Promise<ChatSummary> {
  const events = await readFile(chat.file).then(skim, () => []);
  const text = activeBranch(events).map(wordsOf).filter(Boolean).join("\n").normalize();
  const known = events.filter(Boolean);
  const isReadable = known.length > 0;
  const title = titleOf(events) ?? (isReadable ? t("Chat with no messages") : path.basename(chat.file));
  const date = new Date(known.findLast(({ type }) => type !== "title" && type !== "chat")?.at ?? NaN);
  return { ...chat, title, date: Number.isNaN(date.getTime()) ? chat.changed : date, text, isReadable };
}

/** The name that the user gave last, or else the start of their first message that no rewind took back. */
export function titleOf(events: readonly ChatEvent[]): string | undefined {
  // Unlike `findLast`, `filter` passes over the gaps that `skim` leaves.
  const named = events.filter((event) => event.type === "title").at(-1)?.text;
  const first = activeBranch(events).find((event) => event.type === "user");
  const title =
    named ||
    (first && (restoreTags(first.text).trimStart() || wordsOf(first)).slice(0, 10 * MAX_TITLE_LENGTH));
  return title ? normalLine(title).slice(0, MAX_TITLE_LENGTH).toWellFormed() : undefined;
}

export function normalLine(text: string): string {
  return oneLine(text).normalize();
}

/** A message may be nothing but attachments, so their names count too. */
function wordsOf(event: ChatEvent): string {
  if (isFromUser(event)) {
    const names = attachmentsOf(event).map((each) => nameOf(chipOf(each, "")));
    return [restoreTags(event.text), ...names].filter(Boolean).join("\n");
  }
  return event.type === "reply" && !event.discarded ? textOf(event) : "";
}

const WANTED = new Set(Object.entries(EVENT_TRAITS).flatMap(([type, { listed }]) => (listed ? type : [])));
const TYPE = /^\{"type":"(\w+)"/;

/**
 * Only the events that a summary needs, each in its place, with gaps for the rest. Most of a transcript is tool
 * output, and leaving that unparsed is what makes a search quick. A damaged line is one more gap.
 */
function skim(bytes: Buffer): ChatEvent[] {
  const events: ChatEvent[] = [];
  for (let start = 0, seq = 0, end: number; start < bytes.length; start = end + 1) {
    end = bytes.indexOf(0x0a, start);
    if (end === -1) end = bytes.length;
    const head = bytes.toString("latin1", start, Math.min(end, start + 32));
    if (head.trim() === "") continue;
    const type = TYPE.exec(head)?.[1];
    const event =
      type === undefined || WANTED.has(type) ? parse(bytes.toString("utf8", start, end)) : undefined;
    if (event) events[seq] = event;
    seq++;
  }
  return events;
}

function parse(line: string): ChatEvent | undefined {
  try {
    return eventSchema.safeParse(JSON.parse(line.trim())).data;
  } catch {
    return undefined;
  }
}
