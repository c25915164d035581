import * as vscode from "vscode";
import type { FileRef } from "../text/file-refs";
import type { Draft } from "../webview/chat/protocol";
import type { Row, Rows } from "../webview/chat/rows";
import { fileInRoots } from "../workspace/workspace";
import type { ChatPage } from "./chat-place";
import type { ChatChange, CurrentChat } from "./current-chat";
import { plainText } from "./plain-text";
import { columnBesideChat, editorInUse, uriOf } from "./tabs";

/** A token is posted at once. Those that follow it within this time, which is under a frame, go together. */
const GATHER_MS = 12;

/** Keeps the page's rows the same as the chat's, by posting only what changes, and does what its rows ask. */
export function feedChatLog(
  current: CurrentChat,
  { post, listen }: Pick<ChatPage, "post" | "listen">,
): vscode.Disposable {
  // Kept here too, for a page that loads in the middle of a reply.
  let draft: Draft = { text: "", thinking: "" };
  let unsent: Draft = { text: "", thinking: "" };

  function flush(): void {
    for (const kind of ["thinking", "text"] as const) {
      if (unsent[kind]) post({ type: "delta", kind, text: unsent[kind] });
      draft[kind] += unsent[kind];
    }
    unsent = { text: "", thinking: "" };
  }
  let isGathering = false;
  function flushSoon(): void {
    if (isGathering || !(unsent.text || unsent.thinking)) return;
    flush();
    isGathering = true;
    setTimeout(() => {
      isGathering = false;
      flushSoon();
    }, GATHER_MS);
  }
  const shownRows = (): Rows => (current.recording ?? current).rows;
  const reset = (): void => post({ type: "reset", rows: shownRows().all, draft });

  function onChange(change: ChatChange): void {
    if (change.kind === "delta") {
      unsent[change.delta.kind] += change.delta.text;
      return flushSoon();
    }
    flush();
    if (change.kind === "opened" || change.kind === "recording") return reset();
    if (change.kind !== "event" || current.recording) return;
    if (change.event.type === "rewind") return reset();
    const rows = change.rows.flatMap((index): [number, Row][] => {
      const row = current.rows.all[index];
      return row ? [[index, row]] : [];
    });
    if (rows.some(([, row]) => row.kind === "turn")) draft = { text: "", thinking: "" };
    if (rows.length > 0) post({ type: "rows", rows });
  }

  // A file of the user's may have the same name as one in the recording.
  const find = async (path: string): Promise<string | undefined> =>
    current.chat && !current.recording ? fileInRoots(current.chat.workspace, path) : undefined;

  async function checkFiles(paths: string[]): Promise<void> {
    const files = paths.map(async (path): Promise<[string, boolean]> => [path, !!(await find(path))]);
    post({ type: "checkedFiles", files: await Promise.all(files) });
  }

  async function openFile({ path, line, column = 1, lastLine }: FileRef): Promise<unknown> {
    const file = await find(path);
    if (!file) {
      post({ type: "checkedFiles", files: [[path, false]] });
      return vscode.window.showWarningMessage(
        plainText(vscode.l10n.t("{0} is no longer in the workspace.", path)),
      );
    }
    const at = (row: number, character: number): vscode.Position =>
      new vscode.Position(Math.max(row - 1, 0), Math.max(character - 1, 0));
    const selection =
      line === undefined
        ? undefined
        : new vscode.Range(at(line, column), lastLine ? at(lastLine + 1, 1) : at(line, column));
    return vscode.commands.executeCommand("vscode.open", uriOf(file), {
      selection,
      viewColumn: columnBesideChat(),
    });
  }

  listen((message) => {
    switch (message.type) {
      case "ready":
        return reset();
      case "openRow":
        return post({
          type: "rowDetails",
          index: message.index,
          details: shownRows().details(message.index),
        });
      case "checkFiles":
        return checkFiles(message.paths);
      case "openFile":
        return openFile(message);
      case "copyText":
        return vscode.env.clipboard.writeText(message.text);
      case "insertCode":
        return insertAtCursor(message.text);
      default:
        return undefined;
    }
  });
  return current.onChange(onChange);
}

async function insertAtCursor(text: string): Promise<unknown> {
  const editor = editorInUse();
  if (!editor || editor.document.uri.scheme === "output")
    return vscode.window.showInformationMessage(
      vscode.l10n.t("Open a file and put the cursor where the code should go."),
    );
  const { document, selections, viewColumn } = editor;
  const { version } = document;
  // The focus moves first. After the code had appeared, it would close whatever the user had gone on to open.
  // A file is asked for by its column, as the click may yet make the chat's tab the active one. A diff has no column.
  await (viewColumn === undefined && editor === vscode.window.activeTextEditor
    ? vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup")
    : vscode.window.showTextDocument(document, viewColumn));
  await editor.edit((edit) => selections.forEach((place) => edit.replace(place, text)));
  // A read-only editor reports success too.
  if (document.version !== version || selections.every((place) => document.getText(place) === text)) return;
  return vscode.window.showWarningMessage(
    vscode.l10n.t("The code was not inserted, as this file cannot be changed."),
  );
}
