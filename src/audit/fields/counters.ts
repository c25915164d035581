import { countedAs, type CountedCall, hitsOf } from "../../rules/hits";
import { plural } from "../../text/plural";
import type { CounterRule } from "../../transcript/readings";
import { type Block, isShortFor, QUOTED, unquote } from "../block";
import { type Expected, type Field, joined, soFar, these } from "../field";
import type { Ledger } from "../ledger";

interface Launch extends CountedCall {
  seq: number;
  callId: string;
  isVerify: boolean;
}

interface Sheet {
  /** How many launches have been read. */
  read: number;
  counts: Map<string, number>;
  full: number;
  doubtful: number;
  waiting: { callId: string; key: string }[];
  sources: number[];
}

export interface CountersField extends Field {
  /** The calls of one counter so far whose key is `shown`, or is shortened to it. */
  countOf(counter: string, shown: string): number[];
}

/** It shares the patterns' matcher with the gauge, and does all adding up by itself. */
export function countersField(ledger: Ledger): CountersField {
  const launches: Launch[] = [];
  const labels = new Map<string, { label: string; seq: number }>();
  let sheets = new Map<string, Sheet>();

  function count(sheet: Sheet, { limit = Infinity }: CounterRule, key: string): void {
    const total = (sheet.counts.get(key) ?? 0) + 1;
    sheet.counts.set(key, total);
    if (total === Math.max(limit, 1)) sheet.full++;
  }

  function sheetOf(rule: CounterRule): Sheet {
    const from = rule.scope === "task" ? ledger.task.seq : 0;
    const id = JSON.stringify([rule, from]);
    const sheet = sheets.get(id) ?? {
      read: from && launches.findLastIndex(({ seq }) => seq < from) + 1,
      counts: new Map<string, number>(),
      full: 0,
      doubtful: 0,
      waiting: [],
      sources: [],
    };
    sheets.set(id, sheet);
    for (const launch of launches.slice(sheet.read)) {
      const hits = rule.question !== undefined && launch.isVerify ? [] : hitsOf(rule, launch);
      if (hits.length > 0) sheet.sources.push(launch.seq);
      if (rule.question !== undefined)
        sheet.waiting.push(...hits.slice(0, 1).map(({ key = "" }) => ({ callId: launch.callId, key })));
      else {
        for (const { key } of hits) if (key !== undefined) count(sheet, rule, key);
        sheet.doubtful += Number(!hits.every(({ exact }) => exact));
      }
    }
    sheet.read = launches.length;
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

  function keysFor({ counts }: Sheet, shown: string): string[] {
    return counts.has(shown) || !shown.includes("…")
      ? [shown]
      : [...counts.keys()].filter((key) => isShortFor(shown, key));
  }

  function describeKeys(rule: CounterRule, sheet: Sheet, claimed: string, of: string): string {
    const { limit = Infinity } = rule;
    if (sheet.counts.size === 0) return `none yet${rule.limit === undefined ? "" : `, limit ${limit} each`}`;
    const listed = new Map<string, string>();
    for (const match of claimed.matchAll(QUOTED)) {
      const stated = parseInt(claimed.slice(match.index + match[0].length));
      const keys = keysFor(sheet, unquote(match[0])).filter(
        (key) => sheet.counts.has(key) && !listed.has(key),
      );
      const key = keys.find((each) => sheet.counts.get(each) === stated) ?? keys[0];
      if (key !== undefined) listed.set(key, `${match[0]} ${sheet.counts.get(key)}${of}`);
    }
    const rest = sheet.counts.size - listed.size;
    const restFull =
      sheet.full - [...listed.keys()].filter((key) => (sheet.counts.get(key) ?? 0) >= limit).length;
    return joined(
      [...listed.values()].join(", "),
      rest > 0 && `${rest} not listed (${restFull} at the limit)`,
    );
  }

  function expectCounter(rule: CounterRule, block: Block): Expected {
    const sheet = sheetOf(rule);
    const word = (name: string): string => (/^\w{1,24}$/.test(name) ? name : block.name(name));
    const title =
      rule.by === undefined ? `counter ${block.name(rule.name)}` : `${word(rule.name)} by ${word(rule.by)}`;
    const key = rule.scope === "task" ? `${title} in this task` : title;
    const of = rule.limit === undefined ? "" : `/${rule.limit}`;
    const text = joined(
      rule.by === undefined && rule.question === undefined
        ? `${sheet.counts.get("") ?? 0}${of}`
        : describeKeys(rule, sheet, block.valueAt(key), of),
      sheet.doubtful > 0 && `${plural(sheet.doubtful, "call")} could not be counted exactly`,
      rule.question !== undefined && "model-labelled",
      sheet.waiting.length > 0 && `${plural(sheet.waiting.length, "result")} not labelled yet`,
    );
    const isSilent = rule.limit === undefined && sheet.sources.length === 0;
    return {
      gauge: "counters",
      field: "counters",
      basis: "recounted",
      key,
      text: isSilent ? "" : text,
      sources: soFar(sheet.sources),
    };
  }

  return {
    countOf(counter, shown) {
      const rule = ledger.observed.rules?.rules.counters.find(({ name }) => name === counter);
      const sheet = rule && sheetOf(rule);
      return sheet ? keysFor(sheet, shown).map((key) => sheet.counts.get(key) ?? 0) : [];
    },

    fold({ event }) {
      if (event.type === "user") sheets = new Map([...sheets].filter(([id]) => id.endsWith(",0]")));
      if (event.type === "label") {
        labels.set([event.counter, event.question, event.callId].join("\n"), {
          label: event.label ?? "(no label)",
          seq: event.seq,
        });
      }
      const made = event.type === "tool_start" && ledger.calls.get(event.callId);
      if (made)
        launches.push({
          ...countedAs(made.call, event.verify),
          seq: event.seq,
          callId: event.callId,
          isVerify: event.verify !== undefined,
        });
    },

    expect(block) {
      const { rules: { counters = [], checks = [] } = {}, problem, seq } = ledger.observed.rules ?? {};
      const inForce =
        counters.length > 0 || checks.length > 0 ? "the last good rules are" : "none of its rules is";
      const text = problem
        ? `.tally/status.yaml has an error at line ${problem.line}; ${inForce} in force`
        : "";
      return [
        ...counters.map((rule) => expectCounter(rule, block)),
        { gauge: "counters", field: "counters", basis: "observed", key: "rules", text, sources: these(seq) },
      ];
    },
  };
}
