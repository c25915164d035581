import { sum } from "../../text/counts";
import { type Field, soFar, these } from "../field";
import type { Ledger } from "../ledger";

export function callsField(ledger: Ledger): Field {
  const results: number[] = [];
  const perTool = new Map<string, number>();
  const outcomes = new Map<string, number>();
  let tools: string[] = [];

  return {
    fold({ event, exchange }) {
      if (event.type === "epoch") tools = event.tools.map(({ name }) => name);
      if (!exchange) return;
      results.push(exchange.seq);
      const tool = tools.includes(exchange.call.name) ? exchange.call.name : "unknown_tool";
      perTool.set(tool, (perTool.get(tool) ?? 0) + 1);
      outcomes.set(exchange.header.outcome, (outcomes.get(exchange.header.outcome) ?? 0) + 1);
    },

    expect(block) {
      const claimed = block.valueAt("tool_calls");
      const ranked = [...perTool].sort((a, b) => b[1] - a[1]);
      const room = /, others \d+\)/.test(claimed) ? claimed.split(", ").length - 1 : ranked.length;
      const others = sum(ranked.slice(room), ([, count]) => count);
      const listed = [...ranked.slice(0, room), ...(others > 0 ? [["others", others]] : [])].map((row) =>
        row.join(" "),
      );
      const failed = results.length - (outcomes.get("ok") ?? 0);
      const notRun = (outcomes.get("refused") ?? 0) + (outcomes.get("not_run") ?? 0);
      let text = results.length === 0 ? "0" : `${results.length} (${listed.join(", ")})`;
      if (failed > 0) text += `; ${failed} failed`;
      if (notRun > 0) text += ` (${notRun} not run)`;
      return [
        {
          field: "turn",
          basis: "recounted",
          key: "turn",
          text: String(ledger.requests + 1),
          sources: these(ledger.lastRequestSeq),
        },
        {
          gauge: "calls",
          field: "tool_calls",
          basis: "recounted",
          key: "tool_calls",
          text,
          sources: soFar(results),
        },
      ];
    },
  };
}
