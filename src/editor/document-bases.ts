import * as vscode from "vscode";
import { shortHash } from "../text/hash";
import { stampOf } from "../workspace/files";

/**
 * Returns a test of whether saving a dirty document would overwrite a change to its file, whose text is `saved`.
 * The editor itself only notices a new size.
 */
export function watchBases(
  subscriptions: vscode.Disposable[],
): (document: vscode.TextDocument, saved: string) => boolean {
  /** The file as it was when the typing began. */
  const stamps = new WeakMap<vscode.TextDocument, string | undefined>();
  /**
   * The file may have changed just before that, with no reload yet. These are the hashes of the last two texts that
   * counted as saved: two, since the first key is reported before the document counts as dirty.
   */
  const cleanTexts = new WeakMap<vscode.TextDocument, string[]>();

  function note(document: vscode.TextDocument): void {
    if (document.uri.scheme !== "file") return;
    if (document.isDirty) {
      if (!stamps.has(document)) stamps.set(document, stampOf(document.uri.fsPath));
      // It was restored from a backup, so the text that it opened with was never the file's.
      if (document.version === 1) cleanTexts.delete(document);
      return;
    }
    stamps.delete(document);
    const hash = shortHash(document.getText());
    const earlier = (cleanTexts.get(document) ?? []).filter((each) => each !== hash);
    cleanTexts.set(document, [...earlier.slice(-1), hash]);
  }

  vscode.workspace.textDocuments.forEach(note);
  subscriptions.push(
    vscode.workspace.onDidOpenTextDocument(note),
    vscode.workspace.onDidChangeTextDocument(({ document }) => note(document)),
    vscode.workspace.onDidSaveTextDocument((document) => {
      stamps.delete(document);
      note(document);
    }),
  );

  return (document, saved) =>
    (stamps.has(document) && stamps.get(document) !== stampOf(document.uri.fsPath)) ||
    cleanTexts.get(document)?.includes(shortHash(saved)) === false;
}
