import type * as vscode from "vscode";
import type { CurrentChat } from "../current-chat";
import type { Draft } from "./draft";

/** The switch goes on when the chat is planning. Only the user, or a plan that they approve, turns it off. */
export function followPlanMode(current: CurrentChat, draft: Draft): vscode.Disposable {
  /** These were typed while the switch was on, and would take the task straight back to planning. */
  function releaseSteers(): void {
    const outbox = draft.outbox();
    const steers = outbox?.all().filter(({ due }) => due === "turn") ?? [];
    if (!steers.some(({ message }) => message.plansFirst)) return;
    for (const { id, message, timeBudgetMs } of steers)
      if (outbox?.takeBack(id)) outbox.add({ ...message, plansFirst: false }, "turn", timeBudgetMs);
  }

  return current.onChange(({ kind, event }) => {
    if (event?.type === "answer" && event.plan) {
      draft.setPlansFirst(false);
      releaseSteers();
    } else if (event?.type === "user" || event?.type === "steer") {
      if (event.plansFirst) draft.setPlansFirst(true);
    } else if (kind === "opened" && current.chat?.state.facts.task.isPlanning) draft.setPlansFirst(true);
  });
}
