import { sum } from "../../text/counts";
import type { Gauge } from "../gauge";

export interface CallsGauge extends Gauge {
  /** How many calls with this signature have had a result. */
  timesCalled(signature: string): number;
}

export function callsGauge(): CallsGauge {
  const byTool = new Map<string, number>();
  const bySignature = new Map<string, number>();
  let offered = new Set<string>();
  let total = 0;
  let failed = 0;
  let notRun = 0;

  return {
    timesCalled: (signature) => bySignature.get(signature) ?? 0,

    fold(event) {
      if (event.type === "epoch") offered = new Set(event.tools.map(({ name }) => name));
      if (event.type !== "tool_result") return;
      // A made-up tool name is the model's own text, so it stays out of the block.
      const tool = offered.has(event.tool) ? event.tool : "unknown_tool";
      byTool.set(tool, (byTool.get(tool) ?? 0) + 1);
      bySignature.set(event.facts.signature, (bySignature.get(event.facts.signature) ?? 0) + 1);
      total++;
      if (event.failure) failed++;
      if (event.failure === "refused" || event.failure === "not_run") notRun++;
    },

    lines(view) {
      const ranked = [...byTool].sort(([, a], [, b]) => b - a);
      const shown = ranked.slice(0, Math.max(view.items, 1));
      const rest = total - sum(shown, ([, count]) => count);
      const tools = [
        ...shown.map(([tool, count]) => `${tool} ${count}`),
        ...(rest > 0 ? [`others ${rest}`] : []),
      ];
      const failures = failed > 0 ? `; ${failed} failed${notRun > 0 ? ` (${notRun} not run)` : ""}` : "";
      return [{ key: "tool_calls", text: total > 0 ? `${total} (${tools.join(", ")})${failures}` : "0" }];
    },
  };
}
