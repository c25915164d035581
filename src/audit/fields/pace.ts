import { plural } from "../../text/plural";
import { formatDuration } from "../../text/time";
import { type Expected, type Field, soFar, these } from "../field";
import { hasNote } from "../header";
import { type Exchange, type Ledger, nameCall, spentMs } from "../ledger";

export function paceField(ledger: Ledger): Field {
  const earlier = new Map<string, Exchange[]>();
  const findings = new Map<string, { key: string; phrase: string; exchange: Exchange; seqs: number[] }>();
  let emptySearches: number[] = [];
  let searchedThisRound = false;

  function compareWithPast(exchange: Exchange): void {
    const { header, durationMs, identity } = exchange;
    const past = earlier.get(identity) ?? [];
    earlier.set(identity, [...past.slice(-4), exchange]);
    const previous = past.at(-1);
    if (!previous) return;
    const median = past.map((each) => each.durationMs).sort((a, b) => a - b)[past.length >> 1] ?? 0;
    const found = { key: "vigilance", exchange, seqs: [...past, exchange].map(({ seq }) => seq) };
    if (durationMs > Math.max(4 * median, median + 1000)) {
      findings.set("slow", {
        ...found,
        phrase: `took ${formatDuration(durationMs)}, ${past.length === 1 ? "before" : "usually"} ${formatDuration(median)}`,
      });
    }
    const fellSilent = hasNote(header, /^empty$/) && !hasNote(previous.header, /^empty$/);
    if (
      header.outcome === "ok" &&
      header.exit === 0 &&
      fellSilent &&
      (durationMs < 250 || 4 * durationMs < median)
    ) {
      findings.set("silent", {
        ...found,
        phrase: "succeeded at once with no output, where it had output before",
      });
    }
  }

  function urgency(): string {
    const { budgetMs, maxTurns, firstTurn } = ledger.task;
    const turns = firstTurn + maxTurns - (ledger.requests + 1);
    const time = budgetMs === undefined ? undefined : { left: budgetMs - spentMs(ledger), of: budgetMs };
    if (time && time.left <= 0) return `${formatDuration(-time.left)} over the time budget`;
    if (turns <= 1) return "this is the last turn";
    if (time && 5 * time.left <= time.of) return `${formatDuration(time.left)} left`;
    if (turns <= 2 || (turns <= 5 && 5 * turns <= maxTurns)) return `${plural(turns, "turn")} left`;
    return time && 2 * time.left >= time.of ? `${formatDuration(time.left)} left` : "";
  }

  return {
    fold({ event, exchange, endsRound }) {
      if (event.type === "user") emptySearches = [];
      if (endsRound) {
        findings.clear();
        searchedThisRound = false;
      }
      if (!exchange) return;
      const { call, header, seq } = exchange;
      for (const kind of ["permanent", "passing"]) {
        if (findings.get(kind)?.exchange.identity === exchange.identity && header.outcome === "ok")
          findings.delete(kind);
        if (!header.notes.some(({ shape }) => shape === `${kind} failure`)) continue;
        findings.set(kind, { key: "persistence", phrase: `hit a ${kind} failure`, exchange, seqs: [seq] });
      }
      if (header.outcome === "ok" && ["search", "find_files"].includes(call.name)) {
        searchedThisRound = true;
        if (hasNote(header, /^empty$/)) emptySearches.push(seq);
        else emptySearches = [];
      }
      const waits =
        /^(job|write_todos|advance)$/.test(call.name) ||
        hasNote(header, /^(job \d+ started|left job \d+ running)$/);
      if (!waits && (["ok", "timeout"].includes(header.outcome) || header.exit !== undefined))
        compareWithPast(exchange);
    },

    expect(block) {
      const isFruitless = searchedThisRound && emptySearches.length > 1;
      return [
        line("urgency", urgency(), these(ledger.task.seq, ledger.observed.clock?.seq)),
        ...[...findings.values()].map(({ key, phrase, exchange, seqs }) =>
          line(key, `${nameCall(exchange.call, block)} ${phrase}`, these(...seqs)),
        ),
        line(
          "persistence",
          isFruitless ? `${emptySearches.length} searches in a row found nothing` : "",
          soFar(emptySearches),
        ),
        line("vigilance", "", these()),
      ];
    },
  };
}

/** Times and durations are in no message. */
function line(key: string, text: string, sources: Expected["sources"]): Expected {
  const basis = key === "persistence" ? "recounted" : "observed";
  return { gauge: "pace", field: "pace", basis, key, text, sources };
}
