import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { readTranscript } from "../../src/transcript/read";
import { PAGES, readPage, WINDOW } from "../support/long-chats";
import { call, calls, isSideRequest, run, todos } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { startTally } from "../support/tally-process";

const FLAGS = ["--approve", "all", "--model", "local", "--context-window", String(WINDOW)];
const CHATS = 4;
const KILLS_EACH = 25;

function stepFor(turn) {
  const write = call("write_file", { path: `out${turn}.txt`, content: `Turn ${turn}\n` });
  const steps = [
    readPage(turn),
    calls(write, readPage(turn)),
    run(`echo ${turn}`),
    todos([`Step ${turn}`, "completed"]),
  ];
  return {
    text: `Turn ${turn}. ${"More words. ".repeat(100)}`,
    calls: steps[turn % 4].calls ?? [steps[turn % 4]],
  };
}

/** Each run is killed a random time after one of its first requests arrives, the ones for summaries included. */
async function killAndResume(seed) {
  const tally = await startTally([], { files: PAGES });
  const { server } = tally;
  const wholeLines = () =>
    existsSync(tally.file) ? readFileSync(tally.file, "utf8").replace(/[^\n]*$/, "") : "";
  const points = fc.sample(fc.tuple(fc.integer({ min: 1, max: 3 }), fc.noBias(fc.nat(40))), {
    seed,
    numRuns: KILLS_EACH,
  });
  let turn = 0;
  let onRequest;
  server.onSideRequest = () => (onRequest(), "Notes.");
  let logged = "";

  for (const [atRequest, delayMs] of points) {
    let requests = 0;
    server.script.splice(0, Infinity, ...Array(100).fill(() => (onRequest(), stepFor(++turn))));
    const { child, ended } = tally.startRun(FLAGS);
    onRequest = () => ++requests === atRequest && sleep(delayMs).then(() => child.kill("SIGKILL"));
    const { code, stderr } = await ended;
    assert.equal(code, null, `it did not resume: ${stderr}`);
    assert.ok(wholeLines().startsWith(logged), "a logged event was lost or changed");
    logged = wholeLines();
  }

  onRequest = () => undefined;
  server.script.splice(0, Infinity, "Done.", "Done.");
  assert.equal((await tally.run(FLAGS)).code, 0);
  assert.ok(wholeLines().startsWith(logged));
  assert.deepEqual(server.rejections, []);
  const audit = await tally.command(["audit", tally.file]);
  assert.equal(audit.code, 0, audit.stdout);
  const { events } = readTranscript(tally.file);
  const hashes = new Set(events.map(({ sha256 }) => sha256));
  for (const { raw, body } of server.requests)
    assert.ok(
      isSideRequest(body) || hashes.has(createHash("sha256").update(raw).digest("hex")),
      "a request was sent and not logged",
    );
  assert.equal(events.filter(({ type }) => type === "user").length, KILLS_EACH + 1);
  assert.ok(events.some(({ view }) => view?.summary));
}

describe("kill -9 at random points", () => {
  afterEach(cleanUp);

  it(`loses no logged event and always resumes, ${CHATS * KILLS_EACH} times`, async function () {
    this.timeout(600_000);
    await Promise.all(Array.from({ length: CHATS }, (_, seed) => killAndResume(seed + 1)));
  });
});
