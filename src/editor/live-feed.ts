import * as vscode from "vscode";
import { EXTENSION_MINUTES } from "../webview/chat/protocol";
import { stopJob } from "../workspace/processes/jobs";
import { extendCommand } from "../workspace/processes/live-commands";
import type { ChatPage } from "./chat-place";
import type { CurrentChat } from "./current-chat";
import { soon } from "./timing";

const POST_MS = 150;

/**
 * Tells the chat's page about the jobs, and the command that a call is waiting for. Each message is complete, so a
 * page that has just loaded needs only the next. Returns the function to call when one of them has changed.
 */
export function createLiveFeed(current: CurrentChat, page: ChatPage): () => void {
  const postSoon = soon(() => {
    const jobs = [...(current.chat?.processes.jobs ?? [])].flatMap(([id, { end, live, stopped }]) =>
      end ? [] : [{ id, command: live.line, isStopping: stopped }],
    );
    page.post({ type: "jobs", jobs });
    for (const { waiter, recent } of current.chat?.processes.live.running ?? []) {
      if (!waiter) continue;
      const { callId, endsAt } = waiter;
      // Not a time of day: the page may be on another machine, with another clock.
      const leftMs = endsAt === undefined ? undefined : endsAt - performance.now();
      page.post({ type: "liveCommand", callId, recent, leftMs });
    }
  }, POST_MS);

  async function stop(id: number): Promise<void> {
    const job = current.chat?.processes.jobs.get(id);
    postSoon();
    if (job && !(await stopJob(job)))
      void vscode.window.showWarningMessage(
        vscode.l10n.t("Some processes of job {0} could not be ended, and may still be running.", id),
      );
  }

  page.listen((message) => {
    if (message.type === "stopJob") void stop(message.id);
    if (message.type === "watchCommand") postSoon();
    if (message.type === "extendCommand" && current.chat)
      extendCommand(current.chat.processes.live, message.callId, EXTENSION_MINUTES * 60_000);
  });
  return postSoon;
}
