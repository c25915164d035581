import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { call, run } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { startTally } from "../support/tally-process";

const OPENAI = ["--provider", "openai", "--model", "local"];

describe("tally run --provider openai", () => {
  afterEach(cleanUp);

  it("goes on with a chat from the other provider, and shows and audits each request as it was sent", async () => {
    const tally = await startTally(["One.", call("find_files", { pattern: "*" }), "Two."]);
    await tally.run();
    const { code, stdout } = await tally.run(OPENAI);
    assert.deepEqual([code, stdout, tally.server.rejections], [0, "Two.\n", []]);
    const show = async (...flags) => (await tally.command(["show", tally.file, ...flags])).stdout;
    const [first, , third] = tally.server.requests;
    assert.equal(third.body.messages[0].role, "system");
    assert.equal(await show("--turn", "1", "--request"), first.raw);
    assert.equal(await show("--turn", "3", "--request"), third.raw);
    assert.equal(await show("--turn", "3"), third.block);
    assert.equal((await tally.command(["audit", tally.file])).code, 0);
  });

  it("speaks the Responses API on request, with the output limit that it is given", async () => {
    const tally = await startTally([call("find_files", { pattern: "*" }), "Done."]);
    const flags = ["--provider", "openai-responses", "--model", "gpt-5.6-sol", "--max-output-tokens", "2k"];
    const { code, stdout } = await tally.run(flags);
    const { url, body, raw } = tally.server.requests[1];
    assert.deepEqual([code, stdout, url, body.max_output_tokens], [0, "Done.\n", "/v1/responses", 2000]);
    assert.equal((await tally.command(["show", tally.file, "--turn", "2", "--request"])).stdout, raw);
  });

  const keys = {
    OPENAI_API_KEY: "made-up-vendor-key",
    OPENAI_ORG_ID: "org-of-the-user",
    OPENAI_PROJECT_ID: "project-of-the-user",
    OPENAI_CUSTOM_HEADERS: "x-secret: made-up-vendor-header",
    ANTHROPIC_API_KEY: "made-up-anthropic-key",
  };
  for (const [name, more, sent] of [
    ["a placeholder to another server", () => ({}), "no-key"],
    ["TALLY_API_KEY to another server", () => ({ TALLY_API_KEY: "made-up-own-key" }), "made-up-own-key"],
    ["the vendor's key to OPENAI_BASE_URL", (url) => ({ OPENAI_BASE_URL: url }), keys.OPENAI_API_KEY],
  ]) {
    it(`sends ${name}, and no key anywhere else`, async () => {
      const tally = await startTally([run("env > env.txt"), { status: 401, message: `Bad ${sent}` }]);
      const env = { ...keys, ...more(tally.server.url) };
      const { stderr } = await tally.run([...OPENAI, "--approve", "all"], { env });
      const { authorization, ...otherHeaders } = tally.server.requests[1].headers;
      assert.equal(authorization, `Bearer ${sent}`);
      assert.doesNotMatch(JSON.stringify(otherHeaders), /made-up|of-the-user/);
      const stored = [tally.file, join(tally.root, "env.txt")].map((file) => readFileSync(file, "utf8"));
      assert.doesNotMatch(JSON.stringify([stderr, stored]), /made-up/);
      assert.match(stderr, env.OPENAI_BASE_URL ? /set OPENAI_API_KEY/ : /set TALLY_API_KEY/);
    });
  }

  it("refuses a provider that it lacks, and names the key that is missing", async () => {
    const { command } = await startTally();
    for (const [provider, said] of [
      ["editor", /anthropic, openai/],
      ["openai", /Set OPENAI_API_KEY/],
    ]) {
      const { code, stderr } = await command(["run", "Go.", "--provider", provider]);
      assert.equal(code, 2);
      assert.match(stderr, said);
    }
  });
});
