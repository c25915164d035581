import assert from "node:assert/strict";
import { simulate } from "../../bench/simulation";
import { auditTurns } from "../../src/audit/audit";
import { formatReport, reportOf } from "../../src/audit/report";
import { lineOf } from "./agent";

/** A simulated chat with its task begun, for what needs a clock that can be set, or great numbers. */
export function startSimulated({ settings = {}, timeBudgetMs = undefined } = {}) {
  const simulation = simulate(settings);
  simulation.ask("Do the task.", timeBudgetMs);
  const chat = {
    ...simulation,
    turn(...calls) {
      chat.request();
      chat.reply(calls);
    },
    /** The next turn's block, once the whole chat has audited clean. */
    block(late = []) {
      const block = chat.request(late);
      const report = reportOf(auditTurns(chat.events), undefined);
      assert.ok(report.clean, formatReport(report));
      return block;
    },
    line: (key, late = []) => lineOf(chat.block(late), key),
  };
  return chat;
}

export const counterRule = (more = {}) => ({
  ...{ name: "calls", tool: "run_command", match: { command: "^\\./call\\.sh (?<merchant>\\S+)" } },
  ...{ by: "merchant", limit: 3, atLimit: "block", scope: "chat" },
  ...more,
});

export const rulesReading = (...counters) => ({ kind: "rules", rules: { counters, checks: [] } });
