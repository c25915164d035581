import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { call, calls, run } from "../support/model-server";
import { cleanUp, until } from "../support/scratch";
import { startTally } from "../support/tally-process";

const wrap = (words) => ["script", "-qec", words.map((word) => `'${word}'`).join(" "), "/dev/null"];

describe("approval on a terminal", () => {
  before(function () {
    // Its `script` gives the command a terminal. Other systems' versions take other options.
    if (!String(spawnSync("script", ["--version"]).stdout).includes("util-linux")) this.skip();
  });
  afterEach(cleanUp);

  for (const [name, keys, code, files] of [
    ["y allows and Enter declines", ["y\r", "\r"], 0, ["written"]],
    ["n declines and YES allows", ["n\r", "YES\r"], 0, ["ran"]],
    ["Ctrl+C stops the task", ["\x03"], 1, []],
    ["Ctrl+D stops the task", ["\x04"], 1, []],
  ]) {
    it(name, async () => {
      const write = call("write_file", { path: "written", content: "new \x1b[8m line\n" });
      const tally = await startTally([calls(write, run("touch ran")), "Done."]);
      const { child, output, ended } = tally.startRun([], { wrap });
      for (const [index, key] of keys.entries()) {
        await until(() => output.stdout.split("Allow? [y/N]").length > index + 1);
        child.stdin.write(key);
      }
      assert.deepEqual([(await ended).code, readdirSync(tally.root)], [code, files]);
      assert.match(output.stdout, /Write written\s+@@.*\s+\+new \\u001b\[8m line/);
    });
  }
});
