import * as vscode from "vscode";

let channel: vscode.LogOutputChannel | undefined;
let mcpChannel: vscode.LogOutputChannel | undefined;

/** Tally's output channel. People attach it to bug reports: never write a key, a prompt or a file's content. */
export function log(): vscode.LogOutputChannel {
  return (channel ??= vscode.window.createOutputChannel("Tally", { log: true }));
}

/** A channel of its own, as a server may print what it was sent. */
export function mcpLog(): vscode.LogOutputChannel {
  return (mcpChannel ??= vscode.window.createOutputChannel("Tally MCP", { log: true }));
}
