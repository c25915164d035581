import * as path from "node:path";
import * as vscode from "vscode";
import { InputError } from "../../agent/input-error";
import { objectionsTo } from "../../agent/input/attach";
import { isLikelySecret } from "../../permissions/paths";
import { clip, oneLine } from "../../text/clip";
import type { Mention } from "../../transcript/attachments";
import { isFolder } from "../../workspace/files";
import { displayPath, throughLinks, type Workspace } from "../../workspace/workspace";
import { editorInUse, linesOf } from "../tabs";
import { isProblem } from "./fix-action";

const MAX_SELECTION_LENGTH = 1_000_000;
const MAX_PROBLEMS = 200;
const MAX_PROBLEM_LENGTH = 1000;
const LINES_AROUND_PROBLEM = 5;

/** A link keeps its own name, which may be the one that tells of a secret. */
export function pathOf(workspace: Workspace, { scheme, fsPath }: vscode.Uri): string | undefined {
  if (scheme !== "file") return undefined;
  const file = throughLinks(fsPath);
  const named = path.join(throughLinks(path.dirname(fsPath)), path.basename(fsPath));
  return displayPath(workspace, workspace.roots.includes(file) ? file : named);
}

export function fileMention(workspace: Workspace, uri: vscode.Uri): Mention {
  const named = pathOf(workspace, uri);
  if (named === undefined)
    throw new InputError(
      vscode.l10n.t("Only a file on disk can be attached whole. Select the text that you want instead."),
    );
  return { kind: isFolder(uri.fsPath) ? "folder" : "file", path: named };
}

function rangeMention(workspace: Workspace, document: vscode.TextDocument, range: vscode.Range): Mention {
  // As in the old side of a diff, which has no file to ask about.
  if (document.uri.scheme !== "file" && isLikelySecret(document.uri.path))
    throw new InputError(
      vscode.l10n.t("This document may hold secrets. Attach from the file itself, or paste the text."),
    );
  const text = document.getText(range);
  if (text.length > MAX_SELECTION_LENGTH)
    throw new InputError(
      vscode.l10n.t("A selection can have {0} characters. Attach the file instead.", MAX_SELECTION_LENGTH),
    );
  return { kind: "selection", path: pathOf(workspace, document.uri), lines: linesOf(range), text };
}

/** One for each cursor that has selected something. */
export function selectionMentions(workspace: Workspace): Mention[] {
  const editor = editorInUse();
  if (!editor) return [];
  return editor.selections.flatMap((range) =>
    range.isEmpty ? [] : rangeMention(workspace, editor.document, range),
  );
}

type Problem = vscode.Diagnostic & { path: string };

/** Errors first. A report may quote its file, so those on guarded files are left out. */
export function workspaceProblems(workspace: Workspace): Problem[] {
  return vscode.languages
    .getDiagnostics()
    .flatMap(([uri, diagnostics]) => {
      const named = diagnostics.some(isProblem) ? pathOf(workspace, uri) : undefined;
      if (named === undefined || objectionsTo([{ kind: "file", path: named }], workspace).length > 0)
        return [];
      return diagnostics.filter(isProblem).map((diagnostic) => problemIn(named, diagnostic));
    })
    .sort((a, b) => a.severity - b.severity);
}

function problemIn(named: string, { range, message, severity, source, code }: vscode.Diagnostic): Problem {
  return { path: named, range, message, severity, source, code };
}

export function problemsMention(problems: Problem[]): Mention {
  const lines = problems.slice(0, MAX_PROBLEMS).map(describe);
  const more = problems.length > lines.length ? [`[The first ${lines.length} of ${problems.length}.]`] : [];
  return { kind: "problems", text: [...lines, ...more].join("\n") };
}

function describe({ path: named, range: { start }, severity, message, source, code }: Problem): string {
  const origin = [source, typeof code === "object" ? code.value : code].filter(Boolean).join(" ");
  const shown = clip(oneLine(message), MAX_PROBLEM_LENGTH);
  const kind = severity === vscode.DiagnosticSeverity.Error ? "error" : "warning";
  return `${named}:${start.line + 1}:${start.character + 1}: ${kind}: ${shown}${origin && ` (${origin})`}`;
}

/** The problems that touch `place`, and the code around them. Empty if there are none. */
export function fixMentions(
  workspace: Workspace,
  document: vscode.TextDocument,
  place: vscode.Range,
): Mention[] {
  const named = pathOf(workspace, document.uri);
  const found = vscode.languages
    .getDiagnostics(document.uri)
    .filter((each) => isProblem(each) && each.range.start.line <= place.end.line)
    .filter(({ range }) => range.end.line >= place.start.line);
  if (named === undefined || found.length === 0) return [];
  const { start, end } = found.reduce((all, { range }) => all.union(range), place);
  const around = document.validateRange(
    new vscode.Range(
      Math.max(start.line - LINES_AROUND_PROBLEM, 0),
      0,
      end.line + LINES_AROUND_PROBLEM + 1,
      0,
    ),
  );
  return [
    { ...problemsMention(found.map((each) => problemIn(named, each))), path: named },
    rangeMention(workspace, document, around),
  ];
}
