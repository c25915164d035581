import * as vscode from "vscode";
import { isSetUp } from "../models/endpoint";
import { proposalAsText } from "../planning/proposal";
import type { ChatAction, ChatFrame, FromChat, ToChat } from "../webview/chat/protocol";
import { runFromChat } from "./chat-commands";
import { feedChatLog } from "./chat-log";
import { type ChatPage, registerChatPlace } from "./chat-place";
import type { CurrentChat } from "./current-chat";
import { titleOf } from "./history/summaries";
import { useAutoMode } from "./models/approval-mode";
import { showError } from "./plain-text";
import { suitsRecording } from "./recording";
import { onSettingsChange, readSettings } from "./settings";

/** "refocus" runs `tally.ACTION`, and then returns the focus to the message box. */
const ACTIONS: Record<ChatAction, [command: string, ...args: unknown[]] | "refocus"> = {
  connectServer: "refocus",
  pickModel: "refocus",
  pickApprovalMode: "refocus",
  setApiKey: "refocus",
  setPrice: "refocus",
  setSpendLimit: "refocus",
  openRecording: ["tally.openRecording"],
  closeRecording: "refocus",
  newChat: ["tally.newChat"],
  showTerminal: ["tally.showTerminal"],
  openSettings: ["workbench.action.openSettings", "@ext:tally.tally"],
  openFolder: ["vscode.openFolder"],
  trust: ["workbench.trust.manage"],
};

/** For the model, so that edits to a plan that is sent back are not lost. */
function feedbackOn({ note, edited }: Extract<FromChat, { type: "keepPlanning" }>): string | undefined {
  const edits = edited && `I have edited the plan to:\n${proposalAsText(edited)}`;
  return [note, edits].filter(Boolean).join("\n") || undefined;
}

export function registerChatView(context: vscode.ExtensionContext, current: CurrentChat): ChatPage {
  const { secrets, subscriptions } = context;
  const received = new vscode.EventEmitter<FromChat>();
  const place = registerChatPlace(context, (message) => {
    if (!current.recording || suitsRecording(message)) received.fire(message);
  });
  let setup: Pick<ChatFrame, "blocker"> | undefined;
  const post = (message: ToChat): void => void place.holder()?.webview.postMessage(message);
  const listen: ChatPage["listen"] = (listener) => void received.event(listener);

  function postFrame(): void {
    if (!setup) return;
    const { chat, failure, warnings, activity, recording } = current;
    const blocker = failure
      ? ({ kind: "broken", message: failure } as const)
      : chat
        ? setup.blocker
        : ({ kind: "no_folder" } as const);
    const title = titleOf((recording ?? chat)?.events ?? []);
    const [busy, restricted] = [chat?.isBusy() ?? false, !vscode.workspace.isTrusted];
    const frame = { title, blocker, warnings, activity, busy, restricted, isRecording: !!recording };
    post({ type: "frame", frame });
  }

  async function refreshSetup(): Promise<void> {
    try {
      const { endpoint } = await readSettings(secrets);
      setup = { blocker: isSetUp(endpoint) ? undefined : { kind: "no_model" } };
    } catch (error) {
      setup = { blocker: { kind: "broken", message: (error as Error).message } };
    }
    postFrame();
  }

  function onMessage(message: FromChat): unknown {
    // A key pressed twice arrives before the page has heard that the task began.
    if ((message.type === "resume" || message.type === "prove") && current.chat?.isBusy()) return undefined;
    switch (message.type) {
      case "ready":
        return refreshSetup();
      case "resume":
        return current.run((chat) => chat.resume());
      case "prove":
        return current.run((chat) => chat.prove(message.commands));
      case "skipProof":
        return current.chat?.skipProof();
      case "stop":
        return current.chat?.stop();
      case "answer":
        // The mode comes first, so that this very command runs in the sandbox. If it cannot be saved, the question stays.
        return message.usesAuto
          ? useAutoMode().then(() => current.answer(message.askSeq, message), showError)
          : current.answer(message.askSeq, message);
      case "keepPlanning":
        return current.answer(message.askSeq, { allowed: false, reason: feedbackOn(message) });
      case "openSubagent":
        return vscode.commands.executeCommand(
          message.page === "audit" ? "tally.openAudit" : "tally.openInspector",
          { subagentStart: message.start },
        );
      case "pin":
        return current.run((chat) => Promise.resolve().then(() => chat.pin(message.target, message.pinned)));
      case "inspect":
        return vscode.commands.executeCommand("tally.openInspector", message.turn);
      case "audit":
        return vscode.commands.executeCommand("tally.openAudit", message.turn);
      case "dismiss":
        return current.dismissWarnings();
      case "action": {
        const command = ACTIONS[message.action];
        return command === "refocus"
          ? runFromChat(post, `tally.${message.action}`)
          : vscode.commands.executeCommand(...command);
      }
      default:
        return undefined;
    }
  }

  listen(onMessage);
  subscriptions.push(
    feedChatLog(current, { post, listen }),
    current.onChange(({ kind, event }) => {
      const mayChangeTitle = ["title", "user", "rewind"].includes(event?.type ?? "");
      if (kind === "opened" || kind === "recording" || kind === "state" || mayChangeTitle) postFrame();
    }),
    onSettingsChange(secrets, refreshSetup),
    vscode.workspace.onDidGrantWorkspaceTrust(postFrame),
    received,
  );
  return { place, post, listen };
}
