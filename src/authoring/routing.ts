import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../agent/input-error";
import { MAIN_AGENT } from "../agent/profile";
import type { AgentSettings } from "../agent/settings";
import { settingsAsReported } from "../agent/turn/reported-model";
import { BREAKPOINT, ModelError, type ModelReply, type RequestBody } from "../models/model";
import { costOf, promptTokens } from "../models/price";
import { profileOf, requestParams } from "../models/profile";
import { askAside } from "../models/provider";
import { catalogBudget, catalogNews } from "../skills/catalog";
import type { RoutingCase } from "../skills/routing-file";
import { skillNamed } from "../skills/search";
import { type Skill, whyNotOffered } from "../skills/skill";
import { plural, sum } from "../text/counts";
import { quote } from "../text/quote";
import { asNotice, defuseTags } from "../text/tags";
import type { Usage } from "../transcript/events";
import { traitsOf } from "../transcript/tool-traits";

export const DEFAULT_REPEATS = 3;
/** Only the choice is wanted, not a long answer. */
const MAX_OUTPUT_TOKENS = 4096;
const MAX_ATTEMPTS = 4;
const MAX_WAIT_MS = 60_000;

export interface RoutingRun {
  skill: Skill;
  cases: readonly RoutingCase[];
  /** All that were discovered. */
  skills: readonly Skill[];
  settings: AgentSettings;
  repeats?: number;
  signal: AbortSignal;
  onStart?(testCase: RoutingCase): void;
  onResult?(result: CaseResult): void;
}

/** What the model did in place of loading the skill. With neither a skill nor a tool, it just answered. */
interface Choice {
  skill?: string;
  tool?: string;
  count: number;
}

export interface CaseResult {
  case: RoutingCase;
  runs: number;
  triggered: number;
  /** Most runs did as the case expects. */
  passed: boolean;
  /** The most frequent first. */
  instead: Choice[];
  usage: Usage;
  /** An estimate. Missing when the server's prices are not known. */
  dollars?: number;
}

/** Sends each request as the start of a new chat, and looks at the first reply. Nothing is run or logged. */
export async function runRouting(run: RoutingRun): Promise<CaseResult[]> {
  const { skill, repeats = DEFAULT_REPEATS, signal } = run;
  const rivals = rivalsOf(skill, run.skills);
  const settings = await settingsAsReported(run.settings, signal);
  const results: CaseResult[] = [];
  for (const testCase of run.cases) {
    run.onStart?.(testCase);
    const body = requestFor(testCase.request, rivals, settings);
    const replies: ModelReply[] = [];
    while (replies.length < repeats) replies.push(await ask(body, settings, signal));
    const result = judge(testCase, replies, skill, rivals);
    result.dollars = costOf(
      { endpoint: settings.endpoint.url, model: settings.model, price: settings.reportedPrice },
      result.usage,
      settings.prices,
    );
    results.push(result);
    run.onResult?.(result);
  }
  return results;
}

/** The skills on offer to somebody who has none of this user's own, so that a result holds for the whole team. */
function rivalsOf(tested: Skill, skills: readonly Skill[]): Skill[] {
  const byName = new Map<string, Skill>();
  for (const skill of skills) {
    const isShared = skill.source !== "personal" || skill.file === tested.file;
    if (isShared && ["offered", "shadowed"].includes(skill.state.kind) && !byName.has(skill.name))
      byName.set(skill.name, { ...skill, state: { kind: "offered" } });
  }
  const why =
    byName.get(tested.name)?.file === tested.file
      ? tested.whyNotForModel && `${tested.whyNotForModel} So the model never picks it.`
      : (whyNotOffered(tested) ?? "It is no longer there.");
  if (why) throw new InputError(`The skill ${quote(tested.name)} cannot be tested. ${why}`);
  return [...byName.values()];
}

