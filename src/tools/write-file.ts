import * as z from "zod";
import { quote } from "../text/quote";
import type { Facts } from "../transcript/facts";
import { requireNoElision } from "./elision";
import { loadText, targetOf, type TextFile } from "./file-access";
import { withLf, withLineEndsOf } from "./replace-text";
import { saveChange } from "./save-change";
import { defineTool, ToolError } from "./tool";

export const writeFileTool = defineTool({
  name: "write_file",
  description: "Create a file, or replace the whole of one that you have read. Prefer edit_file for changes.",
  effect: "write",
  input: z.object({ path: z.string().min(1), content: z.string() }),

  async run({ path, content }, context) {
    const target = targetOf(context.workspace, path);
    const name = quote(target.path, 300);
    const old = await loadText(context.workspace, target);
    if (old) requireSafeOverwrite(name, old, content, context.seen(target.path));
    // A file keeps the byte order mark that it has, and gets no second one.
    const body = old ? content.replace(/^\uFEFF/, "") : content;
    const text = await withLineEndsOf(old?.text ?? "", body);
    const isOnDisk = old && !old.content.document?.isDirty;
    if (isOnDisk && withLf(old.text) === withLf(text)) {
      const caveat = old.text === body ? "" : ", but for its line ends, which only a command can change";
      return `${name} already has this content${caveat}.`;
    }
    const { hash, diagnostics } = await saveChange(target, old, text, context);
    context.report.facts.seen = { path: target.path, hash, partial: false };
    return (old ? "Replaced the file." : "Created the file.") + diagnostics;
  },
});

function requireSafeOverwrite(name: string, old: TextFile, content: string, seen: Facts["seen"]): void {
  if (old.text === "") return;
  if (!seen) throw new ToolError("conflict", `${name} exists and you have not read it.`, "Read it first.");
  if (seen.hash !== old.hash)
    throw new ToolError("conflict", `${name} has changed since you read it.`, "Read it again.");
  if (seen.partial)
    throw new ToolError(
      "conflict",
      `You have not read ${name} in one piece.`,
      "Use edit_file, or read it whole.",
    );
  requireNoElision(old.text, content, "Write the whole file, or use edit_file.");
}
