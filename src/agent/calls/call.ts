import { imagesInView, wholeInView } from "../../context/conversation";
import { isMcpTool } from "../../mcp/names";
import { PlanError } from "../../planning/plan";
import { counterpartOf } from "../../skills/other-agents";
import { closest } from "../../text/closest";
import { quote } from "../../text/quote";
import { requireNoPlaceholder } from "../../tools/placeholders";
import { type Report, type Tool, type ToolContext, stoppedBeforeRunning, ToolError } from "../../tools/tool";
import { within } from "../../tools/within";
import type { Image, ToolCall } from "../../transcript/events";
import { TranscriptError } from "../../transcript/read";
import { createKeys } from "../../transcript/secrets";
import { traitsOf } from "../../transcript/tool-traits";
import { errorCode, isMissing } from "../../workspace/files";
import { currentShell } from "../../workspace/processes/shell";
import { currentWindow } from "../current-settings";
import type { Turn } from "../hooks";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";
import { createGate, type Gate } from "./gate";
import { offeredTools } from "./offer";
import type { Place } from "./queue";
import { type Recording, recordingFor } from "./recording";
import type { Outcome } from "./result";
import { confine } from "./sandbox";

/** What a call shares with those that run beside it. */
export interface Slot {
  maxTokens: number;
  /** Calls that run together pass the gate in the order in which the model made them. */
  place: Place;
  /** The reports of the calls that are under way. The call adds its own. */
  unlogged: Set<Report>;
}

/** Runs one call, whatever goes wrong with it. Only a failure to log is thrown. */
export async function runCall(
  turn: Turn,
  call: ToolCall,
  { maxTokens, place, unlogged }: Slot,
): Promise<Outcome> {
  const { session, settings, hooks, signal } = turn;
  const report: Report = { facts: {}, notes: [] };
  unlogged.add(report);
  const gate = createGate(turn, call, report, place);
  const recording = recordingFor(turn, call.id, gate);
  const startedAt = performance.now();
  let result: string | ToolError;
  let [writing, queuedMs]: [Place | undefined, number] = [undefined, 0];
  try {
    for (const each of hooks) each.beforeCall?.(turn, call);
    const tool = toolFor(turn, call);
    if (session.parent && needsOrder(session, tool)) {
      writing = session.queueToWrite();
      await within(writing.reached, Infinity, signal);
      if (signal.aborted) throw stoppedBeforeRunning();
      queuedMs = performance.now() - startedAt;
    }
    const own = { callId: call.id, report, signal, maxTokens, images: () => imagesOf(session, unlogged) };
    result = await tool.run(
      call.input,
      contextFor(session, settings, tool.effect, gate, { ...own, ...recording.forTool }),
    );
  } catch (error) {
    if (error instanceof TranscriptError) throw error;
    result = asToolError(error, signal);
  } finally {
    place.leave();
    writing?.leave();
  }
  return {
    result,
    report,
    durationMs: performance.now() - startedAt - queuedMs - gate.waitedMs() - recording.tookMs(),
  };
}

/** Subagents take turns at what may write, so that each change has one author, and at what is counted, so that a limit holds. */
function needsOrder({ agent, state }: Session, { spec: { name }, effect }: Tool): boolean {
  if (state.facts.counters.rules().counters.some(({ tool }) => tool === name)) return true;
  if (agent.isReader) return isMcpTool(name);
  // A call that changes the plan may run a verify command.
  return effect === "write" || effect === "run" || !!traitsOf(name).plans;
}

export function contextFor(
  session: Session,
  settings: AgentSettings,
  effect: Tool["effect"],
  gate: Gate,
  own: Pick<ToolContext, "callId" | "report" | "signal" | "maxTokens" | "images"> & Recording["forTool"],
): ToolContext {
  const { host, state, processes, skills } = session;
  return {
    ...own,
    workspace: host.workspace,
    keys: createKeys(session.log),
    processes,
    skills,
    shell: currentShell(settings.shell),
    records: state.conversation.records(),
    inView: () => wholeInView(state.conversation),
    seesImages: state.conversation.epoch()?.images ?? false,
    verifyTimeoutMs: settings.verifyTimeoutS * 1000,
    permitMore: (access) => gate.permitMore(access),
    delegate: session.delegate,
    consult: (matter) => gate.consult(matter),
    wish: (wish) => gate.wish(wish),
    confine: (request) => confine(session, request, own.signal),
    mayRead: (path) => gate.mayRead(path),
    declaredChecks: state.facts.counters.rules().checks,
    isCheck: (key) => state.facts.checks.records.has(key),
    failingTests: () => state.facts.checks.failingTests(),
    seen: (path) => state.facts.files.seen.get(path),
    plan: () => state.facts.plan.current(),
    mayUseJob: (id) =>
      !session.parent ||
      session.log.events.some(
        (event) => event.type === "tool_result" && event.facts.jobs?.some((job) => job.id === id),
      ),
    isPlanning: state.facts.task.isPlanning,
    async permit(access, holdable) {
      if (access.effect === "run") requireNoPlaceholder(access.command);
      if (access.effect === "mcp") requireNoPlaceholder(access.input);
      return gate.permit(
        access,
        effect === "none" && access.effect === "run" ? access.command : undefined,
        holdable,
      );
    },
  };
}

function imagesOf({ state }: Session, unlogged: Set<Report>): Image[] {
  return [...imagesInView(state.conversation), ...[...unlogged].flatMap(({ image }) => image ?? [])];
}

function toolFor({ session, settings }: Turn, { name }: ToolCall): Tool {
  const tools = offeredTools(session, currentWindow(session, settings).tokens);
  const tool = tools.find(({ spec }) => spec.name === name);
  if (tool) return tool;
  const names = tools.map(({ spec }) => spec.name);
  const near = names.find((each) => each === counterpartOf(name)) ?? closest(name, names);
  throw new ToolError(
    "unknown_tool",
    `There is no tool ${quote(name)}.`,
    near ? `Did you mean ${near}?` : `Use one of: ${names.join(", ")}.`,
  );
}

function asToolError(error: unknown, signal: AbortSignal): ToolError {
  if (error instanceof ToolError) return error;
  if (error instanceof PlanError)
    return new ToolError("invalid_input", `${error.message} Nothing was changed.`);
  if (signal.aborted && error === signal.reason) return new ToolError("interrupted", "The user stopped it.");
  const message = error instanceof Error ? error.message : String(error);
  if (["EACCES", "EPERM", "EROFS"].includes(errorCode(error) ?? "")) {
    return new ToolError("permission", message, "Trying again will not help. Tell the user.");
  }
  return new ToolError(isMissing(error) ? "not_found" : "io", message);
}
