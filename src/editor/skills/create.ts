import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { InputError } from "../../agent/input-error";
import { nameFault, toName } from "../../skills/lint-name";
import { PLACEHOLDERS, skeletonOf } from "../../skills/skeleton";
import { isReserved } from "../../skills/skill";
import { findEntry } from "../../workspace/files";
import type { CurrentChat } from "../current-chat";
import { readModelSettings } from "../settings";
import type { Library } from "./library";

export async function newSkill(library: Library, givenName?: string): Promise<void> {
  const folder = await chooseFolder(library, vscode.l10n.t("New Skill"), givenName);
  if (!folder) return;
  await mkdir(folder, { recursive: true });
  for (const [name, text] of Object.entries(skeletonOf(path.basename(folder)))) {
    await writeFile(path.join(folder, name), text, { flag: "wx" });
  }
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(path.join(folder, "SKILL.md")), {
    preview: false,
  });
  const [first = ""] = PLACEHOLDERS;
  const at = editor.document.getText().indexOf(first);
  editor.selection = new vscode.Selection(
    editor.document.positionAt(at),
    editor.document.positionAt(at + first.length),
  );
  await library.refresh();
}

/** The draft is an unsaved document, so no model is offered it before the user has read and saved it. */
export async function saveChatAsSkill(
  library: Library,
  { chat }: CurrentChat,
  secrets: vscode.SecretStorage,
  givenName?: string,
): Promise<void> {
  if (!chat?.events.some(({ type }) => type === "reply"))
    throw new InputError(vscode.l10n.t("This chat has nothing to make a skill from. Run a task first."));
  const settings = await readModelSettings(secrets);
  const folder = await chooseFolder(library, vscode.l10n.t("Save Chat as Skill"), givenName);
  if (!folder) return;

  const name = path.basename(folder);
  const { draftSkill } = await import("../../authoring/draft-skill");
  const draft = await vscode.window.withProgress(
    {
      location: vscode.ProgressLocation.Notification,
      title: vscode.l10n.t("Drafting the skill {0}…", name),
      cancellable: true,
    },
    async (_, token) => {
      const stop = new AbortController();
      token.onCancellationRequested(() => stop.abort());
      return draftSkill(name, chat.events, settings, stop.signal).catch((error: unknown) => {
        if (!stop.signal.aborted) throw error;
      });
    },
  );
  if (!draft) return;

  const uri = draftUri(folder);
  // If the name was taken while the model wrote, the draft gets a document with no path.
  const document = await (isTaken(folder)
    ? vscode.workspace.openTextDocument({ language: "markdown" })
    : vscode.workspace.openTextDocument(uri));
  const edit = new vscode.WorkspaceEdit();
  edit.insert(document.uri, new vscode.Position(0, 0), draft.text);
  await vscode.workspace.applyEdit(edit);
  await vscode.window.showTextDocument(document, { preview: false, selection: new vscode.Range(0, 0, 0, 0) });
  void vscode.window.showInformationMessage(
    draft.isCut
      ? vscode.l10n.t(
          "Review this draft. It becomes a skill when you save it. The model ran out of tokens, so its end is missing.",
        )
      : vscode.l10n.t("Review this draft. It becomes a skill when you save it."),
  );
}

function draftUri(folder: string): vscode.Uri {
  return vscode.Uri.file(path.join(folder, "SKILL.md")).with({ scheme: "untitled" });
}

function isTaken(folder: string): boolean {
  const draft = draftUri(folder).toString();
  return existsSync(folder) || vscode.workspace.textDocuments.some(({ uri }) => uri.toString() === draft);
}

/** A folder in `.skills` that does not exist yet. Nothing if the user cancels. */
async function chooseFolder(
  library: Library,
  title: string,
  givenName?: string,
): Promise<string | undefined> {
  const roots = vscode.workspace.workspaceFolders ?? [];
  if (roots.length === 0)
    throw new InputError(vscode.l10n.t("Open a folder first. A new skill goes into its .skills folder."));
  const root =
    roots.length === 1
      ? roots[0]
      : await vscode.window.showWorkspaceFolderPick({
          placeHolder: vscode.l10n.t("Which folder is the skill for?"),
        });
  if (!root) return undefined;
  const home = findEntry(root.uri.fsPath, ".skills") ?? path.join(root.uri.fsPath, ".skills");
  if (!library.holds(home))
    throw new InputError(
      vscode.l10n.t(
        "A skill in .skills would not be found. Add .skills to the setting tally.skills.folders.",
      ),
    );
  const skills = await library.refresh();

  /** What is typed is taken as its nearest valid name, so "Review SQL" will do. */
  const nameOf = (typed: string): string => (/^[ -~]*$/.test(typed) && toName(typed)) || typed;
  function refusal(name: string): string | undefined {
    if (isReserved(name)) return vscode.l10n.t("/{0} is a command of the chat. Choose another name.", name);
    return (
      nameFault(name) ??
      (isTaken(path.join(home, name)) ? vscode.l10n.t(".skills/{0} exists already.", name) : undefined)
    );
  }
  function validateInput(typed: string): string | vscode.InputBoxValidationMessage | undefined {
    const name = nameOf(typed);
    const message = [
      name !== typed && vscode.l10n.t("It will be named {0}.", name),
      skills.some((skill) => skill.name === name) &&
        vscode.l10n.t("Another skill has this name, and only one of them can be used."),
    ]
      .filter(Boolean)
      .join(" ");
    return (
      refusal(name) ?? (message ? { message, severity: vscode.InputBoxValidationSeverity.Info } : undefined)
    );
  }

  const typed =
    givenName ??
    (await vscode.window.showInputBox({
      title,
      prompt: vscode.l10n.t("Name the skill after its task."),
      placeHolder: "add-migration",
      ignoreFocusOut: true,
      validateInput,
    }));
  if (typed === undefined) return undefined;
  const reason = refusal(nameOf(typed));
  if (reason) throw new InputError(reason);
  return path.join(home, nameOf(typed));
}
