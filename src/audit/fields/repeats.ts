import { steady } from "../../text/steady";
import { isFromUser } from "../../transcript/user-messages";
import { type Field, these } from "../field";
import { hasNote } from "../header";
import { type Exchange, nameCall } from "../ledger";

interface Run {
  exchanges: Exchange[];
  /** The number of the last of them among all calls. */
  position: number;
}

function saySame(a: Exchange, b: Exchange): boolean {
  if (a.header.outcome !== b.header.outcome || a.header.exit !== b.header.exit) return false;
  const [first, second] = [a.text.slice(a.text.indexOf("\n") + 1), b.text.slice(b.text.indexOf("\n") + 1)];
  return first === second || steady(first) === steady(second);
}

export function repeatsField(): Field {
  const runs = new Map<string, Run>();
  const raised = new Set<string>();
  const permitted = new Set<string>();
  let position = 0;
  let paused = false;

  function changedAt(time: number): void {
    for (const [identity, run] of runs) {
      while ((run.exchanges[0]?.at ?? Infinity) <= time && run.exchanges.length > 0) run.exchanges.shift();
      if (run.exchanges.length < 3) raised.delete(identity);
      if (run.exchanges.length === 0) runs.delete(identity);
    }
  }

  function isMeantToRepeat({ header }: Exchange): boolean {
    const withinLimit = hasNote(header, /^counter .*\d\/\d+$/) && !hasNote(header, /past its limit$/);
    return (
      withinLimit ||
      hasNote(header, /^job \d+ running$/) ||
      ["not_run", "interrupted"].includes(header.outcome)
    );
  }

  function add(exchange: Exchange): void {
    const { identity, header } = exchange;
    position++;
    if (isMeantToRepeat(exchange) || permitted.has(identity)) return;
    if (!runs.has(identity) && hasNote(header, /^installed packages$/)) changedAt(Infinity);
    const earlier = runs.get(identity)?.exchanges ?? [];
    const exchanges = earlier[0] && saySame(earlier[0], exchange) ? earlier : [];
    exchanges.push(exchange);
    runs.set(identity, { exchanges, position });
    if (exchanges.length < 3) raised.delete(identity);
    else raised.add(identity);
  }

  return {
    fold({ event, exchange, edits, endsRound }) {
      if (event.type === "user") permitted.clear();
      if (isFromUser(event) || (exchange && hasNote(exchange.header, /^wrote /))) changedAt(Infinity);
      for (const { at, outputOf } of edits) if (!outputOf) changedAt(at);
      if (event.type === "task_end") paused = event.reason === "loop";
      if (event.type === "resume" && paused) {
        raised.forEach((identity) => permitted.add(identity));
        raised.clear();
      }
      if (endsRound)
        for (const identity of raised)
          if (position - (runs.get(identity)?.position ?? 0) > 2) raised.delete(identity);
      if (exchange) add(exchange);
    },

    expect(block) {
      const loops = [...raised].map((identity) => runs.get(identity)?.exchanges ?? []);
      const phrases = loops.flatMap(([first, ...rest]) => {
        if (!first) return [];
        const times = `${rest.length + 1} times`;
        const verdict =
          first.header.outcome === "ok"
            ? `gave the same result ${times}`
            : `failed ${times} with the same output`;
        return [`${nameCall(first.call, block)} ${verdict}`];
      });
      const sources = these(...loops.flat().map(({ seq }) => seq));
      return [
        {
          gauge: "calls",
          field: "repeats",
          basis: "recounted",
          key: "alert",
          text: block.list("alert", phrases),
          sources,
        },
      ];
    },
  };
}
