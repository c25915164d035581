import { imagesInView } from "../context/conversation";
import { callMcpTool } from "../mcp/call";
import { PlanError } from "../planning/plan";
import { closest } from "../text/closest";
import { quote } from "../text/quote";
import { restoreTags } from "../text/tags";
import { requireNoPlaceholder } from "../tools/placeholders";
import { TOOL_FIELDS, TOOLS } from "../tools/registry";
import { type Report, type Tool, type ToolContext, ToolError } from "../tools/tool";
import type { Image, ToolCall } from "../transcript/events";
import { TranscriptError } from "../transcript/read";
import { createKeys } from "../transcript/secrets";
import { errorCode, isMissing } from "../workspace/files";
import { currentShell } from "../workspace/shell";
import { createGate, type Gate } from "./gate";
import { hideMcpSecrets, mcpToolsOf } from "./mcp-tools";
import type { Outcome } from "./result";
import type { Session } from "./session";
import type { AgentSettings } from "./settings";
import { keepSnapshot } from "./snapshots";

export interface Turnstile {
  /** Settles when the call may ask for its first permission. */
  entry: Promise<unknown>;
  /** It has that permission, or needs none any more. */
  pass(): void;
}

/** A call's place in its round. */
export interface Slot {
  maxTokens: number;
  turnstile?: Turnstile;
  /** The reports of the calls that are under way. The call adds its own. */
  unlogged: Set<Report>;
  signal: AbortSignal;
}

/** Runs one call, whatever goes wrong with it. Only a failure to log is thrown. */
export async function runCall(
  session: Session,
  call: ToolCall,
  settings: AgentSettings,
  { maxTokens, turnstile, unlogged, signal }: Slot,
): Promise<Outcome> {
  const report: Report = { facts: {}, notes: [] };
  unlogged.add(report);
  const gate = inTurn(createGate(session, call, report, settings, signal), turnstile);
  const startedAt = performance.now();
  let result: string | ToolError;
  try {
    const own = { callId: call.id, report, signal, maxTokens, images: () => imagesOf(session, unlogged) };
    if (mcpToolsOf(session).some(({ name }) => name === call.name)) {
      hideMcpSecrets(session);
      result = await callMcpTool(
        session.host.mcp?.all ?? [],
        call,
        contextFor(session, settings, "run", gate, own),
      );
    } else {
      const tool = toolFor(session, call);
      const input = inputFor(tool, call);
      // These tools ask for nothing themselves, and a counter may still limit them.
      if (tool.effect === "none") await gate.permit({ effect: "count" });
      result = await tool.run(input, contextFor(session, settings, tool.effect, gate, own));
    }
  } catch (error) {
    if (error instanceof TranscriptError) throw error;
    result = asToolError(error, signal);
  } finally {
    turnstile?.pass();
  }
  if (gate.hadEffect()) session.observer.invalidate();
  return { result, report, durationMs: performance.now() - startedAt - gate.waitedMs() };
}

/** The user is asked one question at a time, in the order of the calls. */
function inTurn(gate: Gate, turnstile: Turnstile | undefined): Gate {
  if (!turnstile) return gate;
  let queuedMs = 0;
  return {
    ...gate,
    waitedMs: () => gate.waitedMs() + queuedMs,
    async permit(...request) {
      const queuedAt = performance.now();
      await turnstile.entry;
      queuedMs += performance.now() - queuedAt;
      return gate.permit(...request).finally(() => turnstile.pass());
    },
  };
}

function contextFor(
  session: Session,
  settings: AgentSettings,
  effect: Tool["effect"],
  gate: Gate,
  own: Pick<ToolContext, "callId" | "report" | "signal" | "maxTokens" | "images">,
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
    seesImages: state.conversation.epoch()?.images ?? false,
    verifyTimeoutMs: settings.verifyTimeoutS * 1000,
    mayRead: (path) => gate.mayRead(path),
    keepSnapshot: (path, before, after) => keepSnapshot(session, own.callId, path, before, after),
    declaredChecks: state.status.counters.rules().checks,
    isCheck: (key) => state.status.checks.records.has(key),
    seen: (path) => state.status.outside.seen.get(path),
    plan: () => state.status.plan.plan(),
    async permit(access) {
      if (access.effect === "run") requireNoPlaceholder(access.command);
      if (access.effect === "mcp") requireNoPlaceholder(access.input);
      return gate.permit(access, effect === "none" && access.effect === "run" ? access.command : undefined);
    },
  };
}

function imagesOf({ state }: Session, unlogged: Set<Report>): Image[] {
  return [...imagesInView(state.conversation), ...[...unlogged].flatMap(({ image }) => image ?? [])];
}

function toolFor(session: Session, { name }: ToolCall): Tool {
  const tool = TOOLS.find((each) => each.name === name);
  if (tool) return tool;
  const names = [...TOOLS, ...mcpToolsOf(session)].map((each) => each.name);
  const near = closest(name, names);
  throw new ToolError(
    "unknown_tool",
    `There is no tool ${quote(name)}.`,
    near ? `Did you mean ${near}?` : `Use one of: ${names.join(", ")}.`,
  );
}

function inputFor(tool: Tool, call: ToolCall): unknown {
  // Many models write null for a field that they mean to leave out.
  const tidy = (_: string, value: unknown): unknown =>
    typeof value === "string" ? restoreTags(value) : (value ?? undefined);
  const fields = TOOL_FIELDS[tool.name] ?? [];
  const parsed = tool.input.safeParse(JSON.parse(JSON.stringify(call.input, tidy)), { jitless: true });
  // Ignoring a field such as `workdir` would run the call somewhere that the model did not mean.
  const strays = Object.keys(call.input).filter((field) => !fields.includes(field));
  if (parsed.success && strays.length === 0) return parsed.data;
  const problems = [
    ...strays.map((field) => `${quote(field)}: no such field`),
    ...(parsed.error?.issues ?? []).map(({ path, message }) => `${path.join(".")}: ${message}`),
  ];
  throw new ToolError(
    "invalid_input",
    problems.slice(0, 5).join("\n"),
    `${tool.name} takes ${fields.join(", ")}.`,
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
