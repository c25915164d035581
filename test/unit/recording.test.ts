import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { auditTurns } from "../../src/audit/audit";
import { formatReport, reportOf } from "../../src/audit/report";
import { readTranscript } from "../../src/transcript/read";

const FILE = "media/recording.jsonl";

// It is made by scripts/recording.ts.
describe("the scripted recording", () => {
  const { events, damage } = readTranscript(FILE);
  const ofType = (type) => events.filter((event) => event.type === type);

  it("is unedited and audits clean", () => {
    const report = reportOf(auditTurns(events), damage);
    assert.ok(report.clean && !damage, formatReport(report));
  });

  it("names its model as scripted, and no path but those of its made-up home", () => {
    assert.deepEqual([...new Set(ofType("epoch").map(({ model }) => model))], ["scripted"]);
    const paths = readFileSync(FILE, "utf8").match(/(?<=["'(\s]|file:\/\/)\/\w+\/[\w.-]+/g);
    assert.deepEqual([...new Set(paths)], ["/srv/demo"]);
  });

  it("has a block that names the broken test, and ends with a verified receipt", () => {
    assert.ok(ofType("status").some(({ text }) => /"a bulk quote rounds only once" broken/.test(text)));
    assert.deepEqual(
      ofType("task_end").map(({ receipt }) => receipt.verdict),
      ["verified"],
    );
  });
});
