import { isMcpTool, toolPrefix } from "../../mcp/names";
import { listModels } from "../../models/provider";
import { counterpartOf } from "../../skills/other-agents";
import { quote } from "../../text/quote";
import type { Tool } from "../../tools/tool";
import { traitsOf } from "../../transcript/tool-traits";
import type { AgentProfile } from "../profile";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";
import type { SubagentKind } from "./kinds";

const ROLE =
  "You are a subagent: another agent gave you the task, and nobody can answer a question. Your last message is " +
  "its report, and all that it sees of your work, so put the findings there.";

const READER = "You can only read: no file is written, and no command runs that might change something.";

/** The groups of tools in `.github/agents` and their members, in lower case, with the tools that do their jobs. */
const GROUPS: [RegExp, string[]][] = [
  [/^(read|readfile|view)$/, ["read_file"]],
  [/^(search|codebase|usages|filesearch|textsearch|listdirectory)$/, ["search", "find_files", "read_file"]],
  [/^(edit|editfiles|createfile|write)$/, ["write_file", "edit_file"]],
  [/^(execute|bash|shell|powershell|runcommands|runinterminal|runtests|runtasks)$/, ["run_command"]],
  [/^grep$/, ["search"]],
  [/^glob$/, ["find_files"]],
  [/^(web|fetch)$/, ["web_fetch"]],
  [/^todos?$/, ["write_todos"]],
];

const toolsOfGroup = (word: string): string[] =>
  GROUPS.find(([pattern]) => pattern.test(word.toLowerCase()))?.[1] ?? [];

/** Whether a name in an agent's file means this tool. `A/B` is a member of a group, or else a tool of the MCP server A. */
function means(name: string, tool: string): boolean {
  if (name === "*" || name === tool) return true;
  const [group = "", member = "*"] = name
    .replace(/^mcp__(.+?)(?:__(.+))?$/, (_, server: string, own = "*") => `${server}/${own}`)
    .split("/");
  if (isMcpTool(tool))
    return member === "*" ? tool.startsWith(toolPrefix(group)) : tool === toolPrefix(group) + member;
  const counterpart = counterpartOf(name);
  if (counterpart) return counterpart === tool;
  return (
    !isMcpTool(name) &&
    toolsOfGroup(group).length > 0 &&
    toolsOfGroup(member === "*" ? group : member).includes(tool)
  );
}

export function allows({ tools = ["*"], barredTools = [] }: SubagentKind, tool: string): boolean {
  return tools.some((name) => means(name, tool)) && !barredTools.some((name) => means(name, tool));
}

/** It is made of its parent's parts, so it can only have less. */
export function profileFor(kind: SubagentKind, { agent: parent, state }: Session): AgentProfile {
  const isReader = parent.isReader || kind.isReader || state.facts.task.isPlanning;
  const runs = allows(kind, "run_command") && !isReader;
  function keeps({ spec: { name }, effect }: Tool): boolean {
    const { mainOnly, plans, recalls } = traitsOf(name);
    if (mainOnly || (isReader && effect === "write")) return false;
    // A todo's verify command is a command too.
    if (plans) return runs && allows(kind, name);
    return name === "job" ? runs : recalls || allows(kind, name);
  }
  return {
    ...parent,
    prompt: [parent.prompt, ROLE, isReader && READER, kind.instructions].filter(Boolean).join("\n\n"),
    tools: parent.tools.filter(keeps),
    usesMcp: parent.usesMcp && (!kind.isReader || !!kind.tools),
    isReader,
  };
}

/** Its own model if the user's server has it, and otherwise nothing. Files name one loosely, as "haiku" or "GPT-5 (copilot)". */
export async function modelFor(
  { name, model = "" }: SubagentKind,
  { host }: Session,
  settings: AgentSettings,
  signal: AbortSignal,
): Promise<string | undefined> {
  const plain = (text: string): string =>
    text
      .toLowerCase()
      .replace(/\(.*?\)/g, "")
      .replace(/[^a-z\d]+/g, " ")
      .trim();
  const wanted = model.split(/[,\n]/).map(plain).filter(Boolean);
  const fits = (id: string, words: string): boolean => ` ${plain(id)} `.includes(` ${words} `);
  if (wanted.length === 0 || wanted[0] === "inherit") return undefined;
  const ids = [
    settings.model,
    ...(await listModels(settings.endpoint, undefined, signal)).map(({ id }) => id),
  ];
  for (const words of wanted) {
    // "gpt-5" is not "gpt-5-pro" while there is a "gpt-5", whatever vendor or date the id has.
    const id =
      ids.find((each) =>
        ` ${plain(each)}`.replace(/ (latest|\d{8}|\d{4} \d\d \d\d)$/, "").endsWith(` ${words}`),
      ) ?? ids.find((each) => fits(each, words));
    if (id) return id === settings.model ? undefined : id;
  }
  if (!signal.aborted)
    host.onWarning?.(
      `The agent ${quote(name)} names the model ${quote(model)}, which the server does not list. It runs on ${settings.model}.`,
    );
  return undefined;
}
