import { shortHash } from "../text/hash";
import { quote, quoteWhole } from "../text/quote";
import { REDACTED } from "../transcript/log";
import { replaceContent, requireWritable, WriteConflict } from "../workspace/content";
import { encodeText, PLAIN_UTF8 } from "../workspace/encoding";
import { type Diagnostic, resolvePath } from "../workspace/workspace";
import { loadText, type Target } from "./file-access";
import { fitLines } from "./fit";
import { requireValidNotebook, rewrite } from "./notebook/rewrite";
import { keysFor, type ShownFile, withKeys } from "./placeholders";
import { DIFF_TIMEOUT_MS } from "./replace-text";
import { type ToolContext, ToolError } from "./tool";

const MAX_DIAGNOSTICS = 10;

interface Saved {
  hash: string;
  diff: string;
  /** Lines for the end of the result, or nothing. */
  diagnostics: string;
}

/**
 * Shows the change for approval, and writes it only if the file is still as the diff showed it. `hidden` is what the
 * placeholders in `text` stand for, if the caller knows.
 */
export async function saveChange(
  target: Target,
  old: ShownFile | undefined,
  text: string,
  context: ToolContext,
  hidden = keysFor(text, old?.text ?? "", old?.hidden ?? []),
): Promise<Saved> {
  const { workspace, report, signal, keys } = context;
  const name = quote(target.path, 300);
  const trueText = withKeys(text, hidden, keys);
  const stored = old?.cells ? await rewrite(old.cells.json, old.cells.view, trueText) : trueText;
  if (!old?.cells) requireValidNotebook(target.file, old?.text, stored);
  const bytes = await encodeText(stored, old ?? PLAIN_UTF8);
  if (!bytes) {
    const fix = "Use escapes for those characters, or ask the user to convert the file.";
    throw new ToolError(
      "unsupported",
      `${name} is ${old?.encoding}, which cannot hold some of the new characters.`,
      fix,
    );
  }
  const explain = (error: unknown): never => {
    if (!(error instanceof WriteConflict)) throw error;
    const fix = error.needsSaving
      ? "Ask the user to save or revert it, then read it again."
      : "Read it again.";
    throw new ToolError("conflict", `${name} was not written. ${error.message}`, fix);
  };

  await requireWritable(old?.content, bytes).catch(explain);
  const diff = await diffOf(old?.text ?? "", text);
  await context.permit({ effect: "write", path: target.path, diff });
  const isSameFile = resolvePath(workspace, target.path) === target.file;
  if (!isSameFile || (await loadText(workspace, target))?.hash !== old?.hash)
    explain(new WriteConflict("It changed while the write waited."));
  const write = (): Promise<void> =>
    context.recordEdit(target.path, old?.content.bytes, bytes, () =>
      replaceContent(workspace, target.file, bytes, old?.content.bytes, signal).catch(explain),
    );
  const diagnostics = await (workspace.editor?.diagnose(target.file, write, signal) ?? write());
  report.facts.wrote = { path: target.path };
  report.notes.push(`wrote ${quoteWhole(target.path)}`);
  if (old?.hidden.some((key) => key !== REDACTED && !trueText.includes(key)))
    report.notes.push("removed a hidden key");
  report.diff = diff;
  return { hash: shortHash(bytes), diff, diagnostics: listDiagnostics(diagnostics ?? [], context) };
}

function listDiagnostics(diagnostics: Diagnostic[], { maxTokens, keys }: ToolContext): string {
  if (diagnostics.length === 0) return "";
  const lines = diagnostics
    .toSorted((a, b) => a.severity.localeCompare(b.severity) || a.line - b.line)
    .slice(0, MAX_DIAGNOSTICS)
    .map(({ line, severity, message }) => `line ${line}, ${severity}: ${quote(keys.redact(message), 240)}`);
  const shown = fitLines(lines, maxTokens);
  const rest = diagnostics.length > shown.length ? [`[And ${diagnostics.length - shown.length} more.]`] : [];
  return ["", "The editor reports these new problems in it:", ...shown, ...rest].join("\n");
}

/** The hunks of a unified diff, with no file header. */
async function diffOf(before: string, after: string): Promise<string> {
  const { structuredPatch } = await import("diff");
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, timeout: DIFF_TIMEOUT_MS });
  const hunks = patch?.hunks ?? [wholeFileHunk(before, after)];
  return hunks
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
      ...lines,
    ])
    .map((line) => line.replace(/\r$/, ""))
    .join("\n");
}

function wholeFileHunk(
  before: string,
  after: string,
): Record<"oldStart" | "oldLines" | "newStart" | "newLines", number> & { lines: string[] } {
  const marked = (text: string, mark: string): string[] =>
    (text ? text.replace(/\n$/, "").split("\n") : []).map((line) => mark + line);
  const [removed, added] = [marked(before, "-"), marked(after, "+")];
  return {
    oldStart: 1,
    oldLines: removed.length,
    newStart: 1,
    newLines: added.length,
    lines: [...removed, ...added],
  };
}
