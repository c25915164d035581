import * as vscode from "vscode";
import type { Chat } from "../agent/chat";
import { isLive, stopJob } from "../workspace/processes/jobs";
import type { ChatPage } from "./chat-place";
import type { CurrentChat } from "./current-chat";
import { createLiveFeed } from "./live-feed";
import { createTerminalText, dim } from "./terminal-text";

const CTRL_C = "\x03";
const INTRO = `${dim(vscode.l10n.t("Tally's commands appear here. Ctrl+C stops the task, or else the newest job. Other keys do nothing."))}\r\n`;
/** What a terminal that opens later, or again, starts with. */
const BACKLOG_LENGTH = 100_000;

/** The terminal only mirrors: no shell is behind it, so nothing waits on it and closing it ends nothing. */
export function registerTerminal(
  { subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
  page: ChatPage,
): void {
  const writes = new vscode.EventEmitter<string>();
  let terminal: vscode.Terminal | undefined;
  let isOpen = false;
  let backlog = "";
  let unsubscribe: (() => void) | undefined;

  const pty: vscode.Pseudoterminal = {
    onDidWrite: writes.event,
    open() {
      isOpen = true;
      writes.fire(INTRO + backlog);
    },
    close() {
      isOpen = false;
      terminal = undefined;
    },
    handleInput(keys) {
      if (keys === CTRL_C && current.chat) interrupt(current.chat);
    },
  };
  const ensureTerminal = (): vscode.Terminal =>
    (terminal ??= vscode.window.createTerminal({
      name: "Tally",
      pty,
      iconPath: new vscode.ThemeIcon("checklist"),
      isTransient: true,
    }));

  const mirror = createTerminalText((text) => {
    backlog += text;
    if (backlog.length > BACKLOG_LENGTH) backlog = backlog.slice(-BACKLOG_LENGTH).replace(/^.*\r\n/, "");
    if (isOpen) writes.fire(text);
  });
  const feedPage = createLiveFeed(current, page);

  function follow(): void {
    unsubscribe?.();
    unsubscribe = current.chat?.processes.live.subscribe((event) => {
      // It is never shown unasked: even with the focus kept, that would replace the terminal that the user is in.
      if (event.kind === "started") ensureTerminal();
      mirror(event);
      if (event.command.waiter || event.kind === "outcome") feedPage();
    });
    feedPage();
  }

  follow();
  subscriptions.push(
    current.onChange(({ kind }) => kind === "opened" && follow()),
    vscode.commands.registerCommand("tally.showTerminal", () => ensureTerminal().show()),
    writes,
    { dispose: () => terminal?.dispose() },
  );
}

function interrupt(chat: Chat): void {
  if (chat.isBusy()) return chat.stop();
  const job = [...chat.processes.jobs.values()].findLast(isLive);
  if (job) void stopJob(job);
}
