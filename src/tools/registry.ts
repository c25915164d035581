import * as z from "zod";
import type { ToolSpec } from "../transcript/events";
import { advanceTool } from "./advance";
import { editFileTool } from "./edit-file";
import { findFilesTool } from "./find-files";
import { jobTool } from "./job";
import { planTool } from "./plan";
import { readFileTool } from "./read-file";
import { recallTool } from "./recall";
import { rememberTool } from "./remember";
import { runCommandTool } from "./run-command";
import { searchTool } from "./search";
import type { Tool } from "./tool";
import { useSkillTool } from "./use-skill";
import { writeFileTool } from "./write-file";
import { writeTodosTool } from "./write-todos";

export const TOOLS: Tool[] = [
  readFileTool,
  writeFileTool,
  editFileTool,
  findFilesTool,
  searchTool,
  runCommandTool,
  jobTool,
  writeTodosTool,
  planTool,
  advanceTool,
  useSkillTool,
  recallTool,
  rememberTool,
];

// Bounds are enforced when a call arrives. Sent with every request, they would only cost tokens, and
// some servers turn them into enormous grammars.
const UNSENT = [
  "$schema",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "additionalProperties",
];

export const TOOL_SPECS: ToolSpec[] = TOOLS.map(({ name, description, input }) => {
  const json = JSON.stringify(z.toJSONSchema(input), (key, value: unknown) =>
    UNSENT.includes(key) ? undefined : value,
  );
  return { name, description, input_schema: JSON.parse(json) as ToolSpec["input_schema"] };
});

export const TOOL_FIELDS: Record<string, string[]> = Object.fromEntries(
  TOOL_SPECS.map(({ name, input_schema }) => [name, Object.keys(input_schema.properties as object)]),
);
