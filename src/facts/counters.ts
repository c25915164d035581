import { NO_RULES } from "../rules/file";
import { countedAs, type CountedCall, countedPart, hitsOf } from "../rules/hits";
import type { ChatEvent, EventOf, ToolCall } from "../transcript/events";
import { unwrapped } from "../transcript/messages";
import type { CounterRule, Rules } from "../transcript/readings";
import type { TaskState } from "./task";

interface PastCall extends CountedCall {
  callId: string;
  /** The result's text, once there is one. A verify command has none of its own. */
  result?: string;
  task: number;
}

export interface Unlabelled {
  rule: CounterRule;
  call: PastCall;
}

export interface Tally {
  rule: CounterRule;
  counts: Map<string, number>;
  atLimit: Set<string>;
  /** The last few keys counted, the newest first. */
  recent: string[];
  inexact: number;
  /** By call id. */
  unlabelled: Map<string, { call: PastCall; key: string }>;
}

export interface Counters {
  fold(event: ChatEvent): void;
  tallies(): readonly Tally[];
  rules(): Rules;
  count(rule: CounterRule, key: string): number;
  /** Whether making this call would go past a limit. */
  isAtLimit(call: ToolCall): boolean;
  /** The oldest result that still needs a label. */
  nextUnlabelled(): Unlabelled | undefined;
}

const RECENT_KEYS = 12;
const NO_LABEL = "(no label)";

export function foldCounters(task: TaskState): Counters {
  let rules = NO_RULES;
  let tallies: Tally[] = [];
  // Kept so that a counter added later can be filled in.
  const past: PastCall[] = [];
  const awaitingResult = new Map<string, PastCall>();
  const labels = new Map<string, string>();
  const labelId = (counter: string, question: string, callId: string): string =>
    JSON.stringify([counter, question, callId]);

  function add(tally: Tally, key: string): void {
    const count = (tally.counts.get(key) ?? 0) + 1;
    tally.counts.set(key, count);
    if (count >= (tally.rule.limit ?? Infinity)) tally.atLimit.add(key);
    tally.recent = [key, ...tally.recent.filter((other) => other !== key)].slice(0, RECENT_KEYS);
  }

  function record(tally: Tally, call: PastCall): void {
    const { name, question } = tally.rule;
    const hits = hitsOf(tally.rule, question === undefined ? call : { ...call, held: [] });
    if (question === undefined) {
      for (const { key } of hits) if (key !== undefined) add(tally, key);
      if (hits.some(({ exact }) => !exact)) tally.inexact++;
    } else if (hits[0] && call.result !== undefined) {
      const key = hits[0].key ?? "";
      const label = labels.get(labelId(name, question, call.callId));
      if (label === undefined) tally.unlabelled.set(call.callId, { call, key });
      else add(tally, key ? `${key}: ${label}` : label);
    }
  }

  function emptyTally(rule: CounterRule): Tally {
    return { rule, counts: new Map(), atLimit: new Set(), recent: [], inexact: 0, unlabelled: new Map() };
  }

  function filledTally(rule: CounterRule): Tally {
    const kept = tallies.find((tally) => JSON.stringify(tally.rule) === JSON.stringify(rule));
    if (kept) return { ...kept, rule };
    const tally = emptyTally(rule);
    for (const call of past) if (rule.scope === "chat" || call.task === task.number) record(tally, call);
    return tally;
  }

  /** A call counts from the moment it is let through: a refused one never does, an interrupted one always. */
  function addStart(
    { callId, verify, held }: EventOf<"tool_start">,
    call = task.round.get(callId)?.call,
  ): void {
    if (!call) return;
    const entry = { ...countedAs(call, verify), held, callId, task: task.number };
    if (verify === undefined) awaitingResult.set(callId, entry);
    addCall(entry);
  }

  function addPart({ callId, command }: EventOf<"part_start">): void {
    const line = past.findLast((each) => each.callId === callId);
    if (line) addCall({ ...countedPart(line, command), callId, task: task.number });
  }

  function addCall(entry: PastCall): void {
    past.push(entry);
    for (const tally of tallies) if (tally.rule.question === undefined) record(tally, entry);
  }

  function addResult({ callId, text }: EventOf<"tool_result">): void {
    const call = awaitingResult.get(callId);
    if (!call) return;
    awaitingResult.delete(callId);
    call.result = text;
    for (const tally of tallies) if (tally.rule.question !== undefined) record(tally, call);
  }

  function addLabel({ counter, question, callId, label = NO_LABEL }: EventOf<"label">): void {
    labels.set(labelId(counter, question, callId), label);
    const tally = tallies.find(({ rule }) => rule.name === counter && rule.question === question);
    const waiting = tally?.unlabelled.get(callId);
    if (!tally || !waiting) return;
    tally.unlabelled.delete(callId);
    record(tally, waiting.call);
  }

  return {
    rules: () => rules,
    tallies: () => tallies,
    count: ({ name }, key) => tallies.find(({ rule }) => rule.name === name)?.counts.get(key) ?? 0,

    isAtLimit: (call) =>
      tallies.some(
        ({ rule, atLimit }) =>
          atLimit.size > 0 &&
          rule.question === undefined &&
          hitsOf(rule, countedAs(call, undefined)).some(({ key }) => key !== undefined && atLimit.has(key)),
      ),

    nextUnlabelled() {
      for (const { rule, unlabelled } of tallies)
        for (const { call } of unlabelled.values()) return { rule, call };
      return undefined;
    },

    fold(given) {
      const event = unwrapped(given);
      if (event.type === "user")
        tallies = tallies.map((tally) => (tally.rule.scope === "task" ? emptyTally(tally.rule) : tally));
      if (event.type === "tool_start") addStart(event, given.type === "relayed" ? given.call : undefined);
      if (event.type === "part_start") addPart(event);
      if (event.type === "tool_result") addResult(event);
      if (event.type === "label") addLabel(event);
      if (event.type === "observation" && event.reading.kind === "rules") {
        rules = event.reading.rules;
        tallies = rules.counters.map(filledTally);
      }
    },
  };
}
