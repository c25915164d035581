import * as path from "node:path";
import * as vscode from "vscode";
import type { Range } from "../../skills/problem";
import { type LintTarget, sizeFault, unreadFile } from "../../skills/skill";
import { throughLinks } from "../../workspace/workspace";
import type { Library } from "./library";

/** By path, as the language of a `SKILL.md` depends on the editor's version and the user's associations. */
export const SKILL_FILES: vscode.DocumentFilter[] = ["file", "untitled"].map((scheme) => ({
  scheme,
  pattern: "**/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]",
}));

/** A `skill.md` outside the skill folders may be a page about anything. */
export function isSkillDocument(document: vscode.TextDocument, library: Library): boolean {
  const file = document.uri.fsPath;
  return (
    vscode.languages.match(SKILL_FILES, document) > 0 &&
    (path.basename(file) === "SKILL.md" || library.holds(file))
  );
}

/** The skill as it stands in the editor, saved or not. */
export async function skillIn(document: vscode.TextDocument): Promise<LintTarget> {
  const { parseSkill } = await import("../../skills/parse");
  const text = document.getText();
  const fault = sizeFault(Buffer.byteLength(text));
  const parsed = fault ? unreadFile(fault) : parseSkill(text);
  const file = document.uri.fsPath;
  const folder = path.dirname(file);
  return {
    ...parsed,
    file,
    name: parsed.declaredName ?? path.basename(folder),
    realFolder: throughLinks(folder),
  };
}

export function editorRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}
