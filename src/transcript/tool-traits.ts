import type { ToolCall } from "./events";

/** What code outside a tool needs to know about it. Stored chats name tools too, so this sits below all that reads them. */
export interface ToolTraits {
  /** The input that says what a call is about. */
  subject?: string;
  /** Its subject is a shell command line. */
  runsShell?: boolean;
  /** Its subject is one file, which it reads, changes in part, or replaces. */
  file?: "reads" | "edits" | "replaces";
  /** An empty result means that what was looked for is not there. */
  searches?: boolean;
  /** It changes the plan, which is no work on the task. */
  plans?: boolean;
  /** It waits for a command that it did not choose, so its duration says nothing about the call. */
  waits?: boolean;
  /** It keeps the agent's own records, and its input is prose. */
  keepsNotes?: boolean;
  /** Its result repeats earlier parts of the chat. */
  recalls?: boolean;
  loadsSkill?: boolean;
  /** Its subject is a web address, and its error begins with what the server did. */
  fetches?: boolean;
  /** It runs a subagent. */
  delegates?: boolean;
  /** It speaks to the user or sets what the whole chat goes by, so no subagent has it. */
  mainOnly?: boolean;
}

const TRAITS = new Map<string, ToolTraits>([
  ["read_file", { subject: "path", file: "reads" }],
  ["write_file", { subject: "path", file: "replaces" }],
  ["edit_file", { subject: "path", file: "edits" }],
  ["find_files", { subject: "pattern", searches: true }],
  ["search", { subject: "pattern", searches: true }],
  ["run_command", { subject: "command", runsShell: true }],
  ["job", { waits: true }],
  ["write_todos", { plans: true, waits: true, keepsNotes: true }],
  ["plan", { mainOnly: true, plans: true, keepsNotes: true }],
  ["advance", { mainOnly: true, plans: true, waits: true, keepsNotes: true }],
  ["use_skill", { subject: "name", loadsSkill: true }],
  ["delegate", { mainOnly: true, subject: "task", waits: true, delegates: true }],
  ["ask_user", { mainOnly: true, subject: "question", waits: true }],
  ["web_fetch", { subject: "url", fetches: true }],
  ["recall", { recalls: true }],
  ["remember", { mainOnly: true, keepsNotes: true }],
]);

/** An MCP tool, or one that the model made up, has none. */
export function traitsOf(tool: string): ToolTraits {
  return TRAITS.get(tool) ?? {};
}

export interface CallName {
  /** Left out for a command, which speaks for itself. */
  tool?: string;
  subject?: string;
}

export function nameCall({ name, input }: ToolCall): CallName {
  const { subject: field, runsShell } = traitsOf(name);
  const fields = field ? [field] : ["pattern", "path", "name"];
  const subject = fields.map((each) => input[each]).find((value) => typeof value === "string");
  return { tool: runsShell && subject !== undefined ? undefined : name, subject };
}
