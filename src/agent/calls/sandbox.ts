import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { readLine } from "../../checks/line";
import { readRules } from "../../permissions/remembered";
import type { Confinement } from "../../sandbox/confinement";
import type { Sandbox } from "../../sandbox/sandbox";
import type { ToolContext } from "../../tools/tool";
import type { Concern } from "../../transcript/access";
import { folderBeside } from "../../transcript/companions";
import type { ChatEvent, EventOf } from "../../transcript/events";
import { unwrapped } from "../../transcript/messages";
import { tallyHome } from "../../workspace/home";
import { currentShell } from "../../workspace/processes/shell";
import { isWithin, throughLinks } from "../../workspace/workspace";
import type { Hooks } from "../hooks";
import { mainOf, type Session } from "../session";
import type { AgentSettings } from "../settings";
import { protectedPaths } from "./protected";

// A chat's use of the sandbox. Its code is loaded only in the mode that needs it.

/** File times come from a clock that may be this far behind. */
const CLOCK_LAG_MS = 20;
const RECENT_EVENTS = 200;

/** Why this workspace cannot have a sandbox, and how to get one. Nothing if it can. */
export async function whyUnconfined({ host: { workspace } }: Session): Promise<string | undefined> {
  if (workspace.roots.some((root) => isWithin(root, throughLinks(tallyHome()))))
    return "The workspace holds your home folder. Open a project's own folder.";
  return (await import("../../sandbox/probe")).whyNoSandbox();
}

/** Whether a call of this kind was running at that time, as the transcript has it. */
function wasRunning(session: Session, ms: number, fits: (start: EventOf<"tool_start">) => boolean): boolean {
  const { events } = mainOf(session).log;
  const ended = new Set<string>();
  for (let seq = events.findLastIndex(({ at }) => at <= ms + CLOCK_LAG_MS); seq >= 0; seq--) {
    const event = unwrapped(events[seq] as ChatEvent);
    if (event.type === "task_end" && event.at < ms) return false;
    if (event.type === "tool_result" && event.at < ms) ended.add(event.callId);
    if (event.type === "tool_start" && !ended.has(event.callId) && fits(event)) return true;
    if (event.type === "reply" && event.at < ms) return false;
  }
  return false;
}

/** By when the path last changed and not by its birth, as a command can give any older file a protected name. */
function isUsers(session: Session, path: string): boolean {
  const { host, log } = session;
  const changedAt = lstatSync(path, { throwIfNoEntry: false })?.ctimeMs;
  if (changedAt === undefined) return false;
  const wroteIt = (id: string): boolean =>
    log.events.some(
      (event) => event.type === "snapshot" && event.callId === id && isWithin(path, event.file),
    );
  const wasApproved = ({ effect, sandboxed, onlyReads, callId }: EventOf<"tool_start">): boolean =>
    effect === "write" ? wroteIt(callId) : effect === "run" && !sandboxed && !onlyReads;
  const savedAt = host.workspace.editor?.savedAt(path) ?? 0;
  return savedAt >= changedAt - CLOCK_LAG_MS || wasRunning(session, changedAt, wasApproved);
}

function sandboxOf(session: Session): Promise<Sandbox> {
  const { host, processes } = session;
  return (processes.sandbox ??= import("../../sandbox/sandbox").then(({ createSandbox }) =>
    createSandbox({
      keys: processes.keys,
      warn: (message) => host.onWarning?.(message),
      wasMadeInside(file) {
        const { birthtimeMs = 0, mtimeMs = 0 } = lstatSync(file, { throwIfNoEntry: false }) ?? {};
        const isInside = (ms: number): boolean => wasRunning(session, ms, ({ sandboxed }) => !!sandboxed);
        return !host.workspace.editor?.savedAt(file) && isInside(birthtimeMs) && isInside(mtimeMs);
      },
      isUsers: (path) => isUsers(session, path),
    }),
  ));
}

export async function confine(
  session: Session,
  request: Parameters<ToolContext["confine"]>[0],
  signal: AbortSignal,
): Promise<Confinement> {
  const main = mainOf(session);
  const { host, log, skills, processes } = main;
  const [homes, outputs] = [skills.homes(), folderBeside(log.file, "outputs")];
  return (await sandboxOf(main)).confine({
    ...request,
    signal,
    env: processes.environment(),
    allowed: await readRules(host.workspace.roots[0]).catch(() => []),
    readable: [...skills.readableFolders(), outputs],
    protected: [...protectedPaths(session), outputs].filter(
      (path) => homes.includes(path) || lstatSync(path, { throwIfNoEntry: false }),
    ),
  });
}

export async function foresee(
  session: Session,
  settings: AgentSettings,
  line: string,
  cwd: string,
  signal: AbortSignal,
): Promise<{ concerns: Concern[]; misfit?: string }> {
  const { irreversibleIn } = await import("../../sandbox/irreversible");
  const { whyMisfit } = await import("../../sandbox/misfits");
  const around = {
    workspace: session.host.workspace,
    shell: currentShell(settings.shell),
    declaredChecks: [],
    isCheck: () => false,
  };
  const wasAgentsTime = (ms: number): boolean =>
    wasRunning(session, ms, ({ effect }) => effect === "run" || effect === "write");
  const read = readLine(line, cwd, around);
  return {
    concerns: await irreversibleIn(read, { wasAgentsTime, signal }),
    misfit: await whyMisfit(read, around.workspace.roots, signal),
  };
}

/** For the question whether a command may run outside. `foreseen` is Tally's own reason, if it has one. */
export function whyLeave({ log }: Session, foreseen: string | undefined): string {
  const results = log.events.slice(-RECENT_EVENTS).filter((event) => event.type === "tool_result");
  const blocked = results.findLast(({ facts }) => facts.blocked)?.facts.blocked?.join(", and ");
  const reason =
    foreseen ?? (blocked ? `The sandbox had blocked ${blocked}.` : "The sandbox has blocked nothing lately.");
  return `${reason} Outside the sandbox it can do whatever you can.`;
}

/** No turn reads instructions or rules that a job has created, or a command that ran when Tally was killed. */
export const guardProtectedFiles: Hooks = {
  async beforeTurn({ session: { host, processes }, isFirst }) {
    (await processes.sandbox)?.sweep();
    if (!isFirst || !existsSync(join(tallyHome(), "sandboxed"))) return undefined;
    const [{ sweepAfterCrashes }, { describeTaken }] = await Promise.all([
      import("../../sandbox/warden"),
      import("../../sandbox/guard"),
    ]);
    try {
      for (const taken of sweepAfterCrashes()) host.onWarning?.(describeTaken(taken));
    } catch (error) {
      host.onWarning?.(
        `Tally was killed while a sandboxed command ran, and cannot tell what that created (${(error as Error).message}).`,
      );
    }
    return undefined;
  },
};
