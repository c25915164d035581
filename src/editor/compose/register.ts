import * as vscode from "vscode";
import { type Chat, compactFocusOf } from "../../agent/chat";
import { InputError } from "../../agent/input-error";
import { requireSendable } from "../../agent/input/user-message";
import type { Mention } from "../../transcript/attachments";
import { attachmentsOf } from "../../transcript/messages";
import { EDITOR_COMMANDS } from "../../webview/chat/composer/content";
import type { EditorCommand, MentionOption } from "../../webview/chat/composer/protocol";
import type { FromChat } from "../../webview/chat/protocol";
import { runFromChat, switchChat } from "../chat-commands";
import { type ChatPage, showChat } from "../chat-place";
import type { CurrentChat } from "../current-chat";
import { addToDraft, pastedImage } from "./attach";
import { registerComposeCommands } from "./commands";
import { createDraft, idOf } from "./draft";
import { beginEdit, cancelEdit, reuse, rewindForEdit } from "./earlier";
import { problemsMention, selectionMentions, workspaceProblems } from "./mentions";
import { createOffers } from "./offers";
import { followPlanMode } from "./plan-switch";

type Send = Extract<FromChat, { type: "send" }>;

export function registerComposer(
  context: vscode.ExtensionContext,
  current: CurrentChat,
  page: ChatPage,
): void {
  const { post } = page;
  const draft = createDraft(current, page);
  const offer = createOffers(post);

  async function send(chat: Chat, { text, due, timeBudgetMs }: Send): Promise<void> {
    // Attachments mean nothing to a compaction, and stay for the next message.
    const isCommand = compactFocusOf(text) !== undefined;
    const message = isCommand ? { text } : { ...draft.message(), text };
    const edited = isCommand ? undefined : draft.editing();
    requireSendable(message);
    if (edited !== undefined && !(await rewindForEdit(current, chat, edited))) return;
    draft.outbox()?.add(message, due, timeBudgetMs);
    draft.remove(message);
  }

  /** The text leaves the box only once the command has used it. */
  async function runWithText(
    chat: Chat,
    { name, given }: EditorCommand,
    { text, timeBudgetMs }: Send,
  ): Promise<void> {
    draft.report(undefined);
    if (name === "model") {
      if (await runFromChat(post, "tally.pickModel", given)) draft.remove({ text });
    } else if (name === "new") {
      const message = { ...draft.message(), text };
      requireSendable(message);
      await switchChat(current);
      if (!current.chat || current.chat === chat) return;
      draft.outbox()?.add({ ...message, text: given }, "end", timeBudgetMs);
      draft.remove(message);
    } else {
      throw new InputError(
        vscode.l10n.t(
          "/{0} takes no text. To send the message as it is, put its first word in quotes.",
          name,
        ),
      );
    }
  }

  function takeBack(id: string): void {
    const entry = draft.outbox()?.takeBack(id);
    if (entry) draft.add(entry.message);
    post({ type: "focusBox" });
  }

  /** `id` is that of a mention in the box, or begins with the `seq` and the index of an attachment. */
  function postImage(chat: Chat, id: string): void {
    const [seq = -1, index = -1] = id.includes(":") ? id.split(":").map(Number) : [];
    const event = chat.events[seq];
    const mention = event
      ? attachmentsOf(event)[index]
      : draft.message().mentions.find((each) => idOf(each) === id);
    if (mention?.image) post({ type: "imageData", id, data: mention.image.data });
  }

  function inChat(chat: Chat, request: FromChat): unknown {
    switch (request.type) {
      case "send":
        return request.command ? runWithText(chat, request.command, request) : send(chat, request);
      case "note":
        return draft.outbox()?.add({ text: request.text }, request.due);
      case "findMentions":
        return offer(chat.workspace, request.query, request.isNew);
      case "attach":
        return addToDraft(chat, draft, { text: "", mentions: mentionsFor(chat, request.option) });
      case "attachImage":
        return addToDraft(chat, draft, { text: "", mentions: [pastedImage(request.data)] });
      case "needImage":
        return postImage(chat, request.id);
      case "reschedule":
        return draft.outbox()?.reschedule(request.id, request.due);
      case "takeBack":
        return takeBack(request.id);
      case "discard":
        return draft.outbox()?.takeBack(request.id);
      case "editMessage":
        return beginEdit(chat, draft, request.seq).then(() => post({ type: "focusBox" }));
      case "cancelEdit":
        return cancelEdit(chat, draft);
      case "reuseMessage":
        return reuse(chat, draft, request.seq);
      default:
        return undefined;
    }
  }

  function handle(request: FromChat): unknown {
    switch (request.type) {
      case "composerReady":
        return draft.showAll();
      case "typed":
        return draft.setText(request.text);
      case "setPlansFirst":
        return draft.setPlansFirst(request.isOn);
      case "detach":
        return draft.detach(request.id);
      case "dismissProblem":
        return draft.report(undefined);
      case "runCommand": {
        const known = EDITOR_COMMANDS.find(({ name }) => name === request.name);
        return known && runFromChat(post, known.command);
      }
      default:
        return current.chat && inChat(current.chat, request);
    }
  }

  page.listen(async (request) => {
    try {
      await handle(request);
    } catch (error) {
      draft.report((error as Error).message);
    }
    if (request.type === "send") post({ type: "sendEnded" });
  });
  registerComposeCommands(context, current, draft, async () => {
    current.showRecording(undefined);
    await showChat();
    post({ type: "focusBox" });
  });
  context.subscriptions.push(
    draft,
    followPlanMode(current, draft),
    // Another model may see what this one could not.
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("tally") && draft.report(undefined),
    ),
    current.onChange(({ event }) => {
      if (event?.type === "user" && event.timeBudgetMs) post({ type: "budgetTaken" });
      if (event?.type === "rewind" && current.chat && draft.isEmpty())
        void reuse(current.chat, draft, event.to);
    }),
  );
}

function mentionsFor({ workspace }: Chat, { kind, path }: MentionOption): Mention[] {
  if (kind === "selection") return selectionMentions(workspace);
  if (kind !== "problems") return [{ kind, path }];
  const problems = workspaceProblems(workspace);
  return problems.length > 0 ? [problemsMention(problems)] : [];
}
