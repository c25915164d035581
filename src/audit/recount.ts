import { plural } from "../text/plural";
import type { ChatEvent } from "../transcript/events";
import { parseBlock, withoutPolicy } from "./block";
import { createCheckBook } from "./check-book";
import { type Expected, type Field, these } from "./field";
import { activityField } from "./fields/activity";
import { callsField } from "./fields/calls";
import { checksField } from "./fields/checks";
import { contextField } from "./fields/context";
import { countersField } from "./fields/counters";
import { observedField } from "./fields/observed";
import { paceField } from "./fields/pace";
import { planField } from "./fields/plan";
import { repeatsField } from "./fields/repeats";
import { skillsField } from "./fields/skills";
import { emptyLedger, enter } from "./ledger";
import { createOrdinalCheck } from "./ordinals";

export interface Finding extends Pick<Expected, "field" | "key" | "sources"> {
  basis: Expected["basis"] | "not understood";
  /** Its place among the block's lines. Missing for a line that the block lacks, and for an ordinal. */
  line?: number;
  claimed: string;
  recounted: string;
  agrees: boolean;
}

export interface Recount {
  /** Returns what it finds of the numbers on a tool result. */
  fold(event: ChatEvent): Finding[];
  /** Checks a block against all events so far. Every line gets a finding, and so does every missing one. */
  check(blockText: string, gaugesOff: readonly string[]): Finding[];
}

export function createRecount(): Recount {
  const ledger = emptyLedger();
  const checks = createCheckBook(ledger);
  const counters = countersField(ledger);
  const checkOrdinals = createOrdinalCheck(counters);
  const fields: Field[] = [
    callsField(ledger),
    contextField(),
    observedField(ledger),
    activityField(ledger),
    planField(ledger, checks),
    checksField(ledger, checks),
    skillsField(ledger),
    counters,
    paceField(ledger),
    repeatsField(),
  ];
  let lastOff: readonly string[] = [];

  return {
    fold(event) {
      if (event.type === "request") lastOff = event.off;
      const entry = enter(ledger, event);
      checks.fold(entry);
      for (const field of fields) field.fold?.(entry);
      return entry.exchange ? checkOrdinals(entry.exchange, lastOff) : [];
    },

    check(blockText, gaugesOff) {
      const block = parseBlock(blockText);
      const unmet: Expected[] = [];
      for (const field of fields) {
        for (const expected of field.expect(block))
          if (!gaugesOff.includes(expected.gauge ?? "")) unmet.push(expected);
      }
      const findings = block.lines.map(({ key, text }, line): Finding => {
        const index = unmet.findIndex((expected) => expected.key === key);
        const [expected] = index === -1 ? [] : unmet.splice(index, 1);
        return expected ? compare(expected, text, line) : notUnderstood(key, text, line);
      });
      const missing = unmet.filter(({ text }) => text !== "");
      const leftOut = findings.findIndex(({ key }) => key === "left_out");
      const { claimed, line } = findings[leftOut] ?? {};
      if (claimed === undefined) return [...findings, ...missing.map((expected) => compare(expected, ""))];
      // Lines that the block owns up to leaving out are no fault, if their number is right.
      const text = `${plural(missing.length, "line")} that did not fit`;
      return findings.with(
        leftOut,
        compare(
          { field: "other", basis: "recounted", key: "left_out", text, sources: these() },
          claimed,
          line,
        ),
      );
    },
  };
}

export function notUnderstood(key: string, claimed: string, line?: number): Finding {
  const sources = these();
  return {
    field: "other",
    basis: "not understood",
    key,
    line,
    claimed,
    recounted: "",
    agrees: false,
    sources,
  };
}

function compare({ field, basis, key, text, sources }: Expected, claimed: string, line?: number): Finding {
  return {
    field,
    basis,
    key,
    line,
    claimed,
    recounted: text,
    agrees: withoutPolicy(claimed) === text && text !== "",
    sources,
  };
}
