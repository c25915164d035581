import type { Chat } from "../../agent/chat";
import { messageOf } from "../../agent/input/user-message";
import { planRestore } from "../../undo/plan";
import { confirmAndRestore } from "../changes/dialogs";
import type { CurrentChat } from "../current-chat";
import { addToDraft } from "./attach";
import { type Draft, idOf } from "./draft";

/** Adds a message of the chat to the box, with its attachments, and sets plan mode as it was. */
export async function reuse(chat: Chat, draft: Draft, seq: number): Promise<void> {
  const event = chat.events[seq];
  if (event?.type !== "user") return;
  draft.setPlansFirst(!!event.plansFirst);
  await addToDraft(chat, draft, messageOf(event));
}

/** Changes nothing in the chat or the files. What was in the box is held. */
export async function beginEdit(chat: Chat, draft: Draft, seq: number): Promise<void> {
  if (draft.editing() === seq) return;
  cancelEdit(chat, draft);
  const typed = draft.message();
  if (!draft.isEmpty()) draft.outbox()?.add(typed, "held");
  draft.remove(typed);
  draft.setEditing(seq);
  await reuse(chat, draft, seq);
}

/** The box keeps what the user has changed, which can then go as a new message. */
export function cancelEdit(chat: Chat, draft: Draft): void {
  const event = chat.events[draft.editing() ?? -1];
  const typed = draft.message();
  const sent = event?.type === "user" ? messageOf(event) : undefined;
  const isUntouched =
    sent?.text === typed.text &&
    typed.mentions.every((mention) => sent.mentions.map(idOf).includes(idOf(mention)));
  if (isUntouched) {
    draft.remove(typed);
    draft.setPlansFirst(chat.state.facts.task.isPlanning);
  }
  draft.setEditing(undefined);
}

/** Resolves to whether the chat is now as it was before that message. */
export async function rewindForEdit(current: CurrentChat, chat: Chat, to: number): Promise<boolean> {
  const request = { kind: "rewind", to } as const;
  const plan = await planRestore(chat, request).catch(() => undefined);
  // Only words are at stake when the last message changed no file and ran no command.
  const isHarmless =
    plan?.messages.leaving === 1 &&
    [plan.files, plan.blocked, plan.commands].every(({ length }) => length === 0);
  return current.chat === chat && !!(await confirmAndRestore(current, request, !isHarmless));
}
