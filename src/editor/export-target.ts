import { homedir, tmpdir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { isWithin, throughLinks } from "../workspace/workspace";
import { openFolders } from "./workspace";

/** Where a save dialog starts for a chat's content: not in the workspace, from where it might be committed. */
export function exportTarget(name: string): vscode.Uri {
  const isHomeOpen = openFolders().some((root) => isWithin(throughLinks(root), throughLinks(homedir())));
  return vscode.Uri.file(path.join(isHomeOpen ? tmpdir() : homedir(), name));
}
