import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { auditTurns } from "../../src/audit/audit";
import { formatReport, reportOf } from "../../src/audit/report";
import { readTranscript } from "../../src/transcript/read";
import { readPage, RULE, startSmall } from "../support/long-chats";
import { call, todos } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const TURNS = 2000;
const TURNS_A_TASK = 25;
const TODOS = ["Round each line", "Ask before publishing"];

describe("a chat of 2,000 turns in a 16K window", function () {
  this.timeout(600_000);
  afterEach(cleanUp);

  for (const [how, notes] of [
    ["succeeds", "The pages were read, and nothing was published."],
    ["fails", { status: 500 }],
  ]) {
    it(`never overflows, keeps its first rule and its todos, and audits clean when each summary ${how}`, async () => {
      const agent = await startSmall({ notes, settings: { model: "local" } });
      const { server, chat } = agent;
      const hashes = [];
      const lacking = [];
      function answer({ raw, block }) {
        const turn = hashes.push(createHash("sha256").update(raw).digest("hex"));
        if (!raw.includes(RULE) || (turn > 1 && !TODOS.every((todo) => block.includes(todo))))
          lacking.push(turn);
        server.requests.length = 0;
        if (turn === 1) return todos(...TODOS.map((todo) => [todo, "pending"]));
        // The open todos are asked about once, so a task ends with two answers.
        if ((turn + 1) % TURNS_A_TASK < 2) return `Part ${turn} is read; the todos stay open.`;
        if (turn % 7 === 0) return call("recall", { turn: Math.ceil(turn / 3) });
        return turn % 5 === 0
          ? { text: `A thought on turn ${turn}.`, calls: [readPage(turn)] }
          : call("read_file", { path: `page${turn % 40}.txt`, limit: 8 });
      }
      server.script.push(...Array(TURNS).fill(answer));
      for (let task = 0; hashes.length < TURNS; task++) {
        const { reason, message } = await chat.send(
          task === 0 ? RULE : `Go on with part ${task}, and mind marker${task % 40}x.`,
        );
        assert.equal(reason, "done", message);
      }

      assert.deepEqual([server.overflows, server.rejections, lacking], [0, [], []]);
      const summaries = agent.views().flatMap(({ summary }) => summary ?? []);
      assert.ok(summaries.length > 100);
      assert.ok(
        summaries.every(
          ({ text }) =>
            text.includes("## Current state") && text.includes("## Notes") === (how === "succeeds"),
        ),
      );
      const { events, damage } = readTranscript(agent.file);
      const turns = auditTurns(events);
      const report = reportOf(turns, damage);
      assert.ok(report.clean && !damage, formatReport(report));
      assert.deepEqual(
        turns.map(({ request }) => request.sha256),
        hashes,
      );
    });
  }
});
