import * as vscode from "vscode";

/** A view that exists before the code that fills it is loaded. */
export interface Tree<Node> {
  view: vscode.TreeView<Node>;
  /** To be set by the view's owner. */
  childrenOf?(node: Node | undefined): vscode.ProviderResult<Node[]>;
  redraw(): void;
}

/** `load` is called when the view is first shown, and must lead to `childrenOf` being set. */
export function createTree<Node extends vscode.TreeItem>(
  { subscriptions }: vscode.ExtensionContext,
  id: string,
  load: () => Promise<unknown>,
): Tree<Node> {
  const redrawn = new vscode.EventEmitter<undefined>();
  const view = vscode.window.createTreeView<Node>(id, {
    treeDataProvider: {
      onDidChangeTreeData: redrawn.event,
      getTreeItem: (node) => node,
      getChildren: (node) => load().then(() => tree.childrenOf?.(node)),
    },
  });
  subscriptions.push(view, redrawn);
  const tree: Tree<Node> = { view, redraw: () => redrawn.fire(undefined) };
  return tree;
}
