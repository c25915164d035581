import * as vscode from "vscode";

let channel: vscode.LogOutputChannel | undefined;

/** Apart from Tally's own log, which people attach to bug reports: a server may print what it was sent. */
export function serverOutput(): vscode.LogOutputChannel {
  return (channel ??= vscode.window.createOutputChannel("Tally MCP", { log: true }));
}
