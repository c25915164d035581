import * as vscode from "vscode";

let channel: vscode.LogOutputChannel | undefined;

/** Tally's output channel. People attach it to bug reports: never write a key, a prompt or a file's content. */
export function log(): vscode.LogOutputChannel {
  return (channel ??= vscode.window.createOutputChannel("Tally", { log: true }));
}
