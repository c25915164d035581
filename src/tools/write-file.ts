import * as z from "zod";
import { quote } from "../text/quote";
import type { Facts } from "../transcript/facts";
import { loadText, targetOf, type TextFile } from "./file-access";
import { lineEndNear, withLf } from "./replace-text";
import { saveChange } from "./save-change";
import { defineTool, ToolError } from "./tool";

const ELISION =
  /^[ \t]*(\/\/|#|\/\*|<!--|--|\.{3}|…).{0,20}\b(rest\b.{0,30}\b(unchanged|same|as before|omitted)|rest of (the )?(file|code)|existing code|remains? (unchanged|the same)).*$/gim;

export const writeFileTool = defineTool({
  name: "write_file",
  description: "Create a file, or replace the whole of one that you have read. Prefer edit_file for changes.",
  effect: "write",
  input: z.object({ path: z.string().min(1), content: z.string() }),

  async run({ path, content }, context) {
    const target = targetOf(context.workspace, path);
    const name = quote(target.path, 300);
    const old = await loadText(target);
    if (old) requireSafeOverwrite(name, old, content, context.seen(target.path));
    // A file keeps the byte order mark that it has, and gets no second one.
    const body = old ? content.replace(/^\uFEFF/, "") : content;
    const text = old?.text.includes("\n") ? withLf(body).replaceAll("\n", lineEndNear(old.text, 0)) : body;
    if (old && withLf(old.text) === withLf(text)) return `${name} already has this content.`;
    const hash = await saveChange(target, old, text, context);
    context.report.facts.seen = { path: target.path, hash, partial: false };
    return old ? "Replaced the file." : "Created the file.";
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
  const elision = content.match(ELISION)?.find((line) => !old.text.includes(line.trim()));
  if (elision && content.length < old.text.length) {
    const message = `The content has ${quote(elision.trim())} in place of code, which would be lost.`;
    throw new ToolError("invalid_input", message, "Write the whole file, or use edit_file.");
  }
}