function requestFor(request: string, skills: Skill[], settings: AgentSettings): RequestBody {
  const profile = profileOf(settings.model, settings.profile);
  const catalog = catalogNews({}, skills, catalogBudget(profile.contextWindow))?.text ?? "";

  const maxOutputTokens = Math.min(profile.maxOutputTokens, MAX_OUTPUT_TOKENS);
  return {
    model: settings.model,
    system: [{ type: "text", text: MAIN_AGENT.prompt, ...BREAKPOINT }],
    tools: MAIN_AGENT.tools.map(({ spec }) => spec),
    messages: [
      { role: "user", content: [{ type: "text", text: defuseTags(request).toWellFormed() }] },
      { role: "user", content: [{ type: "text", text: asNotice(catalog), ...BREAKPOINT }] },
    ],
    ...requestParams({ ...profile, maxOutputTokens }, settings.effort),
  };
}

async function ask(body: RequestBody, { endpoint }: AgentSettings, signal: AbortSignal): Promise<ModelReply> {
  for (let attempt = 1; ; attempt++) {
    signal.throwIfAborted();
    try {
      return await askAside(endpoint, body, signal);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof ModelError) || error.kind !== "passing" || attempt === MAX_ATTEMPTS) throw error;
      const waitMs = error.retryAfterMs ?? 500 * 2 ** (attempt - 1);
      if (waitMs > MAX_WAIT_MS) throw error;
      await sleep(waitMs, undefined, { signal }).catch(() => undefined);
    }
  }
}

function judge(testCase: RoutingCase, replies: ModelReply[], tested: Skill, skills: Skill[]): CaseResult {
  const instead: Choice[] = [];
  let triggered = 0;
  for (const { content } of replies) {
    // Counting such a reply as "not triggered" would pass every should_not case on a broken server.
    if (!content.some(({ type }) => type === "text" || type === "tool_use")) {
      throw new ModelError(
        "fatal",
        "The model neither answered nor called a tool. Lower the effort, or try another.",
      );
    }
    const calls = content.filter((block) => block.type === "tool_use");
    const loaded = calls.flatMap(({ name, input }) =>
      traitsOf(name).loadsSkill && typeof input.name === "string"
        ? (skillNamed(skills, input.name)?.name ?? [])
        : [],
    );
    if (loaded.includes(tested.name)) {
      triggered++;
      continue;
    }
    const [skill, tool] = loaded.length > 0 ? [loaded[0]] : [undefined, calls[0]?.name];
    const same = instead.find((each) => each.skill === skill && each.tool === tool);
    if (same) same.count++;
    else instead.push({ skill, tool, count: 1 });
  }
  const runs = replies.length;
  return {
    case: testCase,
    runs,
    triggered,
    passed: (testCase.expect === "should" ? triggered : runs - triggered) > runs / 2,
    instead: instead.sort((a, b) => b.count - a.count),
    usage: totalUsage(replies),
  };
}

export function totalUsage(parts: readonly { usage?: Usage }[]): Usage {
  const total = (key: Exclude<keyof Usage, "estimated">): number =>
    sum(parts, ({ usage }) => usage?.[key] ?? 0);
  return {
    input: total("input"),
    output: total("output"),
    cacheRead: total("cacheRead"),
    cacheWrite: total("cacheWrite"),
  };
}

/** `triggered 1/3; instead: skill "tax" 2`. */
export function describeResult({ triggered, runs, instead }: CaseResult): string {
  const choices = instead.map(
    ({ skill, tool, count }) =>
      `${skill ? `skill ${quote(skill)}` : tool ? `tool ${quote(tool)}` : "a plain answer"} ${count}`,
  );
  return `triggered ${triggered}/${runs}${choices.length > 0 ? `; instead: ${choices.join(", ")}` : ""}`;
}

/** `12 requests, 30120 tokens in, 410 out, about $0.0312`. */
export function describeCost(results: readonly CaseResult[]): string {
  const usage = totalUsage(results);
  const requests = sum(results, ({ runs }) => runs);
  const dollars = totalDollars(results);
  const price = dollars === undefined ? "price unknown" : `about $${dollars.toFixed(4)}`;
  return `${plural(requests, "request")}, ${promptTokens(usage)} tokens in, ${usage.output} out, ${price}`;
}

export function totalDollars(results: readonly CaseResult[]): number | undefined {
  return results.some(({ dollars }) => dollars === undefined)
    ? undefined
    : sum(results, ({ dollars = 0 }) => dollars);
}
