import * as vscode from "vscode";
import { openTodos } from "../planning/plan";
import type { TodoEdit } from "../planning/todos";
import { tCount } from "../text/l10n";
import { checkNodes } from "./check-nodes";
import { type CurrentChat, whyNoChat } from "./current-chat";
import { onFileEvent } from "./file-events";
import { showError } from "./plain-text";
import { type PlanNode, planNodes } from "./plan-nodes";
import { soon } from "./timing";
import type { Tree } from "./trees";

const REDRAW_MS = 50;
const FILES_SETTLED_MS = 700;

/**
 * Returns the function that puts news of the hidden chat on the badge, in place of the count of todos. The chat's
 * own badge would be hidden along with it.
 */
export function registerPlanView(
  { subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
  tree: Tree<PlanNode>,
): (news: string | undefined) => void {
  const { view } = tree;
  let news: string | undefined;
  tree.childrenOf = (node) => {
    const { chat, rows, recording } = current;
    if (node) return node.children();
    if (recording)
      return [...planNodes(recording.facts, recording.rows, false), ...checkNodes(recording.facts)];
    if (!chat) return [];
    return [
      ...planNodes(chat.state.facts, rows, chat.isBusy()),
      ...checkNodes(chat.state.facts, chat.workspace),
    ];
  };

  function redraw(): void {
    const plan = (current.recording ?? current.chat?.state)?.facts.plan.current();
    const open = plan ? openTodos(plan).length : 0;
    view.badge = news
      ? { value: 1, tooltip: news }
      : { value: open, tooltip: tCount(open, "{0} open todo", "{0} open todos") };
    view.description = current.recording ? vscode.l10n.t("Scripted recording") : plan?.goal;
    tree.redraw();
  }

  function edit(change: TodoEdit): void {
    try {
      if (current.recording) throw new Error(vscode.l10n.t("The recording cannot be changed."));
      if (!current.chat) throw new Error(whyNoChat(current));
      current.chat.editTodo(change);
    } catch (error) {
      showError(error);
    }
  }

  async function addTodo(given: unknown): Promise<void> {
    const title =
      typeof given === "string"
        ? given
        : await vscode.window.showInputBox({
            prompt: vscode.l10n.t("The model is told that you added it."),
            title: vscode.l10n.t("Add a todo"),
          });
    if (title) edit({ action: "add", title });
  }

  const editing =
    (action: "tick" | "reopen" | "remove") =>
    (node = view.selection[0]) =>
      node?.todoKey !== undefined && edit({ action, key: node.todoKey });
  // Between tasks nothing else would notice that a verified item has gone stale.
  const lookSoon = soon(() => void current.chat?.lookForChanges().catch(() => undefined), FILES_SETTLED_MS);
  const redrawSoon = soon(redraw, REDRAW_MS);
  subscriptions.push(
    onFileEvent(lookSoon),
    current.onChange(({ kind }) => {
      if (kind === "opened") lookSoon();
      if (kind !== "delta") redrawSoon();
    }),
    vscode.commands.registerCommand("tally.addTodo", addTodo),
    vscode.commands.registerCommand("tally.tickTodo", editing("tick")),
    vscode.commands.registerCommand("tally.reopenTodo", editing("reopen")),
    vscode.commands.registerCommand("tally.removeTodo", editing("remove")),
  );
  redraw();
  lookSoon();
  return (latest) => {
    if (latest !== news) redrawSoon();
    news = latest;
  };
}
