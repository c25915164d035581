import { advanceTool } from "./advance";
import { askUserTool } from "./ask-user";
import { delegateTool } from "./delegate";
import { editFileTool } from "./edit-file";
import { findFilesTool } from "./find-files";
import { jobTool } from "./job";
import { planTool } from "./plan";
import { readFileTool } from "./read-file";
import { recallTool } from "./recall";
import { rememberTool } from "./remember";
import { runCommandTool } from "./run-command";
import { searchTool } from "./search";
import { fieldsOf, type Tool } from "./tool";
import { useSkillTool } from "./use-skill";
import { webFetchTool } from "./web-fetch";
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
  delegateTool,
  askUserTool,
  webFetchTool,
];

/** The inputs that a counter in the rules file may match. */
export const TOOL_FIELDS = Object.fromEntries(TOOLS.map(({ spec }) => [spec.name, fieldsOf(spec)]));
