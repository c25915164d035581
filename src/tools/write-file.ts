import * as z from "zod";
import type { Records } from "../context/records";
import { quote } from "../text/quote";
import { attachmentsOf } from "../transcript/messages";
import { traitsOf } from "../transcript/tool-traits";
import { requireNoElision, requireNoLargeCut } from "./elision";
import { targetOf, type TextFile } from "./file-access";
import { requireNoNumbers } from "./line-numbers";
import { loadShown } from "./placeholders";
import { withLf, withLineEndsOf } from "./replace-text";
import { saveChange } from "./save-change";
import { defineTool, type ToolContext, ToolError } from "./tool";

export const writeFileTool = defineTool({
  name: "write_file",
  description: "Create a file, or replace the whole of one that you have read. Prefer edit_file for changes.",
  effect: "write",
  input: z.object({
    path: z.string().min(1),
    content: z.string(),
    confirm_cut: z.boolean().optional().describe("Only when a refusal tells you to."),
  }),

  async run({ path, content, confirm_cut }, context) {
    const target = targetOf(context.workspace, path);
    const name = quote(target.path, 300);
    const old = await loadShown(target, context);
    if (old) requireSafeOverwrite(target.path, old, content, context);
    requireNoNumbers(target.path, old?.text ?? textInView(context), content);
    if (old && !confirm_cut) requireNoLargeCut(old.text, content);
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

/** What a new file may be a copy of. */
function textInView(context: ToolContext): string {
  const results = context.inView().flatMap(({ results }) => results.filter(({ facts }) => facts.seen));
  return results.map(({ text }) => text.replace(/^\d+\t/gm, "")).join("\n");
}

function requireSafeOverwrite(path: string, old: TextFile, content: string, context: ToolContext): void {
  if (old.text === "") return;
  const [name, seen] = [quote(path, 300), context.seen(path)];
  if (!seen) throw new ToolError("conflict", `${name} exists and you have not read it.`, "Read it first.");
  if (seen.hash !== old.hash)
    throw new ToolError("conflict", `${name} has changed since you read it.`, "Read it again.");
  if (isNewsInThisReply(path, context.records))
    throw new ToolError(
      "conflict",
      `${name} had changed, and you wrote this before you saw the new text.`,
      "Write it again with those changes kept.",
    );
  if (seen.partial)
    throw new ToolError(
      "conflict",
      `You have not read ${name} in one piece.`,
      "Use edit_file, or read it whole.",
    );
  requireNoElision(old.text, content, "Write the whole file, or use edit_file.");
}

/** Whether a read in the same reply as the write found other content than the model knew until then. */
function isNewsInThisReply(path: string, records: Records): boolean {
  const reply = records.lastReply();
  const own = reply?.results.filter(({ facts }) => facts.seen?.path === path) ?? [];
  if (own.length === 0) return false;
  const earlier = records.all
    .slice(0, reply?.index)
    .flatMap(({ event, results }) => [...attachmentsOf(event), ...results.map(({ facts }) => facts)])
    .findLast(({ seen }) => seen?.path === path);
  return own.some(({ tool, facts }, index) => {
    const known = (own[index - 1]?.facts ?? earlier)?.seen;
    return traitsOf(tool).file === "reads" && known !== undefined && known.hash !== facts.seen?.hash;
  });
}
