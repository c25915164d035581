import type { Rules } from "../transcript/readings";
import { findEntry, readTypedFile } from "../workspace/files";
import type { LoadedRules, ToolFields } from "./parse";

export const NO_RULES: Rules = { counters: [], checks: [] };
const MAX_BYTES = 64 * 1024;

export function findRulesFile(root: string): string | undefined {
  const folder = findEntry(root, ".tally");
  return folder && findEntry(folder, "status.yaml", "status.yml");
}

export async function loadRules(root: string, tools: ToolFields): Promise<LoadedRules> {
  const file = findRulesFile(root);
  if (!file) return { rules: NO_RULES };
  let source: string;
  try {
    source = await readTypedFile(file, MAX_BYTES);
  } catch (error) {
    return { problem: { line: 1, message: (error as Error).message }, mayLimit: "anything" };
  }
  const { parseRules } = await import("./parse");
  return parseRules(source, tools);
}
