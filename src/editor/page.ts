import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { BUNDLE_ELEMENT_ID } from "../text/l10n";

/** Loads one of the bundled pages. Its policy allows our own script, its workers, style and font, and no other load at all. */
export function showPage(
  webview: vscode.Webview,
  extensionUri: vscode.Uri,
  page: "chat" | "inspector" | "audit",
): void {
  const folder = vscode.Uri.joinPath(extensionUri, "dist", "webview");
  const source = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
  const nonce = randomUUID();
  const { bundle } = vscode.l10n;
  // In a language that Tally does not have, the page is English, and a screen reader must read it as that.
  const language = bundle ? vscode.env.language : "en";
  const messages = JSON.stringify(bundle ?? {}).replaceAll("<", "\\u003c");
  webview.options = { enableScripts: true, localResourceRoots: [folder] };
  webview.html = `<!doctype html>
<html lang="${language}">
  <head>
    <meta charset="utf-8" />
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'nonce-${nonce}'; worker-src blob:; style-src ${webview.cspSource}; font-src ${webview.cspSource}; form-action 'none'; base-uri 'none'" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>Tally</title>
    <link rel="stylesheet" href="${source(`${page}.css`)}" />
  </head>
  <body>
    <div id="root"></div>
    <script type="application/json" id="${BUNDLE_ELEMENT_ID}">${messages}</script>
    <script nonce="${nonce}" src="${source(`${page}.js`)}"></script>
  </body>
</html>`;
}
