import * as vscode from "vscode";
import type { Evidence } from "../block/lines";
import type { ChatFacts } from "../facts/facts";
import { currentPhase } from "../planning/plan";
import { oneLine, startOf } from "../text/clip";
import { formatDuration } from "../text/time";
import type { Phase, Todo } from "../transcript/facts";
import type { Rows } from "../webview/chat/rows";
import { plainText } from "./plain-text";

export interface PlanNode extends vscode.TreeItem {
  children: () => PlanNode[];
  /** Set on a todo. */
  todoKey?: number;
}

type State = "pending" | "in progress" | "paused" | "completed";

export const PASSED = "testing.iconPassed";
export const WARNING = "list.warningForeground";
export const ERROR = "list.errorForeground";

export type Look = [words: string, icon: string, color?: string];

const LOOKS: Record<Evidence | State, Look> = {
  pending: [vscode.l10n.t("pending"), "circle-large-outline"],
  "in progress": [vscode.l10n.t("in progress"), "loading~spin"],
  paused: [vscode.l10n.t("paused"), "debug-pause"],
  completed: [vscode.l10n.t("completed"), "pass"],
  verified: [vscode.l10n.t("verified"), "pass-filled", PASSED],
  claimed: [vscode.l10n.t("claimed"), "pass"],
  "ticked by the user": [vscode.l10n.t("ticked by you"), "pass"],
  "claimed, with no work behind it": [vscode.l10n.t("claimed, with no work behind it"), "question", WARNING],
  "claimed, as its verify has no test": [vscode.l10n.t("claimed, as its verify has no test"), "pass"],
  stale: [vscode.l10n.t("stale"), "warning", WARNING],
  "passed, later changes unknown": [vscode.l10n.t("passed, later changes unknown"), "question", WARNING],
  "verify is flaky": [vscode.l10n.t("verify is flaky"), "warning", WARNING],
  "verify failed": [vscode.l10n.t("verify failed"), "error", ERROR],
  "verify now fails": [vscode.l10n.t("verify now fails"), "error", ERROR],
};

/** The top of the Plan tree: phases with their todos, or just the todos. Under each are the calls made for it. */
export function planNodes({ plan: planning }: ChatFacts, rows: Rows, isRunning: boolean): PlanNode[] {
  const plan = planning.current();
  const active: State = isRunning ? "in progress" : "paused";

  function callNodes(item: Todo | Phase): PlanNode[] {
    return (planning.effortOf(item)?.calls ?? []).map(({ callId, tool, turn, failed }) => ({
      ...leaf(`${tool} ${startOf(oneLine(rows.call(callId)?.subject ?? ""), 200)}`, turn),
      id: `call ${item.key} ${callId}`,
      description: failed ? vscode.l10n.t("turn {0} · failed", turn) : vscode.l10n.t("turn {0}", turn),
      iconPath: icon(failed ? ["close", ERROR] : ["debug-step-into"]),
    }));
  }

  function itemNode(item: Todo | Phase, state: State, todos: Todo[] = []): PlanNode {
    const { ms = 0, turn = 0, calls = [] } = planning.effortOf(item) ?? {};
    const evidence = planning.evidenceOf(item);
    const isUsers = "addedByUser" in item && item.addedByUser;
    const [stateWords] = LOOKS[state];
    const [words, ...look] = LOOKS[evidence ?? state];
    const notes = [isUsers && vscode.l10n.t("added by you"), ms > 0 && formatDuration(ms)].filter(Boolean);
    const standing = state === "paused" && !evidence ? stateWords : evidence && words;
    const spoken = [...new Set([stateWords, standing, ...notes])].filter(Boolean);
    const { Expanded, Collapsed, None } = vscode.TreeItemCollapsibleState;
    const collapsibleState = todos.length > 0 ? Expanded : calls.length > 0 ? Collapsed : None;
    return {
      // The editor cuts a row at its end, so the evidence comes first.
      ...leaf(standing ? `${standing} · ${item.title}` : item.title, turn),
      // The editor remembers by id whether an item is open, so one that gains todos needs a new id to open.
      id: `item ${item.key} ${todos.length > 0}`,
      description: notes.join(" · "),
      tooltip: [item.title, spoken.join(" · "), item.verify && vscode.l10n.t("Verify: {0}", item.verify)]
        .filter(Boolean)
        .join("\n"),
      accessibilityInformation: { label: [item.title, ...spoken].join(", ") },
      iconPath: icon(look),
      collapsibleState,
      children: () => [...todos.map(todoNode), ...callNodes(item)],
    };
  }

  function todoNode(todo: Todo): PlanNode {
    const state = todo.status === "in_progress" ? active : todo.status;
    return {
      ...itemNode(todo, state),
      todoKey: todo.key,
      contextValue: state === "completed" ? "completedTodo" : "openTodo",
    };
  }

  const current = currentPhase(plan);
  const holder = current ?? plan.phases.at(-1);
  const phases = plan.phases.map((phase) =>
    itemNode(phase, phase.done ? "completed" : phase === current ? active : "pending", [
      ...phase.todos,
      ...(phase === holder ? plan.todos : []),
    ]),
  );
  const abandoned = planning.abandoned().map(({ title, verify }) => ({
    ...leaf(`${LOOKS["verify failed"][0]} · ${title}`, 0),
    description: vscode.l10n.t("verify failed, then was changed or dropped: {0}", verify),
    iconPath: icon(["warning", WARNING]),
  }));
  return [...(holder ? phases : plan.todos.map(todoNode)), ...abandoned];
}

export function leaf(label: string, turn: number): PlanNode {
  const command =
    turn > 0
      ? { title: vscode.l10n.t("Open Turn"), command: "tally.openInspector", arguments: [turn] }
      : undefined;
  return { label: plainText(label), command, children: () => [] };
}

export function icon([name, color]: [string, string?]): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, color ? new vscode.ThemeColor(color) : undefined);
}
