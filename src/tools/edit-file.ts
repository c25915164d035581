import * as z from "zod";
import { plural } from "../text/counts";
import { quote } from "../text/quote";
import { estimateTokens } from "../text/tokens";
import { applyEdit, type Draft, type Edit, isQuotable } from "./apply-edit";
import { changedLines } from "./changed-lines";
import { loadText, notFound, type Target, targetOf } from "./file-access";
import { viewOf } from "./notebook/cells";
import { type ShownFile, withPlaceholders } from "./placeholders";
import { findAll } from "./replace-text";
import { saveChange } from "./save-change";
import { defineTool, type ToolContext, ToolError } from "./tool";

const MAX_EDITS = 100;

const editSchema = z.strictObject({
  old_text: z.string().min(1),
  new_text: z.string(),
  replace_all: z.boolean().optional(),
});

export const editFileTool = defineTool({
  name: "edit_file",
  description:
    "Replace old_text, which must match exactly and only once unless replace_all is set. Or give several edits: they apply in order, all or none.",
  effect: "write",
  input: z.object({
    path: z.string().min(1),
    old_text: z.string().optional(),
    new_text: z.string().optional(),
    replace_all: z.boolean().optional(),
    edits: z.array(editSchema).max(MAX_EDITS).optional(),
  }),

  async run({ path, ...input }, context) {
    const edits = editsIn(input);
    const target = targetOf(context.workspace, path);
    // Whether old_text matches tells what is in the file, so that waits for an approved read.
    if (!context.mayRead(target.path) && !context.seen(target.path)) {
      const message = `${quote(target.path, 300)} is outside the workspace or may hold secrets, and you have not read it.`;
      throw new ToolError("conflict", message, "Read it first.");
    }
    const old = await loadForEdit(target, edits[0]?.old_text ?? "", context);
    if (!old) throw await notFound(context.workspace, target);
    const { text, hidden, count } = applyAll(target, old, edits, context);
    const { hash, diff, diagnostics } = await saveChange(target, old, text, context, hidden);
    // If the model's copy was out of date before the edit, it still is.
    const seen = context.seen(target.path);
    if (!seen || seen.hash === old.hash)
      context.report.facts.seen = { path: target.path, hash, partial: seen?.partial ?? true };
    if (old.cells) context.report.notes.push("no cell was run, so outputs may be out of date");
    const room = context.maxTokens - estimateTokens(diagnostics);
    const lines = isQuotable(target, context) ? changedLines(diff, room, context.keys) : [];
    return [`Made ${plural(count, "replacement")}.`, ...lines].join("\n") + diagnostics;
  },
});

/** Some models fill in every field, with an empty text or list for the form that they do not use. */
function editsIn({
  old_text,
  new_text,
  replace_all,
  edits = [],
}: Partial<Edit> & { edits?: Edit[] }): Edit[] {
  if (edits.length > 0 && !old_text && !new_text) return edits.map((edit) => ({ replace_all, ...edit }));
  if (edits.length === 0 && old_text && new_text !== undefined) return [{ old_text, new_text, replace_all }];
  const problem =
    edits.length > 0
      ? "edits cannot go with old_text or new_text."
      : old_text
        ? "new_text is missing."
        : "old_text is missing or empty.";
  throw new ToolError("invalid_input", problem, "Give either old_text and new_text, or edits.");
}

/** A notebook is edited as cells, unless `sought` is only in its JSON, as its metadata and a search's lines are. */
async function loadForEdit(
  target: Target,
  sought: string,
  { workspace, keys }: ToolContext,
): Promise<ShownFile | undefined> {
  const file = await loadText(workspace, target);
  if (!file) return undefined;
  const view = viewOf(target.file, file.text, keys);
  if (!view) return withPlaceholders(file, keys);
  const asCells = {
    ...withPlaceholders({ ...file, text: view.text }, keys),
    cells: { view, json: file.text },
  };
  if (findAll(asCells.text, sought).length > 0) return asCells;
  const asJson = withPlaceholders(file, keys);
  return findAll(asJson.text, sought).length > 0 ? asJson : asCells;
}

function applyAll(
  target: Target,
  old: Draft,
  edits: Edit[],
  context: ToolContext,
): Draft & { count: number } {
  let [draft, count] = [old, 0];
  for (const [index, edit] of edits.entries()) {
    try {
      const next = applyEdit(target, draft, edit, context);
      [draft, count] = [next, count + next.count];
    } catch (error) {
      if (!(error instanceof ToolError) || edits.length === 1) throw error;
      const after = index > 0 ? " on the text that the earlier ones left" : "";
      throw new ToolError(
        error.kind,
        `Edit ${index + 1} of ${edits.length} failed${after}, so none was made: ${error.message}`,
        error.fix,
      );
    }
  }
  if (draft.text === old.text && draft.hidden.join() === old.hidden.join())
    throw new ToolError("invalid_input", "The edits cancel out. Nothing was changed.");
  return { ...draft, count };
}
