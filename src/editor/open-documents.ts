import * as vscode from "vscode";
import { sharedEnds } from "../text/differences";
import { WriteConflict } from "../workspace/content";
import { PLAIN_UTF8, type TextFormat } from "../workspace/encoding";
import type { EditorSenses } from "../workspace/workspace";
import { watchBases } from "./document-bases";
import { documentOf, fileOf, isInFront, isInTab, whileInFront } from "./tabs";
import { waitUntil } from "./timing";

const RELOAD_WAIT_MS = 2000;
const TYPING_PAUSE_MS = 1000;
const TYPING_WAIT_MS = 10_000;

/** The editor's other names are iconv-lite's own. */
const FORMATS: Record<string, TextFormat> = {
  utf8: PLAIN_UTF8,
  utf8bom: { encoding: "utf-8", bom: true },
  utf16le: { encoding: "utf-16le", bom: true },
  utf16be: { encoding: "utf-16be", bom: true },
};

export function watchDocuments(
  subscriptions: vscode.Disposable[],
): Pick<EditorSenses, "unsaved" | "document" | "savedAt"> {
  const savedAt = new Map<string, number>();
  const isBehind = watchBases(subscriptions);
  let ownSave: { document: vscode.TextDocument; isDone: boolean } | undefined;
  let typedAt = 0;
  subscriptions.push(
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0 && !ownSave && document === vscode.window.activeTextEditor?.document)
        typedAt = Date.now();
    }),
    vscode.workspace.onDidSaveTextDocument((document) => {
      if (ownSave?.document === document) ownSave.isDone = true;
      else savedAt.set(fileOf(document.uri) ?? "", Date.now());
    }),
  );

  async function editAndSave(document: vscode.TextDocument, version: number, text: string): Promise<void> {
    const before = document.getText();
    if (!isInFront(document.uri)) throw new Error("The editor would not show the file. Nothing was changed.");
    const save = (ownSave = { document, isDone: false });
    try {
      if (document.version !== version || !(await changeText(document, text)))
        throw new WriteConflict("It changed while the write waited.");
      // `document.save()` would run formatters, code actions and every other save participant.
      if (isInFront(document.uri))
        await vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
      if (save.isDone) return;
      const isTakenBack = document.getText() === text && (await changeText(document, before));
      const outcome = isTakenBack ? "The edit was taken back." : "The edit is only in the unsaved buffer.";
      throw new Error(`The editor could not save the file, and shows the user why. ${outcome}`);
    } finally {
      ownSave = undefined;
    }
  }

  return {
    savedAt: (file) => savedAt.get(file),
    unsaved: () =>
      [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments].flatMap(
        ({ isDirty, uri }) => (isDirty && fileOf(uri)) || [],
      ),

    document(file) {
      const document = documentOf(file);
      if (!document) return undefined;
      const { uri, version, encoding, isDirty } = document;
      return {
        text: document.getText(),
        format: FORMATS[encoding] ?? { encoding, bom: false },
        isDirty,
        isBehind: (saved) => isBehind(document, saved),
        isInFront: isInFront(uri),
        async replace(text, signal) {
          // A key that is pressed while another tab is in front would land in that one.
          const isSafe = (): boolean => isInFront(uri) || Date.now() - typedAt > TYPING_PAUSE_MS;
          if (!(await waitUntil(isSafe, TYPING_WAIT_MS, signal))) {
            signal?.throwIfAborted();
            throw new WriteConflict("It has unsaved changes, and the user is typing in another file.", true);
          }
          await whileInFront(document, () => editAndSave(document, version, text));
        },
        async reloaded(signal) {
          if (isInTab(uri)) await waitUntil(() => document.version !== version, RELOAD_WAIT_MS, signal);
        },
      };
    },
  };
}

/** Replaces only the lines that differ, so that the cursor, folds and breakpoints stay where they are. */
async function changeText(document: vscode.TextDocument, text: string): Promise<boolean> {
  const linesOf = (whole: string): string[] => whole.replaceAll("\r\n", "\n").split(/(?<=\n)/);
  const [from, to] = [linesOf(document.getText()), linesOf(text)];
  const [head, tail] = sharedEnds(from, to);

  const range = document.validateRange(new vscode.Range(head, 0, from.length - tail, 0));
  const edits = [vscode.TextEdit.replace(range, to.slice(head, to.length - tail).join(""))];
  const eol = text.includes("\r\n") ? vscode.EndOfLine.CRLF : vscode.EndOfLine.LF;
  if (text.includes("\n") && eol !== document.eol) edits.push(vscode.TextEdit.setEndOfLine(eol));
  const edit = new vscode.WorkspaceEdit();
  edit.set(document.uri, edits);
  return vscode.workspace.applyEdit(edit);
}
