import * as vscode from "vscode";
import { CHAT_COMMANDS, type Skill, slashName, slashSkills } from "../../skills/skill";
import { oneLine, startOf } from "../../text/clip";
import { visible } from "../../text/quote";
import type { SlashCommand } from "../../webview/chat/composer/protocol";
import type { ChatPage } from "../chat-place";
import { plainLabel, plainText } from "../plain-text";
import type { Library } from "./library";

const MAX_SHOWN = 300;
const CHAT_COMMAND_TEXTS = {
  compact: {
    argumentHint: vscode.l10n.t("[what to keep]"),
    description: vscode.l10n.t("Summarises the chat so far, to make room."),
  },
};

/** A skill may have this name, and then takes its place. */
const PLAN: SlashCommand = {
  name: "plan",
  argumentHint: vscode.l10n.t("[task]"),
  description: vscode.l10n.t("Plans the task first, and changes nothing until you approve."),
};

function toCommand({ name, description, argumentHint }: Skill): SlashCommand {
  const shown = (text: string): string => startOf(oneLine(text), MAX_SHOWN);
  return {
    name: slashName(name),
    description: shown(description),
    argumentHint: argumentHint && shown(argumentHint),
  };
}

/** Keeps the chat's `/` list filled, from the first time that the page asks for it. */
export function offerSlashCommands(library: Library, page: ChatPage): vscode.Disposable {
  let isWanted = false;
  function post(skills: readonly Skill[]): void {
    const offered = slashSkills(skills).map(toCommand);
    page.post({
      type: "slashOffer",
      commands: [
        ...offered,
        ...CHAT_COMMANDS.map((name) => ({ name, ...CHAT_COMMAND_TEXTS[name] })),
        ...(offered.some(({ name }) => name.toLowerCase() === PLAN.name) ? [] : [PLAN]),
      ],
    });
  }
  page.listen(async ({ type }) => {
    if (type !== "slashRequest") return;
    isWanted = true;
    post(await library.refresh());
  });
  return library.onChange(async () => isWanted && post(await library.skills()));
}

export async function runSkill(library: Library, given: Skill | undefined): Promise<void> {
  const command = given ? toCommand(given) : await pickCommand(library);
  if (!command) return;
  const input = await vscode.window.showInputBox({
    title: plainText(vscode.l10n.t("Run /{0}", visible(command.name))),
    placeHolder: command.argumentHint,
    prompt: vscode.l10n.t("Say what it should work on, or leave this empty."),
    ignoreFocusOut: true,
  });
  if (input !== undefined)
    await vscode.commands.executeCommand("tally.runTask", `/${command.name} ${input}`.trim());
}

async function pickCommand(library: Library): Promise<SlashCommand | undefined> {
  const items = slashSkills(await library.refresh())
    .map(toCommand)
    .map((command) => ({
      command,
      label: plainLabel(command.name),
      detail: plainLabel(command.description),
    }));
  const placeHolder =
    items.length > 0 ? vscode.l10n.t("Run a skill") : vscode.l10n.t("There is no skill to run");
  return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDetail: true }))?.command;
}
