import * as vscode from "vscode";
import type { ChatPage } from "../chat-place";
import type { CurrentChat } from "../current-chat";
import { showError } from "../plain-text";
import { pickApprovalMode, switchToAuto } from "./approval-mode";
import { connectServer, setApiKey } from "./connect";
import { setPrice, setSpendLimit } from "./costs";
import { feedModelParts } from "./feed";
import { removeApiKey } from "./keys";
import { pickModel } from "./picker";

export function registerModels(
  { secrets, subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
  page: ChatPage,
): void {
  const commands = {
    pickModel: (filter: unknown) => pickModel(secrets, typeof filter === "string" ? filter : ""),
    pickApprovalMode,
    useAutoMode: switchToAuto,
    setPrice: () => setPrice(secrets, current),
    setSpendLimit: () => setSpendLimit(secrets),
    setApiKey: () => setApiKey(secrets),
    removeApiKey: () => removeApiKey(secrets),
    connectServer: () => connectServer(secrets),
  };
  subscriptions.push(
    feedModelParts(secrets, current, page),
    // The editor shows a command's failure only if it was run from the palette.
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`tally.${name}`, (given: unknown) => run(given).catch(showError)),
    ),
  );
}
