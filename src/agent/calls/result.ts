import { backwards, clip } from "../../text/clip";
import { shortHash, steady } from "../../text/hash";
import { defuseTags, restoreTags } from "../../text/tags";
import { formatDuration } from "../../text/time";
import { estimateTokens, fitTokens } from "../../text/tokens";
import type { Report, ToolError } from "../../tools/tool";
import type { EventOf, ToolCall } from "../../transcript/events";
import type { Facts, Failure } from "../../transcript/facts";
import { createKeys } from "../../transcript/secrets";
import { traitsOf } from "../../transcript/tool-traits";
import type { Session } from "../session";

export interface Outcome {
  /** The tool's text, or what went wrong. */
  result: string | ToolError;
  report?: Report;
  /** Missing for a call that was never attempted. */
  durationMs?: number;
  /** Tools keep within their share by themselves. This cuts what is still too long, such as an error. */
  maxTokens?: number;
}

const MAX_INPUT_SHOWN = 300;
const LASTING: Partial<Record<Failure, Facts["lasting"]>> = {
  not_found: "permanent",
  permission: "permanent",
};
/** The model has the input in front of it, and nothing was wrong with it. */
const NOT_THE_INPUT: Failure[] = ["refused", "not_run", "interrupted", "verify_failed"];

/** Logs a call's result under one line that only the harness writes. Output can add nothing to that line. */
export function logResult(
  { log, state }: Session,
  call: ToolCall,
  { result, report = { facts: {}, notes: [] }, durationMs, maxTokens = Infinity }: Outcome,
): EventOf<"tool_result"> {
  const off = state.lastRequest?.off ?? [];
  const { recalls, file } = traitsOf(call.name);
  const failure = typeof result === "string" ? undefined : result.kind;
  // What `recall` brings back was hidden when it was logged, or is what the user typed.
  const whole = (recalls ? log : createKeys(log))
    .redact(
      defuseTags(
        typeof result === "string" ? result : describeFailure(call, result, !off.includes("errors")),
      ),
    )
    .toWellFormed();
  const body = cutTo(whole, maxTokens);
  const { seen } = report.facts;
  const { exit, empty, lasting = failure && LASTING[failure] } = report.facts;
  const signature = shortHash(JSON.stringify([call.name, call.input], sortKeys));
  const ordinal = (state.facts.calls.bySignature.get(signature) ?? 0) + 1;
  const header = [
    failure ? `error: ${failure}` : "ok",
    exit !== undefined && `exit ${exit}`,
    durationMs !== undefined && !off.includes("time") && formatDuration(durationMs),
    ordinal > 1 && !off.includes("calls") && `call ${ordinal} with these arguments`,
    empty && "empty",
    lasting && !off.includes("pace") && `${lasting} failure`,
    ...report.notes,
  ];
  return log.append({
    type: "tool_result",
    callId: call.id,
    tool: call.name,
    text: `[${header.filter(Boolean).join("; ")}]\n${body}`,
    failure,
    durationMs: Math.round(durationMs ?? 0),
    facts: {
      ...report.facts,
      lasting,
      seen: seen && body !== whole && file === "reads" ? { ...seen, partial: true } : seen,
      signature,
      fingerprint: shortHash(`${failure} ${exit} ${steady(body)}`),
    },
    diff: report.diff,
    image: report.image,
  });
}

const CUT_MARK =
  "\n[The middle is left out: the results of one reply share a quarter of the context window.]\n";

function cutTo(text: string, maxTokens: number): string {
  if (maxTokens === Infinity || estimateTokens(text) <= maxTokens) return text;
  const half = Math.max(maxTokens - estimateTokens(CUT_MARK), 0) / 2;
  const end = backwards(fitTokens(backwards(text.slice(-Math.ceil(half * 5) - 1)), half));
  // A cut must not leave half of a mark that defused a tag.
  return defuseTags(restoreTags(fitTokens(text, half) + CUT_MARK + end)).toWellFormed();
}

function describeFailure({ input }: ToolCall, { kind, message, fix }: ToolError, detailed: boolean): string {
  if (!detailed) return message;
  const json = JSON.stringify(input, sortKeys);
  const shown = clip(json, MAX_INPUT_SHOWN);
  return [message, !NOT_THE_INPUT.includes(kind) && `Input: ${shown}`, fix && `Fix: ${fix}`]
    .filter(Boolean)
    .join("\n");
}

function sortKeys(_: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
