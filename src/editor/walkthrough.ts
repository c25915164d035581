import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { isSetUp } from "../models/endpoint";
import type { CurrentChat } from "./current-chat";
import { onSettingsChange, validSettings } from "./settings";

const WALKTHROUGH = "tally.tally#start";
const CONTEXT_KEYS = {
  connect: "tally.hasModel",
  task: "tally.hasFinishedTask",
  review: "tally.hasReviewed",
  inspect: "tally.hasInspected",
};
type Step = keyof typeof CONTEXT_KEYS;

/** The editor gives itself five seconds to read a walkthrough. */
const ATTEMPTS = 60;
const ATTEMPT_MS = 100;

/** Resolves to whether the editor knew the step. It keeps the mark either way, and starts reading the walkthroughs. */
function mark(step: Step, state: "Complete" | "Incomplete"): Thenable<boolean> {
  return vscode.commands.executeCommand(`welcome.markStep${state}`, `${WALKTHROUGH}#${step}`).then(
    () => true,
    () => false,
  );
}

/** The context key is the documented way, but the editor watches it only once a Welcome page has been open. */
export async function tickStep(step: Step): Promise<void> {
  await vscode.commands.executeCommand("setContext", CONTEXT_KEYS[step], true);
  await mark(step, "Complete");
}

export function registerWalkthrough(
  { secrets, subscriptions }: vscode.ExtensionContext,
  current: CurrentChat,
): void {
  async function noteModel(): Promise<void> {
    const settings = await validSettings(secrets);
    if (settings && isSetUp(settings.endpoint)) await tickStep("connect");
  }

  async function open(): Promise<void> {
    // Asked for a walkthrough that it has not read yet, the editor shows its own Welcome page instead.
    for (let left = ATTEMPTS; left > 0 && !(await mark("connect", "Incomplete")); left--)
      await sleep(ATTEMPT_MS);
    await noteModel();
    await vscode.commands.executeCommand("workbench.action.openWalkthrough", WALKTHROUGH);
  }

  subscriptions.push(
    vscode.commands.registerCommand("tally.getStarted", open),
    onSettingsChange(secrets, noteModel),
    current.onChange(({ event }) => {
      if (event?.type === "task_end" && event.reason === "done") void tickStep("task");
      if (event?.type === "review" || event?.type === "rewind") void tickStep("review");
    }),
  );
  void noteModel();
}
