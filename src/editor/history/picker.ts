import * as vscode from "vscode";
import type { ChatStore } from "../chat-store";
import { plainLabel } from "../plain-text";
import { soon } from "../timing";
import { type Action, deleteChat, exportChat, renameChat } from "./actions";
import { type Hit, searchChats } from "./search";
import { type ChatFile, type ChatSummary, listChatFiles, summarize } from "./summaries";

const REDRAW_MS = 150;

interface Item extends vscode.QuickPickItem {
  chat: ChatSummary;
}

interface Button extends vscode.QuickInputButton {
  action: Action;
}

const BUTTONS: Button[] = [
  { tooltip: vscode.l10n.t("Rename"), iconPath: new vscode.ThemeIcon("edit"), action: renameChat },
  { tooltip: vscode.l10n.t("Export"), iconPath: new vscode.ThemeIcon("export"), action: exportChat },
  { tooltip: vscode.l10n.t("Delete"), iconPath: new vscode.ThemeIcon("trash"), action: deleteChat },
];

export interface Choice {
  chat: ChatSummary;
  /** Missing when the chat itself was picked. */
  action?: Action;
}

/** Returns the function that shows the list. A later call comes back to the same search, and reads only what changed. */
export function createChatPicker(store: ChatStore): (currentFile: string) => Promise<Choice | undefined> {
  const known = new Map<string, ChatSummary>();
  let query = "";

  async function summaryOf(chat: ChatFile): Promise<ChatSummary> {
    let summary = known.get(chat.file);
    if (summary?.changed.getTime() !== chat.changed.getTime())
      known.set(chat.file, (summary = await summarize(chat)));
    return summary;
  }

  return (currentFile) =>
    new Promise((resolve) => {
      const chats: ChatSummary[] = [];
      const list = vscode.window.createQuickPick<Item>();
      let isOpen = true;
      Object.assign(list, {
        title: vscode.l10n.t("Chats in This Workspace"),
        placeholder: vscode.l10n.t("Search titles and messages"),
        value: query,
        busy: true,
        matchOnDetail: true,
        keepScrollPosition: true,
      });

      function draw(active?: ChatSummary): void {
        if (!isOpen) return;
        chats.sort((a, b) => b.date.getTime() - a.date.getTime());
        list.items = searchChats(chats, query).map((hit) => itemOf(hit, currentFile));
        // Older chats arrive while the user is already moving through the newer ones.
        const item = list.items.find(({ chat }) => chat === active);
        if (item) list.activeItems = [item];
      }

      async function fill(): Promise<void> {
        const drawSoon = soon(() => list.busy && draw(list.activeItems[0]?.chat), REDRAW_MS);
        for (const chat of await listChatFiles(...store.folders())) {
          if (!isOpen) return;
          chats.push(await summaryOf(chat));
          drawSoon();
        }
        draw(list.activeItems[0]?.chat);
        list.busy = false;
        if (chats.length === 0) list.placeholder = vscode.l10n.t("This workspace has no chats yet");
      }

      function close(choice?: Choice): void {
        isOpen = false;
        resolve(choice);
        list.dispose();
      }

      list.onDidChangeValue((value) => {
        query = value;
        draw();
      });
      list.onDidAccept(() => list.selectedItems[0] && close({ chat: list.selectedItems[0].chat }));
      list.onDidTriggerItemButton(({ item, button }) =>
        close({ chat: item.chat, action: (button as Button).action }),
      );
      list.onDidHide(() => close());
      list.show();
      void fill();
    });
}

const WHEN = new Intl.DateTimeFormat(vscode.env.language, { dateStyle: "medium", timeStyle: "short" });

function itemOf({ chat, excerpt }: Hit, currentFile: string): Item {
  const notes = [
    chat.file === currentFile && vscode.l10n.t("open now"),
    /\.continued-\d+\.jsonl$/.test(chat.file) && vscode.l10n.t("continues a damaged chat"),
    !chat.isReadable && vscode.l10n.t("cannot be read"),
    WHEN.format(chat.date),
  ];
  return {
    chat,
    label: plainLabel(chat.title),
    description: notes.filter(Boolean).join(" · "),
    detail: excerpt && plainLabel(excerpt),
    // The editor's own filter sees only what the row shows.
    alwaysShow: true,
    buttons: BUTTONS,
  };
}
