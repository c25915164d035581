import * as vscode from "vscode";
import { showChatWith } from "./chat-place";
import type { Features, Trees } from "./features";
import type { Library } from "./skills/library";
import { CHAT_TAB } from "./tabs";
import { createTree } from "./trees";

interface Manifest {
  contributes: { commands: { command: string }[] };
}

/**
 * Stands in for the views and for every command of the manifest. The first of them to be used loads the features,
 * and opens the last chat. Returns the function that closes the chat, if it came to that.
 */
export function registerUntilFirstUse(
  context: vscode.ExtensionContext,
  library: Library,
): () => Promise<void> {
  let loading: Promise<Features> | undefined;
  const load = (): Promise<Features> =>
    (loading ??= import("./features").then(({ registerFeatures }) => {
      standIns.dispose();
      return registerFeatures(context, trees, library);
    }));

  const trees: Trees = {
    plan: createTree(context, "tally.plan", load),
    skills: createTree(context, "tally.skills", load),
  };
  const standIns = vscode.Disposable.from(
    ...(context.extension.packageJSON as Manifest).contributes.commands.map(({ command }) =>
      vscode.commands.registerCommand(command, async (...args: unknown[]) => {
        await load();
        return vscode.commands.executeCommand(command, ...args);
      }),
    ),
  );
  context.subscriptions.push(
    standIns,
    showChatWith([trees.plan.view, trees.skills.view]),
    vscode.window.registerWebviewPanelSerializer(CHAT_TAB, {
      deserializeWebviewPanel: async (tab) => (await load()).place.showInTab(tab),
    }),
    vscode.window.registerWebviewViewProvider(
      "tally.chat",
      { resolveWebviewView: async (view) => (await load()).place.showInView(view) },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
  );
  return async () => (await loading)?.current.chat?.close();
}
