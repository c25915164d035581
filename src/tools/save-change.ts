import { shortHash } from "../text/hash";
import { quote, quoteWhole } from "../text/quote";
import { REDACTED } from "../transcript/log";
import { encodeText, PLAIN_UTF8 } from "../workspace/encoding";
import { writeAtomically } from "../workspace/files";
import { isIgnored } from "../workspace/walk";
import { resolvePath, rootOf } from "../workspace/workspace";
import { loadText, type Target, type TextFile } from "./file-access";
import { type ToolContext, ToolError } from "./tool";

const DIFF_TIMEOUT_MS = 1000;

/** Shows the change for approval, and writes it only if the file is still as the diff showed it. Returns its hash. */
export async function saveChange(
  target: Target,
  old: TextFile | undefined,
  text: string,
  context: ToolContext,
): Promise<string> {
  const { workspace, report } = context;
  const name = quote(target.path, 300);
  if (text.includes(REDACTED) && !old?.text.includes(REDACTED)) {
    const fix = "Use edit_file on the other lines, and leave that one alone.";
    throw new ToolError(
      "conflict",
      `The new text holds "${REDACTED}", which stands for a key and would replace it.`,
      fix,
    );
  }
  const bytes = await encodeText(text, old ?? PLAIN_UTF8);
  if (!bytes) {
    const fix = "Use escapes for those characters, or ask the user to convert the file.";
    throw new ToolError(
      "unsupported",
      `${name} is ${old?.encoding}, which cannot hold some of the new characters.`,
      fix,
    );
  }
  const requireSaved = (): void => {
    if (!workspace.editor?.unsaved().includes(target.file)) return;
    throw new ToolError(
      "conflict",
      `${name} has unsaved changes in the editor.`,
      "Ask the user to save it, then read it again.",
    );
  };

  requireSaved();
  const diff = await diffOf(old?.text ?? "", text);
  await context.permit({ effect: "write", path: target.path, diff });
  requireSaved();
  if (resolvePath(workspace, target.path) !== target.file || (await loadText(target))?.hash !== old?.hash) {
    throw new ToolError(
      "conflict",
      `${name} changed while the edit waited. Nothing was written.`,
      "Read it again.",
    );
  }
  await context.keepSnapshot(target.path, old && (await encodeText(old.text, old)), bytes);
  await writeAtomically(target.file, bytes);
  const root = rootOf(workspace, target.file);
  report.facts.wrote = { path: target.path, ignored: !root || (await isIgnored(root, target.file)) };
  report.notes.push(`wrote ${quoteWhole(target.path)}${report.facts.wrote.ignored ? " (ignored)" : ""}`);
  report.diff = diff;
  return shortHash(bytes);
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
