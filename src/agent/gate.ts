import { decide } from "../permissions/decide";
import { countedAs, type CountedCall, hitsOf } from "../rules/hits";
import { quote, quoteWhole } from "../text/quote";
import { type Report, ToolError } from "../tools/tool";
import type { Access } from "../transcript/access";
import type { ToolCall } from "../transcript/events";
import type { CounterRule } from "../transcript/readings";
import { currentSettings, type Session } from "./session";
import type { AgentSettings } from "./settings";

/** Stands between one call and its effects: permissions first, then the workspace's counters. */
export interface Gate {
  /** `verify` is set when the access is for a verify command rather than the call itself. */
  permit(access: Access, verify?: string): Promise<number>;
  /** Whether reading the file needs no approval. */
  mayRead(path: string): boolean;
  /** Time spent waiting for the user, which is not the tool's. */
  waitedMs(): number;
  hadEffect(): boolean;
}

interface Use {
  rule: CounterRule;
  key?: string;
  exact: boolean;
  /** Which call of its key this would be. */
  ordinal: number;
}

export function createGate(
  session: Session,
  call: ToolCall,
  report: Report,
  settings: AgentSettings,
  signal: AbortSignal,
): Gate {
  const { host, log, state } = session;
  const callId = call.id;
  let waitedMs = 0;
  let hadEffect = false;

  function usesOf(counted: CountedCall): Use[] {
    const uses: Use[] = [];
    for (const rule of state.status.counters.rules().counters) {
      for (const { key, exact } of rule.question === undefined ? hitsOf(rule, counted) : []) {
        const earlier = uses.filter((use) => use.rule === rule && use.key === key).length;
        uses.push({
          rule,
          key,
          exact,
          ordinal: key === undefined ? 0 : state.status.counters.count(rule, key) + earlier + 1,
        });
      }
    }
    return uses;
  }

  async function ask(access: Access, why: string | undefined): Promise<void> {
    if (!host.approve) {
      throw new ToolError(
        "refused",
        `It needs the user's approval, and there is nobody to ask. ${why ?? ""}`.trim(),
        "Go on without it, or say what needs approval.",
      );
    }
    const question = log.append({ type: "ask", callId, access, why });
    const askedAt = performance.now();
    const { allowed, reason } = await host.approve(question, signal);
    waitedMs += performance.now() - askedAt;
    requireGoing();
    log.append({ type: "answer", callId, allowed });
    if (allowed) return;
    throw new ToolError(
      "refused",
      reason ? `The user declined, saying: ${reason}` : "The user declined.",
      "Do not try it again another way. Go on without it, or ask the user.",
    );
  }

  function requireGoing(): void {
    if (signal.aborted) throw new ToolError("not_run", "The user stopped the task before this ran.");
  }

  return {
    mayRead: (path) =>
      decide({ effect: "read", path }, settings.approval, host.workspace).verdict === "allow",
    waitedMs: () => waitedMs,
    hadEffect: () => hadEffect,

    async permit(access, verify) {
      const decision = decide(access, (await currentSettings(session)).approval, host.workspace);
      requireGoing();
      if (decision.verdict === "deny")
        throw new ToolError("refused", decision.why, "Describe what you would do instead.");
      const uses = usesOf(countedAs(call, verify));
      const blocked = uses.find((use) => isPastLimit(use) && use.rule.atLimit === "block");
      if (blocked) {
        throw new ToolError(
          "refused",
          `${describeExcess(blocked)} Nothing was run.`,
          "Do not try it another way. Go on without it, or tell the user.",
        );
      }
      const reasons = [
        ...new Set([decision.verdict === "ask" && decision.why, ...uses.map(reasonToAsk)].filter(Boolean)),
      ];
      if (decision.verdict === "ask" || reasons.length > 0) await ask(access, reasons.join(" ") || undefined);

      report.notes.push(...uses.filter(({ key }) => key !== undefined).map(describeUse));
      const limited = uses.filter(({ rule, key }) => rule.limit !== undefined && key !== undefined);
      if (limited.length > 0)
        report.facts.expectedRepeat = (report.facts.expectedRepeat ?? true) && !limited.some(isPastLimit);
      hadEffect ||= access.effect === "write" || access.effect === "run";
      return log.append({ type: "tool_start", callId, effect: access.effect, verify }).at;
    },
  };
}

function isPastLimit({ rule, ordinal }: Use): boolean {
  return ordinal > (rule.limit ?? Infinity);
}

function reasonToAsk(use: Use): string | undefined {
  const { rule, exact } = use;
  if (rule.limit === undefined || rule.atLimit === "warn") return undefined;
  if (isPastLimit(use)) return describeExcess(use);
  return exact
    ? undefined
    : `It may count towards the limit on ${quote(rule.name)}, but a loop, wrapper or expansion hides how often; a direct call is counted exactly.`;
}

function describeExcess({ rule, key, ordinal }: Use): string {
  return `This would be call ${ordinal}${rule.by ? ` for ${quote(key ?? "")}` : ""}, and the workspace limits ${quote(rule.name)} to ${rule.limit}.`;
}

function describeUse(use: Use): string {
  const { rule, key = "", ordinal } = use;
  const of = rule.limit === undefined ? "" : `/${rule.limit}`;
  return `counter ${quoteWhole(rule.name)}${rule.by ? ` for ${quote(key, 200)}` : ""} ${ordinal}${of}${isPastLimit(use) ? ", past its limit" : ""}`;
}
