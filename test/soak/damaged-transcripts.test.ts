import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { openChat } from "../../src/agent/chat";
import { auditTurns } from "../../src/audit/audit";
import { formatReport, reportOf } from "../../src/audit/report";
import { rebuildRequest } from "../../src/context/rebuild";
import { parseTranscript, TranscriptError } from "../../src/transcript/read";
import { startAgent } from "../support/agent";
import { asWindowsText, damage, pick, share, slips } from "../support/damage";
import { propertyRuns } from "../support/property-runs";
import { cleanUp, scratchFolder } from "../support/scratch";

const STORED = [1, 2, 3].map((version) => readFileSync(`test/fixtures/chat-v${version}.jsonl`, "utf8"));
const ODD_VALUES = [undefined, null, true, [], {}, "", "(", "constructor", -1, 0, 1, 2.5, 30, 1e300];

/** Each `[holder, key]` within a value, at any depth. */
const placesIn = (value) =>
  Object.entries(Object(value) === value ? value : {}).flatMap(([key, inner]) => [
    [value, key],
    ...placesIn(inner),
  ]);

/** Still valid JSON, with one value of one event replaced: mostly by one of its own type, which the schema lets by. */
function withOddValue(text, [line, place, value, keepsType]) {
  const events = text
    .trimEnd()
    .split("\n")
    .map((each) => JSON.parse(each));
  const [holder, key] = pick(placesIn(pick(events, line)), place);
  const alike = ODD_VALUES.filter((each) => typeof each === typeof holder[key]);
  holder[key] = pick(keepsType ? alike : ODD_VALUES, value);
  return events.map((event) => `${JSON.stringify(event)}\n`).join("");
}

const harm = fc.oneof(
  fc.record({ slips: slips([...'"\\{}[],:09x \n\r\0é'], { maxLength: 2 }) }),
  fc.record({ odd: fc.tuple(share, share, share, fc.noBias(fc.nat(3))) }),
);
const cases = [fc.noBias(fc.nat(STORED.length - 1)), fc.noBias(harm)];
const harmed = (text, { slips, odd, edit }) =>
  edit ? text.replace(...edit) : odd ? withOddValue(text, odd) : damage(text, slips);

/** Too rare for a quick run to come upon. */
const examples = [
  [/"last":\d+/, '"last":-1'],
  [/"last":\d+/, '"last":999'],
  [/(?<="request".*"turn":)6/, "1e300"],
  [/"now":\d+/, '"now":1e300'],
  [/"offsetMinutes":-?\d+/, '"offsetMinutes":1e300'],
  [/(?<="match":\{"command":")/, "("],
  [/\n/g, "\r"],
].map((edit) => [0, { edit }]);

const read = (text) => parseTranscript(Buffer.from(text));
const requestsIn = (events) => events.filter(({ type }) => type === "request");

describe("a stored chat, damaged at random", () => {
  afterEach(cleanUp);
  const originals = STORED.map((text) => read(text).events);

  it("is read up to the first changed line at least, and the same with a BOM and CRLF", () => {
    const property = fc.property(...cases, (index, how) => {
      const [stored, text] = [STORED[index], harmed(STORED[index], how)];
      const [before, lines] = [stored.trimEnd().split("\n"), text.split("\n")];
      const intact = [...before, undefined].findIndex((line, at) => line === undefined || line !== lines[at]);
      const { events, damage, validBytes } = read(text);
      assert.equal(
        JSON.stringify(events.slice(0, intact)),
        JSON.stringify(originals[index].slice(0, intact)),
      );
      if (damage) assert.ok(damage.line > intact && damage.line <= lines.length && damage.cause);
      else assert.equal(validBytes, Buffer.byteLength(text));
      const saved = read(asWindowsText(text));
      assert.deepEqual([saved.events.length, saved.damage], [events.length, damage]);
    });
    fc.assert(property, propertyRuns(100));
  });

  it("names the encoding when it was saved as UTF-16", () => {
    const bytes = Buffer.from(asWindowsText(STORED[0]), "utf16le");
    for (const saved of [bytes, Buffer.from(bytes).swap16()])
      assert.match(parseTranscript(saved).damage.cause, /Save it as UTF-8/);
  });

  it("audits clean only if each request in it is rebuilt as it was sent", () => {
    const property = fc.property(...cases, (index, how) => {
      const { events, damage } = read(harmed(STORED[index], how));
      const report = reportOf(auditTurns(events), damage);
      assert.match(formatReport(report), report.clean ? /^Clean/ : /^NOT CLEAN/);
      for (const request of requestsIn(events)) {
        if (request.encoder !== 1) assert.throws(() => rebuildRequest(events, request), TranscriptError);
        const isSame = request.encoder === 1 && rebuildRequest(events, request).matchesHash;
        if (report.clean) assert.ok(isSame && request.sha256 === originals[index][request.seq].sha256);
      }
    });
    fc.assert(property, { ...propertyRuns(100), examples });
  });

  it("loses no byte when it is opened, and goes on or is refused by name", async () => {
    const agent = await startAgent();
    const host = { workspace: { roots: [agent.root], trusted: true }, settings: async () => agent.settings };
    const property = fc.asyncProperty(...cases, async (index, how) => {
      const text = harmed(STORED[index], how);
      const file = join(scratchFolder({ "chat.jsonl": text }), "chat.jsonl");
      const { events, damage } = read(text);
      if (damage?.kind === "newer" || (events.length === 0 && damage && damage.kind !== "torn")) {
        const isClear = (error) =>
          error instanceof TranscriptError && error.message.startsWith(`${file}, line`);
        assert.throws(() => openChat(file, host), isClear);
        return assert.ok(readFileSync(file, "utf8") === text);
      }
      const warnings = [];
      const chat = openChat(file, { ...host, onWarning: (message) => warnings.push(message) });
      agent.server.script.splice(0, Infinity, "Yes.", "Yes, as I said.");
      const end = await chat.send("Are you there?").finally(() => chat.close());
      assert.deepEqual([end.reason, end.message, agent.server.rejections.splice(0)], ["done", undefined, []]);

      const now = readFileSync(file, "utf8");
      if (chat.file !== file) return assert.ok(now === text && warnings.join().includes(chat.file));
      const torn = existsSync(`${file}.torn`) ? readFileSync(`${file}.torn`, "utf8").slice(0, -1) : "";
      assert.ok(now.slice(0, text.length - torn.length) + torn === text && !/[\r\n]/.test(torn.trim()));
    });
    await fc.assert(property, { ...propertyRuns(25), examples });
  });
});
