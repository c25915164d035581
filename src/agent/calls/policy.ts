import { decide, type Decision, hasEffect, type Policy } from "../../permissions/decide";
import { readRules, type Rule } from "../../permissions/remembered";
import type { Access, Consultation } from "../../transcript/access";
import { folderBeside } from "../../transcript/companions";
import type { ToolCall } from "../../transcript/events";
import { currentShell } from "../../workspace/processes/shell";
import { currentSettings } from "../current-settings";
import { mainOf, type Session } from "../session";
import type { AgentSettings } from "../settings";
import { protectedPaths } from "./protected";
import { foresee, whyUnconfined } from "./sandbox";

export function policyFor(
  session: Session,
  { approval, shell }: AgentSettings,
  rules: Rule[],
  call?: ToolCall,
): Policy {
  const { host, log, skills } = mainOf(session);
  return {
    mode: approval,
    shellName: () => currentShell(shell).name,
    rules: [...rules, ...session.chatRules],
    mcpServers: host.mcp?.all.map(({ definition }) => definition),
    calledPath: typeof call?.input.path === "string" ? call.input.path : undefined,
    workspace: host.workspace,
    readable: [...skills.readableFolders(), folderBeside(log.file, "outputs")],
    // Finding the homes follows links on the disk, and reading a file in the workspace has no need of them.
    get protected() {
      return [...protectedPaths(session), folderBeside(log.file, "snapshots")];
    },
  };
}

/** Whether commands run in the sandbox. If they should and cannot, the user is told why. */
export async function usesSandbox(session: Session, { approval }: AgentSettings): Promise<boolean> {
  if (approval !== "auto") return false;
  const problem = await whyUnconfined(session);
  if (problem)
    session.host.onWarning?.(
      `There is no sandbox here, so commands ask as in the mode edits. ${problem}`,
      async () => (await session.host.settings()).approval === "auto" && !!(await whyUnconfined(session)),
    );
  return !problem;
}

/** By the settings and the remembered approvals as they are at this moment. */
export async function decideNow(
  session: Session,
  access: Exclude<Access, Consultation>,
  signal: AbortSignal,
  call?: ToolCall,
): Promise<Decision> {
  const { host } = session;
  const whyNot = hasEffect(access) && whyOnlyReading(session);
  if (whyNot) return decideForReader(session, access, whyNot, signal, call);
  const rules =
    hasEffect(access) || access.effect === "fetch"
      ? await readRules(host.workspace.roots[0]).catch((error: Error) => error)
      : [];
  const settings = await currentSettings(session);
  const policy = policyFor(session, settings, rules instanceof Error ? [] : rules, call);
  if (access.effect === "run" && policy.mode === "auto" && !(await usesSandbox(session, settings)))
    policy.mode = "edits";
  policy.foresee = (line, cwd) => foresee(session, settings, line, cwd, signal);
  const decision = await decide(access, policy, signal);
  if (decision.verdict !== "ask" || !(rules instanceof Error)) return decision;
  host.onWarning?.(rules.message);
  return { ...decision, offer: undefined };
}

function whyOnlyReading(session: Session): string | undefined {
  const { isPlanning, running } = mainOf(session).state.facts.task;
  if (session.agent.isReader) return "This subagent can only read.";
  return isPlanning && running
    ? "In plan mode you can only read, until the user approves a plan."
    : undefined;
}

/** Nobody is asked to waive this, except for an MCP tool, of which only the user can know whether it just reads. */
async function decideForReader(
  session: Session,
  access: Exclude<Access, Consultation>,
  why: string,
  signal: AbortSignal,
  call?: ToolCall,
): Promise<Decision> {
  const settings = await currentSettings(session);
  const decision = await decide(
    access,
    policyFor(session, { ...settings, approval: "read-only" }, [], call),
    signal,
  );
  if (decision.verdict === "allow") return decision;
  if (decision.verdict === "deny") return { verdict: "deny", why };
  if (access.effect === "mcp")
    return {
      verdict: "ask",
      why: "The agent is only to read, and Tally cannot tell what this tool changes.",
    };
  return { verdict: "deny", why: `${why} ${decision.concerns?.[0]?.why ?? decision.why ?? ""}`.trim() };
}
