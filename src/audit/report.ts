import { withoutAdvice } from "../block/parse";
import { percent, plural, sum } from "../text/counts";
import type { Damage } from "../transcript/read";
import { type AuditedTurn, type AuditedValue, hasDrift } from "./audit";

export interface Score {
  checked: number;
  matched: number;
}

export interface Summary {
  turns: number;
  turnsWithDrift: number;
  overall: Score;
  recounted: Score;
  observed: Score;
  /** Lines of an earlier Tally that were not recounted. They count neither for the accuracy nor against it. */
  checkedWhenSent: number;
  fields: (Score & Pick<AuditedValue, "field" | "basis">)[];
  hashMismatches: number[];
}

/** What `tally audit --json` prints and the panel exports. */
export interface AuditReport extends Summary {
  version: 1;
  clean: boolean;
  damage?: Damage;
  drift: (Omit<AuditedValue, "sources" | "line"> & { turn: number; events: number[] })[];
}

const MAX_EVENTS_LISTED = 50;

export function summarize(turns: readonly AuditedTurn[]): Summary {
  const fields = new Map<string, Summary["fields"][number]>();
  let checkedWhenSent = 0;
  for (const { values } of turns) {
    for (const { field, basis, verdict } of values) {
      if (basis === "checked when sent" && verdict === "match") {
        checkedWhenSent++;
        continue;
      }
      const row = fields.get(field + basis) ?? { field, basis, checked: 0, matched: 0 };
      fields.set(field + basis, row);
      row.checked++;
      if (verdict === "match") row.matched++;
    }
  }
  function total(basis?: string): Score {
    const rows = [...fields.values()].filter((row) => !basis || row.basis === basis);
    return { checked: sum(rows, ({ checked }) => checked), matched: sum(rows, ({ matched }) => matched) };
  }
  return {
    turns: turns.length,
    turnsWithDrift: turns.filter(hasDrift).length,
    overall: total(),
    recounted: total("recounted"),
    observed: total("observed"),
    checkedWhenSent,
    fields: [...fields.values()],
    hashMismatches: turns.filter(({ hashMatches }) => !hashMatches).map(({ turn }) => turn),
  };
}

export function reportOf(turns: readonly AuditedTurn[], damage: Damage | undefined): AuditReport {
  const summary = summarize(turns);
  const drift = turns.flatMap(({ turn, values }) =>
    values
      .filter(({ verdict }) => verdict !== "match")
      .map(({ field, basis, key, computed, recounted, sent, verdict, sources }) => ({
        turn,
        field,
        basis,
        key,
        computed,
        recounted,
        sent,
        verdict,
        events: sources().slice(-MAX_EVENTS_LISTED),
      })),
  );
  // A torn last line is what any crash leaves, and what a running chat shows between two writes.
  const clean = summary.turnsWithDrift === 0 && (!damage || damage.kind === "torn");
  return { version: 1, clean, ...summary, damage, drift };
}

export function formatReport(report: AuditReport): string {
  const score = (each: Score): string =>
    `${percent(each.matched, each.checked)} (${each.matched}/${each.checked})`;
  const { damage, hashMismatches } = report;
  const mismatched = `${hashMismatches.slice(0, 10).join(", ")}${hashMismatches.length > 10 ? ", …" : ""}`;
  const indented = (mark: string, text: string): string => (text || "(no line)").replace(/^/gm, `  ${mark} `);
  return [
    `${report.clean ? "Clean" : "NOT CLEAN"}: ${plural(report.turns, "turn")}, accuracy ${score(report.overall)}`,
    ...(damage ? [`Read up to line ${damage.line}: ${damage.cause}.`] : []),
    `Requests that match their logged hash: ${report.turns - hashMismatches.length}/${report.turns}${mismatched && ` (not turn ${mismatched})`}`,
    ...(report.checkedWhenSent > 0
      ? [`Lines of an earlier Tally, checked when sent and held by those hashes: ${report.checkedWhenSent}`]
      : []),
    "",
    ...report.fields.map((row) => `  ${row.field.padEnd(16)} ${row.basis.padEnd(14)} ${score(row)}`),
    ...report.drift.flatMap(({ turn, key, verdict, basis, computed, recounted }) => [
      "",
      `Turn ${turn}, ${key || "a line"}: ${basis === "not understood" ? basis : verdict === "withheld" ? "sent as unknown" : "drift"}`,
      indented("status ", withoutAdvice(computed)),
      indented("recount", recounted),
    ]),
  ].join("\n");
}
