import { clip } from "../../text/clip";
import { t } from "../../text/l10n";
import { readable } from "../../text/quote";
import { restoreTags } from "../../text/tags";
import type { EventOf } from "../../transcript/events";
import type { Failure } from "../../transcript/facts";
import { traitsOf } from "../../transcript/tool-traits";

type Result = EventOf<"tool_result">;

export interface CallResult {
  state: "ok" | "failed" | "not_run";
  /** A few words on how it went. */
  outcome?: string;
  /** Why it was not run. */
  why?: string;
  /** The limits that it went past. */
  excesses?: string[];
}

/** How a call's card names each way of failing. */
const FAILURES: Record<Failure, string> = {
  unknown_tool: t("unknown tool"),
  invalid_input: t("invalid input"),
  not_found: t("not found"),
  no_match: t("no match"),
  ambiguous: t("ambiguous"),
  conflict: t("conflict"),
  unsupported: t("unsupported"),
  permission: t("permission"),
  io: t("io"),
  command_failed: t("command failed"),
  timeout: t("timeout"),
  verify_failed: t("verify failed"),
  refused: t("refused"),
  not_run: t("not run"),
  interrupted: t("interrupted"),
  tool_failed: t("tool failed"),
  unavailable: t("unavailable"),
};

const EXPLAINED: Failure[] = ["refused", "not_run", "permission"];
const MAX_WHY_LENGTH = 1000;
const PAST_LIMIT = /counter ("(?:[^"\\]|\\.)*")(?: for ("(?:[^"\\]|\\.)*"))? (\d+)\/(\d+), past its limit/g;
const DECLINED = /^The user declined(?:\.$|, saying: (.*))/s;
/** These failures hold a program's output. */
const OUTPUT: Failure[] = ["command_failed", "timeout", "interrupted", "tool_failed"];
/** These begin in Tally's words, and go on with lines of a file or of output. */
const MIXED: Failure[] = ["no_match", "ambiguous", "verify_failed"];

export function describeResult({ failure, facts, text }: Result): CallResult {
  const state = !failure ? "ok" : failure === "refused" || failure === "not_run" ? "not_run" : "failed";
  const verified = facts.plan && facts.checks?.length ? t("verified") : undefined;
  const [header = ""] = text.split("\n", 1);
  const excesses = [...header.matchAll(PAST_LIMIT)].map(([, name = "", key, ordinal = "", limit = ""]) =>
    key
      ? t("Past the limit on {0} for {1}: call {2} of {3}.", readable(name), readable(key), ordinal, limit)
      : t("Past the limit on {0}: call {1} of {2}.", readable(name), ordinal, limit),
  );
  return {
    state,
    outcome: facts.exit ? t("exit {0}", facts.exit) : failure ? FAILURES[failure] : verified,
    why: failure && EXPLAINED.includes(failure) ? explain(text.slice(header.length + 1)) : undefined,
    excesses: excesses.length > 0 ? excesses : undefined,
  };
}

/** Leaves out the advice at the end, which is for the model. */
function explain(body: string): string {
  const message = restoreTags(body.replace(/(\nInput: \{.*)?(\nFix: .*)?$/, ""));
  const declined = DECLINED.exec(message);
  if (!declined) return clip(readable(message), MAX_WHY_LENGTH);
  return declined[1] ? t("You declined: {0}", declined[1]) : t("You declined.");
}

/** Tally's own lines lose their escapes. A file's text and a program's output keep every backslash. */
export function readableResult({ tool, failure, text }: Result): string {
  const { file = "reads", plans } = traitsOf(tool);
  // Tools that plan or write answer in Tally's own words. The rest do so only when they fail.
  const isOwn = failure ? !OUTPUT.includes(failure) : plans || file !== "reads";
  const isMixed = failure && MIXED.includes(failure);
  function isOwnLine(line: string, index: number): boolean {
    if (index === 0 || (failure && /^(Input: \{|Fix: )/.test(line))) return true;
    if (traitsOf(tool).recalls && line.startsWith('> {"')) return true;
    return isOwn && (!isMixed || index === 1 || line.startsWith('"'));
  }
  const lines = text.split("\n");
  return lines.map((line, index) => (isOwnLine(line, index) ? readable(line) : line)).join("\n");
}
