import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readTranscript } from "../../src/transcript/read";
import { assertSound } from "../support/agent";
import { CART_TASK } from "../support/cart-task";
import { call, calls, run, todos } from "../support/model-server";
import { cleanUp, copyExample } from "../support/scratch";
import { startTally } from "../support/tally-process";

const find = call("find_files", { pattern: "*" });

describe("tally run", () => {
  afterEach(cleanUp);

  it("takes the example from red to green, and prints one JSON object", async () => {
    const tally = await startTally(CART_TASK);
    const { code, stdout } = await tally.run([
      "--workspace",
      copyExample("cart"),
      "--approve",
      "all",
      "--json",
    ]);
    const { receipt, ...rest } = JSON.parse(stdout);
    assert.deepEqual([receipt.verdict, receipt.tests.fixed.length, receipt.provingMs], ["verified", 1, 0]);
    assert.deepEqual(rest, {
      answer: CART_TASK.at(-1),
      turns: 6,
      toolCalls: 12,
      stopReason: "done",
      transcript: tally.file,
    });
    assert.equal(code, 0);
    assert.match(tally.server.requests[1].block, /check "npm test": failed/);
    assert.match(tally.server.requests[5].block, /check "npm test": passed/);
    assertSound(tally.file, tally.server);
  });

  it("prints only the answer, refuses what needs approval, and records in the home folder", async () => {
    const { command, server, root, home } = await startTally([
      { text: "Trying.", calls: [run("touch a")] },
      "No luck.",
    ]);
    const { code, stdout, stderr } = await command(["run", "Go.", "--base-url", `${server.url}/v1/`]);
    assert.deepEqual([code, stdout, readdirSync(root)], [0, "No luck.\n", []]);
    assert.match(server.requests[1].results[0], /nobody to ask/);
    const [name] = readdirSync(join(home, ".tally/chats"));
    assert.ok(stderr.includes("Trying.") && stderr.includes(name));
  });

  const open = todos(["Fix", "in_progress"]);
  const done = todos(["Fix", "completed"]);
  for (const [cause, steps, answer] of [
    [
      "ticking off a todo",
      [{ text: "Looking.", calls: [open, find] }, { text: "Summary.", calls: [done] }, "Done."],
      "Summary.\n\nDone.",
    ],
    [
      "the output limit and a pause",
      [{ text: "One", stop: "max_tokens" }, { text: "two.", stop: "pause_turn" }, "Three."],
      "One\ntwo.\n\nThree.",
    ],
  ]) {
    it(`prints all of an answer that is split by ${cause}`, async () => {
      const tally = await startTally(steps);
      assert.equal((await tally.run()).stdout, `${answer}\n`);
      const other = await startTally(steps);
      assert.equal(JSON.parse((await other.run(["--json"])).stdout).answer, answer);
    });
  }

  it("says which jobs it ended", async () => {
    const job = (command) => run(command, { background: true });
    const tally = await startTally([
      calls(job("sleep 60"), job("sleep 61"), call("job", { id: 1, action: "stop" })),
      "Done.",
    ]);
    const { stderr } = await tally.run(["--approve", "all"]);
    assert.deepEqual(stderr.match(/^Ended.*/gm), ['Ended job 2, which was still running: "sleep 61"']);
  });

  it("warns of broken rules before anything runs, in each run of a chat", async () => {
    const files = { ".tally/status.yaml": "counters:\n  - { name: a, tool: find_files, limt: 3 }" };
    const tally = await startTally([find, "No.", find, "No."], { files });
    for (const { stderr } of [await tally.run(), await tally.run()])
      assert.match(
        stderr,
        /^Warning: .tally\/status.yaml, line 2: Unknown key "limt".*\n> find_files.*refused/,
      );
  });

  it("continues a transcript with new flags, and counts only its own task", async () => {
    const tally = await startTally([find, "One.", "Two."]);
    await tally.run();
    const flags =
      "--json --model other --strategy append --effort high --time-budget 10m --provider anthropic";
    const { answer, turns, toolCalls } = JSON.parse((await tally.run(flags.split(" "))).stdout);
    assert.deepEqual([answer, turns, toolCalls], ["Two.", 1, 0]);
    const { body, block, raw } = tally.server.requests[2];
    assert.deepEqual([body.model, body.output_config], ["other", { effort: "high" }]);
    assert.match(block, /turn: 3[^]*of 10m/);
    assert.match(raw, /One\./);
    assert.equal(
      readTranscript(tally.file).events.findLast(({ type }) => type === "epoch").strategy,
      "append",
    );
  });

  for (const [stopReason, code, steps, said] of [
    ["max_turns", 3, [find], /limit of 1 turn/],
    ["context_full", 3, Array(2).fill({ status: 400, message: "prompt is too long" }), /context window/],
    ["refusal", 1, [{ stop: "refusal" }], /declined/],
    ["error", 1, [{ status: 401 }], /needs a key/],
  ]) {
    it(`exits with ${code} for ${stopReason}`, async () => {
      const ended = await (await startTally(steps)).run(["--json", "--max-turns", "1"]);
      assert.deepEqual([ended.code, JSON.parse(ended.stdout).stopReason], [code, stopReason]);
      assert.match(ended.stderr, said);
    });
  }

  for (const [flags, said] of [
    [["--approve", "yes"], /read-only, ask, edits, auto, all/],
    [["--max-turns", "0"], /whole number/],
    [["--time-budget", "10"], /with a unit/],
    [["--workspace", "notes.txt/a"], /not a folder/],
    [["--transcript", "notes.txt"], /not a Tally transcript/],
    [["--base-url", "localhost"], /must start with http/],
    [["--colour"], /--colour/],
    [["more words"], /one argument/],
  ]) {
    it(`refuses ${flags.join(" ")} before it does anything`, async () => {
      const tally = await startTally([], { files: { "notes.txt": "Mine" } });
      const { code, stdout, stderr } = await tally.run(flags);
      assert.deepEqual([code, stdout, tally.server.requests, readdirSync(tally.home)], [2, "", [], []]);
      assert.match(stderr, said);
    });
  }

  it("refuses a slash command that it does not have, and sends a path", async () => {
    const { command, server } = await startTally(["Done."]);
    const send = (prompt) => command(["run", prompt, "--base-url", server.url]);
    for (const [prompt, said] of [
      ["/new fix the bug", /leave out --transcript/],
      ["/model gpt", /use --model/],
      ["/nope", /no skill "nope"/],
    ]) {
      const { code, stderr } = await send(prompt);
      assert.deepEqual([code, server.requests], [2, []]);
      assert.match(stderr, said);
    }
    assert.equal((await send("/etc/hosts is wrong")).code, 0);
  });

  it("explains itself", async () => {
    const { command } = await startTally();
    for (const [args, code, said] of [
      [["run", "Go.", "--help"], 0, /Usage:/],
      [["walk"], 2, /no command "walk"[^]*Usage:/],
      [["run", "Go."], 2, /No model is set up/],
    ]) {
      const ended = await command(args);
      assert.equal(ended.code, code);
      assert.match(ended.stdout + ended.stderr, said);
    }
  });

  const keys = {
    ANTHROPIC_API_KEY: "made-up-vendor-key",
    ANTHROPIC_AUTH_TOKEN: "made-up-vendor-token",
    ANTHROPIC_CUSTOM_HEADERS: "x-secret: made-up-vendor-header",
    OPENAI_API_KEY: "made-up-openai-key",
  };
  for (const [name, more, sent] of [
    ["a placeholder to another server", () => ({}), "no-key"],
    ["TALLY_API_KEY to another server", () => ({ TALLY_API_KEY: "made-up-own-key" }), "made-up-own-key"],
    [
      "the vendor's key to ANTHROPIC_BASE_URL",
      (url) => ({ ANTHROPIC_BASE_URL: url }),
      keys.ANTHROPIC_API_KEY,
    ],
  ]) {
    it(`sends ${name}, and no key anywhere else`, async () => {
      const steps = [
        calls(run("env > env.txt"), run("cat key.txt")),
        { status: 401, message: `Bad ${sent}` },
      ];
      const tally = await startTally(steps, { files: { "key.txt": keys.OPENAI_API_KEY } });
      const env = { ...keys, ...more(tally.server.url) };
      const { stderr } = await tally.run(["--approve", "all"], { env });
      const { raw, headers } = tally.server.requests[1];
      const { authorization, "x-api-key": apiKey, ...otherHeaders } = headers;
      assert.deepEqual([authorization, apiKey], [`Bearer ${sent}`, sent]);
      const stored = [tally.file, join(tally.root, "env.txt")].map((file) => readFileSync(file, "utf8"));
      assert.doesNotMatch(JSON.stringify([raw, otherHeaders, stderr, stored]), /made-up/);
      assert.match(stderr, env.ANTHROPIC_BASE_URL ? /set ANTHROPIC_API_KEY/ : /set TALLY_API_KEY/);
    });
  }
});
