import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { makeScratchFolder, removeFolder } from "../../scripts/system/paths";
import { MODELS } from "../support/eval-models";
import { startModelServer } from "../support/model-server";
import { describeOnPosix } from "./support/project";

describeOnPosix("npm run eval", function () {
  this.timeout(120_000);
  let server, out;
  beforeEach(async () => {
    server = await startModelServer();
    out = makeScratchFolder("eval-test");
  });
  afterEach(async () => {
    await server.close();
    removeFolder(out);
  });

  const evaluate = (...more) =>
    new Promise<{ code; output }>((resolve) => {
      const args = ["--base-url", server.url, "--model", "scripted", "--out", out, "--families", "pace"];
      execFile(
        process.execPath,
        ["scripts/bootstrap.mjs", "eval", ...args, "--seeds", "0-1", "--arms", "none,policies", ...more],
        (error, stdout, stderr) => resolve({ code: error?.code ?? 0, output: stdout + stderr }),
      );
    });
  const written = (name) => readFileSync(join(out, name), "utf8");
  const rightWithStatus = (request) => (request.block ? MODELS.right : MODELS.wrong)(request);

  it("goes on after a server's failure and a torn line, and writes the table and the chart", async () => {
    server.script.push(rightWithStatus, rightWithStatus, { status: 400, message: "Model unloaded" });
    const first = await evaluate();
    assert.equal(first.code, 1);
    assert.match(first.output, /\[2\/4, \S+\] pace 1 none: wrong[^]*Model unloaded/);

    appendFileSync(join(out, "results.jsonl"), '{"family":"pa');
    server.script.push(rightWithStatus, rightWithStatus);
    const second = await evaluate();
    assert.equal(second.code, 0, second.output);
    assert.match(second.output, /^2 trials to run/);
    assert.match(written("report.md"), /pace +\| none +\| 2 +\| 0% \(0 to 66\)/);
    assert.match(written("report.md"), /pace +\| policies \| 2 +\| 100% \(34 to 100\) +\| \+100/);
    assert.match(written("chart.svg"), /^<svg[^]*policies \(2\)[^]*100%/);

    const before = written("results.jsonl");
    const other = await evaluate("--model", "another");
    assert.equal(other.code, 2);
    assert.match(other.output, /another setup.*--out/);
    assert.equal(written("results.jsonl"), before);
  });

  it("starts no trial once its time is up, and offers only the tools asked for", async () => {
    server.script.push(async (request) => {
      await new Promise((resolve) => setTimeout(resolve, 1100));
      return MODELS.right(request);
    });
    const { code, output } = await evaluate("--time-budget", "1s", "--tools", "run_command");
    assert.equal(code, 0, output);
    assert.match(output, /The time is up with 3 trials left/);
    assert.deepEqual(
      server.requests[0].body.tools.map(({ name }) => name),
      ["run_command"],
    );
  });

  it("prints its usage for --help and succeeds, whatever else is given", async () => {
    for (const flag of ["--help", "-h"]) {
      const { code, output } = await evaluate("--seeds", "9-1", flag);
      assert.equal(code, 0, output);
      assert.match(output, /^Usage: npm run eval[^]*--families counting/);
    }
    assert.equal(server.requests.length, 0);
  });

  it("refuses a bad flag before any request", async () => {
    for (const [flag, value] of [
      ["--seeds", "9-1"],
      ["--arms", "nothing"],
      ["--time-budget", "10"],
    ]) {
      const { code, output } = await evaluate(flag, value);
      assert.equal(code, 2);
      assert.match(output, new RegExp(`^${flag} [^]*Usage`));
    }
    assert.equal(server.requests.length, 0);
  });
});
