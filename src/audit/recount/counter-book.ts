import type { LineValues } from "../../block/lines";
import { countedAs, type CountedCall, countedPart, hitsOf } from "../../rules/hits";
import type { CounterRule } from "../../transcript/readings";
import { standsFor } from "./compare";
import { type Book, type Expected, soFar } from "./expected";
import type { Ledger } from "./ledger";

interface Start extends CountedCall {
  seq: number;
  callId: string;
  /** It is a verify command or a part of a line, and has no result of its own to label. */
  isInner: boolean;
}

interface Sheet {
  /** How many starts have been read, and what the counts were after each hit of the last one. */
  read: number;
  latest: number[];
  counts: Map<string, number>;
  full: number;
  doubtful: number;
  waiting: { callId: string; key: string }[];
  sources: number[];
}

export interface CounterBook extends Book {
  /** For a call of the last reply: which use of a counter each of its hits was. */
  usesBy(callId: string): { ordinal: number; limit?: number }[];
}

/** It shares the patterns' matcher with the gate, and does all adding up by itself. */
export function createCounterBook(ledger: Ledger): CounterBook {
  const starts: Start[] = [];
  const labels = new Map<string, { label: string; seq: number }>();
  let sheets = new Map<string, Sheet>();
  let uses: { callId: string; ordinal: number; limit?: number }[] = [];
  const rules = (): CounterRule[] => ledger.observed.rules?.rules.counters ?? [];

  function count(sheet: Sheet, { limit = Infinity }: CounterRule, key: string): number {
    const total = (sheet.counts.get(key) ?? 0) + 1;
    sheet.counts.set(key, total);
    if (total === Math.max(limit, 1)) sheet.full++;
    return total;
  }

  function sheetOf(rule: CounterRule): Sheet {
    const from = rule.scope === "task" ? ledger.task.seq : 0;
    const id = JSON.stringify([rule, from]);
    const sheet = sheets.get(id) ?? {
      read: from && starts.findLastIndex(({ seq }) => seq < from) + 1,
      ...{ latest: [], counts: new Map<string, number>(), full: 0, doubtful: 0, waiting: [], sources: [] },
    };
    sheets.set(id, sheet);
    for (const start of starts.slice(sheet.read)) {
      const isLabelled = rule.question !== undefined;
      const hits =
        isLabelled && start.isInner ? [] : hitsOf(rule, isLabelled ? { ...start, held: [] } : start);
      if (hits.length > 0) sheet.sources.push(start.seq);
      if (isLabelled)
        sheet.waiting.push(...hits.slice(0, 1).map(({ key = "" }) => ({ callId: start.callId, key })));
      else {
        sheet.latest = hits.flatMap(({ key }) => (key === undefined ? [] : count(sheet, rule, key)));
        sheet.doubtful += Number(!hits.every(({ exact }) => exact));
      }
    }
    sheet.read = starts.length;
    sheet.waiting = sheet.waiting.filter(({ callId, key }) => {
      const given = labels.get([rule.name, rule.question, callId].join("\n"));
      if (given) {
        count(sheet, rule, key === "" ? given.label : `${key}: ${given.label}`);
        sheet.sources.push(given.seq);
      }
      return !given;
    });
    return sheet;
  }

  function expectCounter(rule: CounterRule, claim: Partial<LineValues["counter"]> = {}): Expected<"counter"> {
    const { name, by, limit, question } = rule;
    const { counts, full, doubtful, waiting, sources } = sheetOf(rule);
    const isKeyed = by !== undefined || question !== undefined;
    const listed = new Set<string>();
    for (const { key = "", count: stated } of isKeyed ? (claim.counts ?? []) : []) {
      // Long keys are logged with their middle left out, and several may then look alike.
      const keys = counts.has(key)
        ? [key]
        : [...counts.keys()].filter((each) => standsFor(key, each) && !listed.has(each));
      const found = keys.find((each) => counts.get(each) === stated) ?? keys[0];
      if (found !== undefined) listed.add(found);
    }
    const rows = [...listed].map((key) => ({ key, count: counts.get(key) ?? 0, limit }));
    const unlisted = {
      count: counts.size - rows.length,
      atLimit: full - rows.filter((row) => row.count >= (limit ?? Infinity)).length,
    };
    const value: LineValues["counter"] = {
      ...{ name, by, scope: rule.scope === "task" ? "task" : undefined },
      counts: isKeyed ? rows : [{ count: counts.get("") ?? 0, limit }],
      limitEach: isKeyed && counts.size === 0 ? limit : undefined,
      unlisted: isKeyed && unlisted.count > 0 ? unlisted : undefined,
      ...{ inexact: doubtful || undefined, unlabelled: waiting.length || undefined },
      source: question === undefined ? undefined : "model-labelled",
    };
    return [(limit !== undefined || sources.length > 0) && value, soFar(sources)];
  }

  return {
    usesBy: (callId) => uses.filter((use) => use.callId === callId),

    fold({ event, started }) {
      if (event.type === "user") sheets = new Map([...sheets].filter(([id]) => id.endsWith(",0]")));
      if (event.type === "reply") uses = [];
      if (event.type === "label") {
        const { counter, question, callId, label = "(no label)", seq } = event;
        labels.set([counter, question, callId].join("\n"), { label, seq });
      }
      if (event.type !== "tool_start" && event.type !== "part_start") return;
      const { seq, callId } = event;
      const line = event.type === "part_start" && starts.findLast((start) => start.callId === callId);
      if (event.type === "tool_start" && started) {
        const { verify, held } = event;
        starts.push({ ...countedAs(started, verify), held, seq, callId, isInner: verify !== undefined });
      } else if (line && event.type === "part_start")
        starts.push({ ...countedPart(line, event.command), seq, callId, isInner: true });
      else return;
      for (const rule of rules())
        uses.push(...sheetOf(rule).latest.map((ordinal) => ({ callId, ordinal, limit: rule.limit })));
    },

    lines: {
      counter: (claims) =>
        rules().map((rule) =>
          expectCounter(
            rule,
            claims.find(({ name }) => name === rule.name),
          ),
        ),
    },
  };
}
