import * as path from "node:path";
import * as vscode from "vscode";
import type { Problem } from "../../skills/problem";
import { readable } from "../../text/quote";
import { findEntry } from "../../workspace/files";
import { soon } from "../timing";
import { editorRange, isSkillDocument, SKILL_FILES, skillIn } from "./documents";
import type { Library } from "./library";

const TYPING_MS = 200;
const ROUTING_FILES: vscode.DocumentFilter = { scheme: "file", pattern: "**/routing.{yaml,yml}" };
const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  // The editor's own Hint is left out of the Problems panel, and marks only two characters.
  hint: vscode.DiagnosticSeverity.Information,
};

/** Marks open documents as they are typed. The Skills view lists the problems of the others. */
export function registerSkillDiagnostics({ subscriptions }: vscode.ExtensionContext, library: Library): void {
  const collection = vscode.languages.createDiagnosticCollection("tally.skills");
  const selector = [...SKILL_FILES, ROUTING_FILES];
  const isCandidate = (document: vscode.TextDocument): boolean =>
    vscode.languages.match(selector, document) > 0;
  let latest = 0;

  async function problemsIn(document: vscode.TextDocument): Promise<Problem[]> {
    if (vscode.languages.match(ROUTING_FILES, document)) {
      if (!findEntry(path.dirname(document.uri.fsPath), "SKILL.md")) return [];
      const { parseRouting } = await import("../../skills/routing-file");
      return parseRouting(document.getText()).problems;
    }
    if (!isSkillDocument(document, library)) return [];
    const { lintSkill } = await import("../../skills/lint");
    const all = await library.skills();
    const skill = await skillIn(document);
    // Under an unsaved new name, the skill would be reported as overlapping with its own saved copy.
    const saved = all.find(({ file, realFile }) => file === skill.file || realFile === skill.file);
    const problems = await lintSkill(
      { ...skill, name: saved?.name ?? skill.name, source: saved?.source },
      all,
    );
    return problems.filter(({ file }) => file === skill.file);
  }

  async function checkAll(): Promise<void> {
    const run = ++latest;
    for (const document of vscode.workspace.textDocuments.filter(isCandidate)) {
      const problems = await problemsIn(document);
      if (run !== latest) return;
      if (!document.isClosed) collection.set(document.uri, problems.map(toDiagnostic));
    }
  }

  /** Worked out afresh, as a fix from before the last keystroke would land in the wrong place. */
  async function provideCodeActions(
    document: vscode.TextDocument,
    range: vscode.Range,
  ): Promise<vscode.CodeAction[]> {
    const lines = new vscode.Range(range.start.line, 0, range.end.line, Number.MAX_SAFE_INTEGER);
    return (await problemsIn(document))
      .filter((problem) => editorRange(problem.range).intersection(lines))
      .flatMap((problem) => actionsFor(problem, document.uri));
  }

  const checkSoon = soon(() => void checkAll(), TYPING_MS);
  subscriptions.push(
    collection,
    library.onChange(checkSoon),
    vscode.workspace.onDidOpenTextDocument((document) => isCandidate(document) && checkSoon()),
    vscode.workspace.onDidChangeTextDocument(({ document }) => isCandidate(document) && checkSoon()),
    vscode.workspace.onDidCreateFiles(checkSoon),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => collection.delete(uri)),
    vscode.languages.registerCodeActionsProvider(
      selector,
      { provideCodeActions },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  );
  checkSoon();
}

function toDiagnostic({ range, message, severity, rule }: Problem): vscode.Diagnostic {
  const diagnostic = new vscode.Diagnostic(editorRange(range), readable(message), SEVERITIES[severity]);
  return Object.assign(diagnostic, { source: "Tally", code: rule });
}

function actionsFor(problem: Problem, uri: vscode.Uri): vscode.CodeAction[] {
  const { fix, rename } = problem;
  const actions: vscode.CodeAction[] = [];
  function add(title: string): vscode.WorkspaceEdit {
    const edit = new vscode.WorkspaceEdit();
    const diagnostics = [toDiagnostic(problem)];
    actions.push({
      title,
      edit,
      diagnostics,
      kind: vscode.CodeActionKind.QuickFix,
      isPreferred: !actions.length,
    });
    return edit;
  }
  if (fix) add(fix.title).replace(uri, editorRange(fix.range), fix.text);
  if (rename && uri.scheme === "file") {
    add(rename.title).renameFile(vscode.Uri.file(rename.from), vscode.Uri.file(rename.to), {
      overwrite: false,
    });
  }
  return actions;
}
