import type * as vscode from "vscode";
import { compactFocusOf } from "../../agent/chat";
import type { FromComposer, ToComposer } from "../../webview/chat/composer-protocol";
import type { ChatPage } from "../chat-view";
import type { CurrentChat } from "../current-chat";

export function registerComposer(
  { subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
  page: ChatPage,
): void {
  /** The text from the box that is not on record yet. */
  let sending: string | undefined;
  const post = (message: ToComposer): void => page.post(message);

  async function send(text: string, timeBudgetMs?: number): Promise<void> {
    const focus = compactFocusOf(text);
    if (focus !== undefined) {
      post({ type: "accepted", text });
      return void (await current.run((chat) => chat.compact(focus)));
    }
    await current.run((chat) => {
      sending = text;
      return chat.send(text, timeBudgetMs);
    });
    sending = undefined;
  }

  page.listen<FromComposer>((message) => {
    // A key pressed twice arrives before the page has heard that the task began.
    if (message.type === "send" && !current.chat?.isBusy()) void send(message.text, message.timeBudgetMs);
  });
  subscriptions.push(
    current.onChange((change) => {
      if (change.kind === "event" && change.event.type === "user")
        post({ type: "accepted", text: sending ?? "" });
    }),
  );
}
