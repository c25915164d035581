import * as vscode from "vscode";

const SCHEME = "tally";

/** Returns a function that gives text the address of a read-only document, titled `name`. */
export function registerDocuments({
  subscriptions,
}: vscode.ExtensionContext): (name: string, text: string) => vscode.Uri {
  const texts = new Map<string, string>();
  let serial = Date.now();
  subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) =>
        texts.get(query) ?? JSON.stringify(vscode.l10n.t("Open this again from the Status Inspector.")),
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === SCHEME && texts.delete(uri.query)),
  );
  return (name, text) => {
    const query = String(++serial);
    texts.set(query, text);
    return vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query });
  };
}
