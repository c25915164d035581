import * as vscode from "vscode";
import type { FromModelParts } from "../../webview/chat/model-protocol";
import { runFromChat } from "../chat-commands";
import type { ChatPage } from "../chat-view";
import type { CurrentChat } from "../current-chat";
import { plainText } from "../plain-text";
import { pickApprovalMode } from "./approval-mode";
import { connectServer, removeApiKey, setApiKey } from "./connect";
import { setPrice, setSpendLimit } from "./costs";
import { feedModelParts } from "./feed";
import { pickModel } from "./picker";

export function registerModels(
  { secrets, subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
  page: ChatPage,
): void {
  const fromPage = {
    pickModel: () => pickModel(secrets),
    pickApprovalMode,
    setPrice: () => setPrice(secrets, current),
    setSpendLimit: () => setSpendLimit(secrets),
  };
  const commands = {
    ...fromPage,
    setApiKey: () => setApiKey(secrets),
    removeApiKey: () => removeApiKey(secrets),
    connectServer: () => connectServer(secrets),
  };
  // The editor shows a command's failure only if it was run from the palette.
  const report = (error: Error): void => void vscode.window.showErrorMessage(plainText(error.message));
  subscriptions.push(
    feedModelParts(secrets, current, page),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`tally.${name}`, () => run().catch(report)),
    ),
  );
  page.listen<FromModelParts>(({ type }) => Object.hasOwn(fromPage, type) && runFromChat(`tally.${type}`));
}
