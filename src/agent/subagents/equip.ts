import { isMcpTool, toolPrefix } from "../../mcp/names";
import { listModels } from "../../models/provider";
import { counterpartOf } from "../../skills/other-agents";
import { quote } from "../../text/quote";
import type { AgentProfile } from "../profile";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";
import type { SubagentKind } from "./kinds";

const ROLE =
  "You are a subagent: another agent gave you the task, and nobody can answer a question. Your last message is " +
  "its report, and all that it sees of your work, so put the findings there.";

/** These speak to the user, or change what the whole chat goes by. */
const MAIN_AGENTS_OWN = ["delegate", "ask_user", "plan", "advance", "remember"];
const WRITERS = ["write_file", "edit_file"];

/** The names in `.github/agents`, in lower case, with the tools that do their jobs. */
const GROUPS: [RegExp, string[]][] = [
  [/^(read|readfile|view)$/, ["read_file"]],
  [/^(search|codebase|usages|filesearch|textsearch|listdirectory)$/, ["search", "find_files", "read_file"]],
  [/^(edit|editfiles|createfile)$/, WRITERS],
  [/^(execute|shell|powershell|runcommands|runinterminal|runtests|runtasks)$/, ["run_command"]],
  [/^(web|fetch)$/, ["web_fetch"]],
  [/^todos?$/, ["write_todos"]],
];

/** Whether one of these names, as an agent's file has them, means this tool. */
function isNamed(tool: string, names: string[]): boolean {
  return names.some((name) => {
    if (name === "*" || name === tool) return true;
    const [group = "", member = ""] = name.replace(/^mcp__(.+?)(__|$)/, "$1/").split("/");
    if (isMcpTool(tool))
      return member.replace("*", "")
        ? tool === toolPrefix(group) + member
        : tool.startsWith(toolPrefix(group));
    const word = name.toLowerCase().split("/").at(-1) ?? "";
    const counterpart =
      counterpartOf(name) ?? counterpartOf(word.replace(/^(?!edit$)./, (first) => first.toUpperCase()));
    return counterpart
      ? counterpart === tool
      : GROUPS.some(([pattern, tools]) => pattern.test(word) && tools.includes(tool));
  });
}

export function allows({ tools, barredTools = [] }: SubagentKind, tool: string): boolean {
  return (!tools || isNamed(tool, tools)) && !isNamed(tool, barredTools);
}

/** It is made of its parent's parts, so it can only have less. */
export function profileFor(kind: SubagentKind, parent: AgentProfile): AgentProfile {
  const runs = allows(kind, "run_command") && !kind.onlyReads;
  function keeps(name: string): boolean {
    if (MAIN_AGENTS_OWN.includes(name) || (kind.onlyReads && WRITERS.includes(name))) return false;
    // A todo's verify command is a command too.
    if (name === "write_todos") return runs && allows(kind, name);
    return name === "job" ? runs : name === "recall" || allows(kind, name);
  }
  return {
    ...parent,
    prompt: [parent.prompt, ROLE, kind.instructions].filter(Boolean).join("\n\n"),
    tools: parent.tools.filter(({ spec }) => keeps(spec.name)),
    usesMcp: parent.usesMcp && (!kind.onlyReads || !!kind.tools),
    onlyReads: parent.onlyReads || kind.onlyReads,
    proves: false,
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
    const id = ids.find((each) => plain(each) === words) ?? ids.find((each) => fits(each, words));
    if (id) return id === settings.model ? undefined : id;
  }
  if (!signal.aborted)
    host.onWarning?.(
      `The agent ${quote(name)} names the model ${quote(model)}, which the server does not list. It runs on ${settings.model}.`,
    );
  return undefined;
}
