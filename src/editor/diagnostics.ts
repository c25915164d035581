import * as vscode from "vscode";
import { addedTo } from "../text/differences";
import { stampOf } from "../workspace/files";
import type { Diagnostic, EditorSenses } from "../workspace/workspace";
import { documentOf, fileOf, isInTab } from "./tabs";
import { waitUntil } from "./timing";

/** Many servers say nothing of a file that stays clean, so every good edit pays this. */
const REPORT_WAIT_MS = 1500;
/** Syntax, types and lint come as separate reports. */
const QUIET_MS = 300;

interface Manifest {
  main?: string;
  activationEvents?: string[];
  contributes?: { languages?: { id: string }[] };
}

export function watchDiagnostics(
  subscriptions: vscode.Disposable[],
): Pick<EditorSenses, "errors" | "checkedAt" | "diagnose"> {
  const checkedAt = new Map<string, number>();
  /** The state of each file that a server reported on before the edit's result was even logged. */
  const diagnosed = new Map<string, string | undefined>();
  subscriptions.push(
    vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      for (const uri of uris) {
        const file = fileOf(uri) ?? "";
        // A server also clears a file's diagnostics when the file is closed, which does not make it clean.
        if (vscode.languages.getDiagnostics(uri).length > 0 || isInTab(uri)) checkedAt.set(file, Date.now());
        else for (const known of [checkedAt, diagnosed]) known.delete(file);
      }
    }),
  );

  return {
    checkedAt: (file) =>
      diagnosed.has(file) && diagnosed.get(file) === stampOf(file) ? Date.now() : checkedAt.get(file),

    errors: () =>
      vscode.languages.getDiagnostics().flatMap(([uri, diagnostics]) => {
        const errors = diagnostics.filter(({ severity }) => severity === vscode.DiagnosticSeverity.Error);
        const path = errors.length > 0 && fileOf(uri);
        return path ? errors.map((error) => ({ path, identity: identityOf(error) })) : [];
      }),

    async diagnose(file, change, signal) {
      const document = documentOf(file);
      const uri = document?.uri ?? vscode.Uri.file(file);
      const before = vscode.languages.getDiagnostics(uri);
      const isWatched =
        before.length > 0 || checkedAt.has(file) || (document && isInTab(uri) && hasServer(document));
      const added = (): vscode.Diagnostic[] =>
        addedTo(before, vscode.languages.getDiagnostics(uri), identityOf);

      // A report that comes before a shown document has changed is about its old text.
      const oldVersion = document && isInTab(uri) ? document.version : NaN;
      let heardAt: number | undefined;
      const listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        if (document?.version !== oldVersion && uris.some((each) => fileOf(each) === file))
          heardAt = Date.now();
      });
      try {
        await change();
        if (!isWatched && added().length === 0) return [];
        const stamp = stampOf(file);
        // Some servers begin only at the save.
        heardAt &&= Date.now();
        await waitUntil(() => Date.now() - (heardAt ?? Infinity) > QUIET_MS, REPORT_WAIT_MS, signal);
        if (heardAt === undefined) return [];
        if (checkedAt.has(file)) diagnosed.set(file, stamp);
        return added().flatMap(describe);
      } finally {
        listener.dispose();
      }
    },
  };
}

/** It stays the same as lines move. */
function identityOf({ source, message }: vscode.Diagnostic): string {
  return `${source} ${message}`;
}

function describe({ range, severity, message }: vscode.Diagnostic): Diagnostic[] {
  const name = (["error", "warning"] as const)[severity as number];
  return name ? [{ line: range.start.line + 1, severity: name, message }] : [];
}

/** The editor does not say who checks what, so this goes by the running extensions that declare the language. */
function hasServer({ languageId }: vscode.TextDocument): boolean {
  return (
    languageId !== "plaintext" &&
    vscode.extensions.all.some((extension) => {
      const { main, activationEvents, contributes } = extension.packageJSON as Manifest;
      const declares =
        activationEvents?.includes(`onLanguage:${languageId}`) ||
        contributes?.languages?.some(({ id }) => id === languageId);
      return main && extension.isActive && declares;
    })
  );
}
