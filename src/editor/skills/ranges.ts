import * as vscode from "vscode";
import type { Range } from "../../skills/problem";

export function editorRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}
