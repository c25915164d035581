import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { auditTurns } from "../../src/audit/audit";
import { formatReport, reportOf } from "../../src/audit/report";
import { readTranscript } from "../../src/transcript/read";
import { startAgent } from "../support/agent";
import { call } from "../support/model-server";
import { cleanUp } from "../support/scratch";

// These files stand for what users have stored. A change that fails here needs a migration, not a new file.
describe("stored chats", () => {
  afterEach(cleanUp);

  for (const [file, turns] of [
    ["test/fixtures/chat-v1.jsonl", 6],
    ["test/fixtures/chat-v2.jsonl", 15],
    ["test/fixtures/chat-v3.jsonl", 5],
    ["test/fixtures/chat-v1-small-model.jsonl", 6],
  ]) {
    it(`${file} opens whole, audits clean and goes on`, async () => {
      const { events, damage } = readTranscript(file);
      const report = reportOf(auditTurns(events), damage);
      assert.ok(report.clean && !damage, formatReport(report));
      assert.equal(report.turns, turns);

      const agent = await startAgent();
      copyFileSync(file, agent.file);
      await agent.reopen();
      agent.server.script.push("Yes.", "Yes, as I said.");
      assert.equal((await agent.chat.send("Are you there?")).reason, "done");
      assert.deepEqual([agent.chat.file, agent.server.rejections], [agent.file, []]);
      assert.equal(agent.line("turn", agent.server.requests[0].block), String(turns + 1));
      agent.server.onSideRequest = "Notes.";
      await agent.chat.compact("");
      agent.server.script.splice(0, Infinity, call("recall", { turn: 1 }), "Found.", "Found, as I said.");
      await agent.chat.send("What came first?");
      assert.match(agent.results().at(-1), /^\[ok.*\nTurn 1, the user wrote/);
      assert.deepEqual(agent.server.rejections, []);
      assert.ok(readFileSync(agent.file, "utf8").startsWith(readFileSync(file, "utf8")));
      assert.ok(reportOf(auditTurns(agent.chat.events), undefined).clean);
    });
  }
});
