import * as vscode from "vscode";
import type { ChatPage } from "../chat-place";
import type { CurrentChat } from "../current-chat";
import { showError } from "../plain-text";
import type { Tree } from "../trees";
import { offerSlashCommands, runSkill } from "./commands";
import { newSkill, saveChatAsSkill } from "./create";
import type { Library } from "./library";
import { setDisabled } from "./settings";
import { registerSkillsTree, type SkillNode } from "./tree";

/** No skill is read until a view or a command needs it. */
export function registerSkills(
  context: vscode.ExtensionContext,
  current: CurrentChat,
  page: ChatPage,
  library: Library,
  tree: Tree<SkillNode>,
): void {
  registerSkillsTree(context, library, current, tree);

  /** A keybinding may pass a name. A menu of the tree passes a node. */
  function command(id: string, action: (name?: string, node?: SkillNode) => unknown): vscode.Disposable {
    return vscode.commands.registerCommand(id, async (given?: string | SkillNode) => {
      try {
        await (typeof given === "string" ? action(given) : action(undefined, given));
      } catch (error) {
        showError(error);
      }
    });
  }
  const switching =
    (isDisabled: boolean) =>
    (given?: string, node?: SkillNode): unknown => {
      const name = given ?? node?.skill?.name;
      return name && setDisabled(name, isDisabled);
    };

  context.subscriptions.push(
    offerSlashCommands(library, page),
    command("tally.newSkill", (name) => newSkill(library, name)),
    command("tally.saveChatAsSkill", (name) => saveChatAsSkill(library, current, context.secrets, name)),
    command("tally.runSkill", (_, node) => runSkill(library, node?.skill)),
    command("tally.enableSkill", switching(false)),
    command("tally.disableSkill", switching(true)),
  );
}
