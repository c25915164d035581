import { editorInUse, linesOf } from "../tabs";
import { stat } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import type { MentionOption, ToComposer } from "../../webview/chat/composer/protocol";
import { displayPath, rootOf, type Workspace } from "../../workspace/workspace";
import { pathOf, workspaceProblems } from "./mentions";
import { listPlaces, matchPlaces, type Place } from "./paths";

const MAX_OFFERED = 50;

/** Answers what follows an `@` from the last list of files at once, and again when a new list is ready. */
export function createOffers(
  post: (message: ToComposer) => void,
): (workspace: Workspace, query: string, isNew: boolean) => Promise<void> {
  let places: Place[] = [];
  let isListing = false;
  let latest = "";

  async function answer(workspace: Workspace): Promise<void> {
    const query = latest;
    const exact = await placeAt(workspace, query);
    if (query !== latest) return;
    const found = matchPlaces(places, query, openPaths(workspace), MAX_OFFERED)
      .filter((place) => place.path !== exact?.path)
      .map(({ kind, path: named, label }) => ({ kind, path: named, label }));
    const options = [...fromEditor(workspace, query), ...(exact ? [exact] : []), ...found];
    post({ type: "mentionOffer", query, options, isSearching: isListing });
  }

  return async (workspace, query, isNew) => {
    latest = query;
    if (isNew && !isListing) {
      isListing = true;
      void answer(workspace);
      places = await listPlaces(workspace).finally(() => (isListing = false));
    }
    await answer(workspace);
  };
}

function fromEditor(workspace: Workspace, query: string): MentionOption[] {
  const fits = (label: string): boolean => label.startsWith(query.toLowerCase());
  const options: MentionOption[] = [];
  const editor = editorInUse();
  const range = editor?.selections.find(({ isEmpty }) => !isEmpty);
  if (editor && range && fits("selection")) {
    const detail = `${path.basename(editor.document.fileName)}:${[...new Set(linesOf(range))].join("-")}`;
    options.push({ kind: "selection", label: "selection", detail });
  }
  const count = fits("problems") ? workspaceProblems(workspace).length : 0;
  if (count > 0)
    options.push({
      kind: "problems",
      label: "problems",
      detail: vscode.l10n.t("Errors and warnings: {0}", count),
    });
  return options;
}

function openPaths(workspace: Workspace): string[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .flatMap(({ input }) => (input instanceof vscode.TabInputText && pathOf(workspace, input.uri)) || []);
}

/** An ignored file is not listed, but is found by its whole path. */
async function placeAt(workspace: Workspace, query: string): Promise<MentionOption | undefined> {
  const file = path.resolve(workspace.roots[0], query);
  if (query === "" || !rootOf(workspace, file)) return undefined;
  const stats = await stat(file).catch(() => undefined);
  const named = displayPath(workspace, file);
  return stats && { kind: stats.isDirectory() ? "folder" : "file", path: named, label: named };
}
