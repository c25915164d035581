import type { Finding } from "./recount";
import { soFar, these } from "./field";
import type { CountersField } from "./fields/counters";
import type { Exchange } from "./ledger";

/** Returns a function that checks the numbers on each result's first line, to be given every result in order. */
export function createOrdinalCheck(
  counters: CountersField,
): (exchange: Exchange, off: readonly string[]) => Finding[] {
  const alike = new Map<string, number[]>();
  const finding = (key: string, claimed: number, recounted: number, sources: () => number[]): Finding => ({
    field: "ordinals",
    basis: "recounted",
    key,
    sources,
    claimed: `call ${claimed}`,
    recounted: `call ${recounted}`,
    agrees: claimed === recounted,
  });

  return ({ identity, header: { notes }, call, seq }, off) => {
    const seqs = alike.get(identity) ?? [];
    alike.set(identity, seqs);
    seqs.push(seq);
    const findings: Finding[] = [];
    const stated = notes
      .map(({ shape }) => /^call (\d+) with these arguments$/.exec(shape)?.[1])
      .find(Boolean);
    if (stated || (seqs.length > 1 && !off.includes("calls"))) {
      findings.push(finding(`result of ${call.name}`, Number(stated ?? 1), seqs.length, soFar(seqs)));
    }

    const uses = notes.flatMap(({ shape, names: [counter = "", key = ""] }) => {
      const ordinal = /^counter §(?: for §)? (\d+)/.exec(shape)?.[1];
      return ordinal ? [{ counter, key, ordinal: Number(ordinal) }] : [];
    });
    uses.forEach(({ counter, key, ordinal }, index) => {
      const later = uses.slice(index + 1).filter((use) => use.counter === counter && use.key === key).length;
      const counts = counters.countOf(counter, key).map((count) => count - later);
      const name = `counter ${JSON.stringify(counter)} on ${call.name}`;
      findings.push(
        finding(name, ordinal, counts.includes(ordinal) ? ordinal : (counts[0] ?? 0), these(seq)),
      );
    });
    return findings;
  };
}
