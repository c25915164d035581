import * as vscode from "vscode";
import type { FromChat, ToChat } from "../webview/chat/protocol";
import { showPage } from "./page";
import { CHAT_TAB, followEditorInUse, isChatTab } from "./tabs";

const FOCUS = "tally.chat.focus";

export function showChat(...options: [] | [{ preserveFocus: boolean }]): Thenable<unknown> {
  return vscode.commands.executeCommand(FOCUS, ...options);
}

/** Where the chat's page is: in its view or in an editor tab, and never in both. */
export interface ChatPlace {
  showInView: (view: vscode.WebviewView) => void;
  showInTab: (tab: vscode.WebviewPanel) => void;
  /** Missing until the chat is first shown. */
  holder(): vscode.WebviewView | vscode.WebviewPanel | undefined;
  /** The page has been shown, hidden or moved. */
  onDidChange: vscode.Event<void>;
}

export function registerChatPlace(
  { extensionUri, subscriptions }: vscode.ExtensionContext,
  onMessage: (message: FromChat) => void,
): ChatPlace {
  const changed = new vscode.EventEmitter<void>();
  let view: vscode.WebviewView | undefined;
  let tab: vscode.WebviewPanel | undefined;
  const holder: ChatPlace["holder"] = () => tab ?? view;
  /** The view exists only while this is false. */
  const setInTab = (isInTab: boolean): Thenable<unknown> =>
    vscode.commands.executeCommand("setContext", "tally.chatInTab", isInTab);

  function load({ webview }: vscode.WebviewView | vscode.WebviewPanel): void {
    webview.onDidReceiveMessage(onMessage);
    showPage(webview, extensionUri, "chat");
    changed.fire();
  }

  function showInView(opened: vscode.WebviewView): void {
    view = opened;
    opened.onDidChangeVisibility(() => changed.fire());
    opened.onDidDispose(() => {
      if (view === opened) view = undefined;
      changed.fire();
    });
    load(opened);
  }

  function showInTab(opened: vscode.WebviewPanel): void {
    // A tab from before a reload is handed over only when it comes to the front, by when there may be another.
    tab?.dispose();
    tab = opened;
    opened.iconPath = new vscode.ThemeIcon("comment-discussion");
    // The editor's own command of this name knows only the view. Keys and links that use it must find the tab.
    const focus = vscode.commands.registerCommand(FOCUS, (options?: { preserveFocus?: boolean }) =>
      opened.reveal(undefined, options?.preserveFocus),
    );
    opened.onDidChangeViewState(() => changed.fire());
    opened.onDidDispose(() => {
      tab = undefined;
      focus.dispose();
      void setInTab(false);
      changed.fire();
    });
    void setInTab(true);
    load(opened);
  }

  function moveToTab(): void {
    if (tab) return tab.reveal();
    // The side bar would stay open with nothing in it.
    if (view?.visible) void vscode.commands.executeCommand("workbench.action.closeAuxiliaryBar");
    const options = { retainContextWhenHidden: true };
    showInTab(vscode.window.createWebviewPanel(CHAT_TAB, "Tally", vscode.ViewColumn.Beside, options));
  }

  async function moveToSideBar(): Promise<void> {
    tab?.dispose();
    await setInTab(false);
    await showChat();
  }

  subscriptions.push(
    changed,
    followEditorInUse(),
    vscode.commands.registerCommand("tally.showChat", () => showChat()),
    vscode.commands.registerCommand("tally.moveChatToEditor", moveToTab),
    vscode.commands.registerCommand("tally.moveChatToSideBar", moveToSideBar),
  );
  return { showInView, showInTab, holder, onDidChange: changed.event };
}

/** The icon in the activity bar opens the trees. This makes it bring the chat along. */
export function showChatWith(trees: vscode.TreeView<unknown>[]): vscode.Disposable {
  const isAnyVisible = (): boolean => trees.some(({ visible }) => visible);
  let wasVisible = false;
  const listeners = vscode.Disposable.from(
    ...trees.map((tree) =>
      tree.onDidChangeVisibility(async () => {
        const hasOpened = !wasVisible && isAnyVisible();
        wasVisible = isAnyVisible();
        if (!hasOpened || vscode.window.tabGroups.all.some(({ tabs }) => tabs.some(isChatTab))) return;
        await showChat({ preserveFocus: true });
        // The user has moved the chat to where it covers the trees, which could then never be seen.
        if (!isAnyVisible()) listeners.dispose();
      }),
    ),
  );
  return listeners;
}

/** Lets a feature talk to its own part of the chat's page. */
export interface ChatPage {
  place: ChatPlace;
  post: (message: ToChat) => void;
  /** Each listener gets every message. */
  listen: (listener: (message: FromChat) => unknown) => void;
}
