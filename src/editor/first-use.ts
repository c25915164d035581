import * as vscode from "vscode";
import { CHAT_TAB, showChatWith } from "./chat-place";
import type { CurrentChat } from "./current-chat";
import type { PlanNode } from "./plan-nodes";
import type { Library } from "./skills/library";
import type { SkillNode } from "./skills/tree";

/** A view that exists before the code that fills it. */
export interface Tree<Node> {
  view: vscode.TreeView<Node>;
  /** To be set by the view's owner. */
  childrenOf?(node: Node | undefined): vscode.ProviderResult<Node[]>;
  redraw(): void;
}

export interface Trees {
  plan: Tree<PlanNode>;
  skills: Tree<SkillNode>;
}

export interface Features {
  current: CurrentChat;
  showChatIn: (view: vscode.WebviewView) => void;
  showChatInTab: (tab: vscode.WebviewPanel) => void;
}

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

  function createTree<Node extends vscode.TreeItem>(id: string): Tree<Node> {
    const redrawn = new vscode.EventEmitter<undefined>();
    const view = vscode.window.createTreeView<Node>(id, {
      treeDataProvider: {
        onDidChangeTreeData: redrawn.event,
        getTreeItem: (node) => node,
        getChildren: (node) => load().then(() => tree.childrenOf?.(node)),
      },
    });
    context.subscriptions.push(view, redrawn);
    const tree: Tree<Node> = { view, redraw: () => redrawn.fire(undefined) };
    return tree;
  }

  const trees: Trees = { plan: createTree("tally.plan"), skills: createTree("tally.skills") };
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
      deserializeWebviewPanel: async (tab) => (await load()).showChatInTab(tab),
    }),
    vscode.window.registerWebviewViewProvider(
      "tally.chat",
      { resolveWebviewView: async (view) => (await load()).showChatIn(view) },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
  );
  return async () => (await loading)?.current.chat?.close();
}
