import type { Rules } from "../transcript/readings";
import { findEntry, readTypedFile } from "../workspace/files";
import type { RulesProblem, ToolFields } from "./parse";

export const NO_RULES: Rules = { counters: [], checks: [] };
const MAX_BYTES = 64 * 1024;

export async function findRulesFile(root: string): Promise<string | undefined> {
  const folder = await findEntry(root, ".tally");
  return folder && findEntry(folder, "status.yaml", "status.yml");
}

export async function loadRules(
  root: string,
  tools: ToolFields,
): Promise<{ rules: Rules } | { problem: RulesProblem }> {
  const file = await findRulesFile(root);
  if (!file) return { rules: NO_RULES };
  let source: string;
  try {
    source = await readTypedFile(file, MAX_BYTES);
  } catch (error) {
    return { problem: { line: 1, message: (error as Error).message } };
  }
  const { parseRules } = await import("./parse");
  return parseRules(source, tools);
}
