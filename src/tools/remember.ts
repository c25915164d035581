import * as z from "zod";
import { defuseTags } from "../text/tags";
import { findEntry } from "../workspace/files";
import type { Workspace } from "../workspace/workspace";
import { targetOf } from "./file-access";
import { loadShown } from "./placeholders";
import { lineEndNear, withLf } from "./replace-text";
import { saveChange } from "./save-change";
import { defineTool, type ToolContext } from "./tool";

const MEMORY_FILE = ".tally/memory.md";
const NEW_FILE =
  "<!-- Tally's memory, version 1. All of this file goes into every chat here. Edit it freely. -->\n";

/** In whatever letter case it was saved. */
export function findMemoryFile({ roots }: Workspace): string | undefined {
  const folder = findEntry(roots[0], ".tally");
  return folder && findEntry(folder, "memory.md");
}

export const rememberTool = defineTool({
  name: "remember",
  description:
    "Keep a short rule or fact in view for the rest of this chat, or for all chats in this workspace.",
  effect: "write",
  input: z.object({ text: z.string().trim().min(1).max(2000), scope: z.enum(["chat", "workspace"]) }),

  async run({ text, scope }, context) {
    if (scope === "workspace") return addToMemory(text, context);
    await context.permit({ effect: "remember", text });
    context.report.facts.note = defuseTags(text);
    context.report.notes.push("noted for this chat");
    return "It stays in view for the rest of this chat.";
  },
});

async function addToMemory(text: string, context: ToolContext): Promise<string> {
  const target = targetOf(context.workspace, findMemoryFile(context.workspace) ?? MEMORY_FILE);
  const old = await loadShown(target, context);
  const before = old?.text ?? NEW_FILE;
  const entry = `- ${withLf(text).replaceAll("\n", "\n  ")}\n`;
  if (`\n${withLf(before)}\n`.includes(`\n${entry}`)) return "The memory already has this.";
  const added = `${before === "" || before.endsWith("\n") ? "" : "\n"}${entry}`;
  await saveChange(target, old, before + added.replaceAll("\n", lineEndNear(before, 0)), context);
  return "It is in the memory of this workspace.";
}
