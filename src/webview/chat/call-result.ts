import { describeGap } from "../../block/receipt";
import { clip } from "../../text/clip";
import { t } from "../../text/l10n";
import { readable } from "../../text/quote";
import { restoreTags } from "../../text/tags";
import type { EventOf } from "../../transcript/events";
import type { Facts, Failure } from "../../transcript/facts";
import { traitsOf } from "../../transcript/tool-traits";
import { type CheckResult, checkResults, runsOf } from "./check-results";

type Result = EventOf<"tool_result">;

export interface CallResult {
  /** `doubtful`: it went well, but one of its checks proved nothing. */
  state: "ok" | "compared" | "doubtful" | "failed" | "not_run";
  checks?: CheckResult[];
  /** A few words on how it went. */
  outcome?: string;
  /** Why it was not run. */
  why?: string;
  /** The limits that it went past, and what the sandbox kept from it. */
  warnings?: string[];
  /** What the user answered to its question. Empty if they did not. */
  answer?: string;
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
const SENT_BACK = /^The user did not approve the plan(?:\.$|, saying: (.*))/s;
const APPROVED = "approved by the user";
const ANSWERED = "answered by the user";
/** These failures hold a program's output. */
const OUTPUT: Failure[] = ["command_failed", "timeout", "interrupted", "tool_failed"];
/** These begin in Tally's words, and go on with lines of a file or of output. */
const MIXED: Failure[] = ["no_match", "ambiguous", "verify_failed"];

/** A result's text, less the first line, which is Tally's. */
export function bodyOf(text: string): string {
  return text.replace(/^[^\n]*\n?/, "");
}

export function describeResult({ tool, failure, facts, text }: Result): CallResult {
  const checks = checkResults(runsOf(facts));
  const verified = facts.plan && isVerified(facts) ? t("verified") : undefined;
  const [header = ""] = text.split("\n", 1);
  const warnings = [...header.matchAll(PAST_LIMIT)].map(([, name = "", key, ordinal = "", limit = ""]) =>
    key
      ? t("Past the limit on {0} for {1}: call {2} of {3}.", readable(name), readable(key), ordinal, limit)
      : t("Past the limit on {0}: call {1} of {2}.", readable(name), ordinal, limit),
  );
  warnings.push(...(facts.blocked ?? []).map((what) => t("The sandbox blocked {0}.", readable(what))));
  const approved = facts.plan && header.includes(APPROVED) ? t("approved") : undefined;
  const isQuestion = traitsOf(tool).subject === "question" && !failure;
  return {
    ...(isQuestion && { answer: header.includes(ANSWERED) ? restoreTags(bodyOf(text)) : "" }),
    state: stateOf(failure, checks),
    checks: checks.length > 0 ? checks : undefined,
    outcome: facts.exit ? t("exit {0}", facts.exit) : failure ? FAILURES[failure] : (verified ?? approved),
    why: failure && EXPLAINED.includes(failure) ? explain(bodyOf(text)) : undefined,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}

/** A failure on the old files is a finding, and no fault. */
export function describeProof({ on, gap, checks: runs }: EventOf<"proof">): CallResult {
  const checks = checkResults(runs).map((check) =>
    on === "final" ? check : { ...check, tone: "success" as const, failing: [], unnamed: 0 },
  );
  return {
    state: gap ? "not_run" : on === "final" ? stateOf(undefined, checks) : "compared",
    checks,
    why: gap && describeGap(gap),
  };
}

function stateOf(failure: Failure | undefined, [worst]: CheckResult[]): CallResult["state"] {
  if (failure === "refused" || failure === "not_run") return worst?.tone === "error" ? "failed" : "not_run";
  if (failure || worst?.tone === "error") return "failed";
  return worst?.tone === "warning" ? "doubtful" : "ok";
}

/** Whether a verify command that held a test or an assertion stands behind what the call completed. */
function isVerified({ plan, verifies, checks = [] }: Facts): boolean {
  const items = [...(plan?.todos ?? []), ...(plan?.phases ?? [])];
  const isProof = ({ command }: { command: string }): boolean =>
    items.some(({ verify, verdict, untested }) => verify === command && verdict === "passed" && !untested);
  return verifies ? verifies.every(isProof) : checks.length > 0;
}

/** Leaves out the advice at the end, which is for the model. */
function explain(body: string): string {
  const message = restoreTags(body.replace(/(\nInput: \{.*)?(\nFix: .*)?$/, ""));
  const sentBack = SENT_BACK.exec(message);
  if (sentBack)
    return sentBack[1]
      ? t("You sent it back: {0}", clip(sentBack[1], MAX_WHY_LENGTH))
      : t("You sent it back.");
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
    // An edit shows the lines that it changed.
    if (/^\d+\t/.test(line)) return false;
    return isOwn && (!isMixed || index === 1 || line.startsWith('"'));
  }
  const lines = text.split("\n");
  return lines.map((line, index) => (isOwnLine(line, index) ? readable(line) : line)).join("\n");
}
