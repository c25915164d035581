import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { call } from "../support/model-server";
import { cleanUp, scratchFolder } from "../support/scratch";
import { startTally } from "../support/tally-process";

/** Notes each connection and each tracer that is asked for, and lets only the model's server be reached. */
const SPY = `
  const { appendFileSync } = require("node:fs");
  const { Socket } = require("node:net");
  const note = (line) => appendFileSync(__dirname + "/seen", line + "\\n");
  const { connect } = Socket.prototype;
  Socket.prototype.connect = function (...args) {
    const { host, port } = args.flat()[0];
    note(host + ":" + port);
    if (host + ":" + port !== process.env.MODEL_HOST) throw new Error("Not the model's server.");
    return connect.apply(this, args);
  };
  // What another extension in the same process leaves behind when it sets up OpenTelemetry.
  globalThis[Symbol.for("opentelemetry.js.api.1")] = { version: "1.99.0", trace: { getTracer: () => note("tracer") } };
`;

describe("telemetry", () => {
  afterEach(cleanUp);

  it("is not sent, also where OpenTelemetry is set up", async () => {
    const steps = [call("read_file", { path: "a.txt" }), "Done."];
    const { server, run } = await startTally(steps, { files: { "a.txt": "a" } });
    const spy = scratchFolder({ "spy.js": SPY });
    const { host } = new URL(server.url);
    const { code, stderr } = await run([], {
      env: { MODEL_HOST: host },
      wrap: ([node, ...words]) => [node, "--require", join(spy, "spy.js"), ...words],
    });
    assert.equal(code, 0, stderr);
    assert.deepEqual(new Set(readFileSync(join(spy, "seen"), "utf8").trim().split("\n")), new Set([host]));
    assert.equal(server.requests.length, 2);
  });
});
