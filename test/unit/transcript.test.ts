import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { openChat } from "../../src/agent/chat";
import { TranscriptBusyError } from "../../src/transcript/lock";
import { openLog, REDACTED } from "../../src/transcript/log";
import { parseTranscript, readTranscript, TranscriptError } from "../../src/transcript/read";
import { assertSound, startAgent } from "../support/agent";
import { call, calls, run } from "../support/model-server";
import { cleanUp, onCleanup, scratchFolder } from "../support/scratch";

const write = (path) => call("write_file", { path, content: "é😀" });

/** A finished chat, and a way to open any file with the same model and workspace. */
async function recordedChat() {
  const agent = await startAgent();
  await agent.task([{ status: 500 }, calls(write("a"), run("echo x >> runs")), "First answer."]);
  const warnings = [];
  const open = (file) => {
    const chat = openChat(file, {
      workspace: { roots: [agent.root], trusted: true },
      settings: async () => agent.settings,
      onWarning: (message) => warnings.push(message),
    });
    onCleanup(() => chat.close());
    return chat;
  };
  const goOn = async (chat) => {
    agent.server.requests.length = 0;
    agent.server.script.push("Done.");
    assert.equal((await chat.send("Go on.")).reason, "done");
    assertSound(chat.file, agent.server);
  };
  return { agent, text: fs.readFileSync(agent.file, "utf8"), open, goOn, warnings };
}

const fileWith = (content) => join(scratchFolder({ "chat.jsonl": content }), "chat.jsonl");

describe("the transcript", () => {
  afterEach(cleanUp);

  it("hides a key and mends a lone surrogate wherever they stand, whatever JSON makes of their characters", () => {
    const log = openLog(join(scratchFolder(), "chat.jsonl"), () => undefined);
    const keys = ["plain-made-up-key", 'made-up"key\\with\tescapes'];
    keys.forEach((key) => log.hide(key));
    for (const [text, logged] of [
      ...keys.map((key) => [key, REDACTED]),
      ["a\ud800", "a\ufffd"],
      ["\udfff", "\ufffd"],
      ["\\ud800 😀", "\\ud800 😀"],
    ]) {
      for (const place of [(each) => ({ field: [each] }), (each) => ({ [each]: 1 })]) {
        const content = [{ type: "tool_use", id: "1", name: "tool", input: place(text) }];
        log.append({ type: "reply", turn: 1, content, stopReason: "", discarded: false, latencyMs: 0 });
        assert.deepEqual(readTranscript(log.file).events.at(-1).content[0].input, place(logged));
      }
    }
  });

  it("goes on after a cut at any byte, keeps the torn part, and runs nothing again", async () => {
    const { agent, text, open, goOn } = await recordedChat();
    const bytes = Buffer.from(text);
    const lineEnds = [...bytes.keys()].filter((index) => bytes[index] === 10);
    const random = fc.sample(fc.nat(bytes.length), { seed: 3, numRuns: 15 });
    // A line is whole with or without its line end, so the cuts alternate between the two.
    const edges = lineEnds.map((end, index) => end + (index % 2));
    for (const length of [0, 1, 20, bytes.indexOf("😀") + 1, ...edges, ...random]) {
      const cut = bytes.subarray(0, length);
      const file = fileWith(cut);
      const chat = open(file);
      await goOn(chat);
      assert.equal(chat.file, file);
      const torn = fs.existsSync(`${file}.torn`)
        ? fs.readFileSync(`${file}.torn`).subarray(0, -1)
        : Buffer.of();
      assert.deepEqual(Buffer.concat([fs.readFileSync(file).subarray(0, length - torn.length), torn]), cut);
    }
    assert.equal(agent.read("runs"), "x\n");
  });

  const atLine = (index, change) => (text) => {
    const lines = text.trimEnd().split("\n");
    return `${lines.toSpliced(index, 1, ...change(lines.at(index))).join("\n")}\n`;
  };
  for (const [name, damage, cause] of [
    ["a broken line", atLine(3, (line) => [line.slice(9)]), /line 4: the line is not valid JSON/],
    ["a broken last line that was fully written", atLine(-1, (line) => [line.slice(9)]), /not valid JSON/],
    ["a deleted line", atLine(3, () => []), /line 4: expected event 3, found 4/],
    ["a doubled line", atLine(3, (line) => [line, line]), /line 5: expected event 4/],
    ["an unknown event", atLine(3, () => ['{"type":"new","seq":3,"at":0}']), /line 4: type/],
    [
      "a field of the wrong type",
      (text) => text.replace('"maxTurns":100', '"maxTurns":"x"'),
      /line 2: maxTurns/,
    ],
    [
      "an edited prompt",
      (text) => text.replace("Do the task", "Do no task"),
      /line 2: hash mismatch: turn 1/,
    ],
    ["an edited result", (text) => text.replace("Created the", "Deleted the"), /hash mismatch: turn 2/],
    ["a result for no call", (text) => text.replace(/(?<="tool_result".*"callId":")/, "x"), /hash mismatch/],
    [
      "an edit and a broken line",
      (text) => `${text.replace("Created the", "Deleted the")}x\n`,
      /not valid JSON/,
    ],
    ["an edited last answer", (text) => text.replace("First answer", "Other answer"), /hash mismatch/],
  ]) {
    it(`with ${name} is left alone, and goes on in a copy`, async () => {
      const { text, open, goOn, warnings } = await recordedChat();
      const file = fileWith(damage(text));
      const copies = [open(file), open(file)];
      await goOn(copies[1]);
      assert.equal(new Set([file, ...copies.map((chat) => chat.file)]).size, 3);
      assert.match(warnings[0], cause);
      assert.equal(fs.readFileSync(file, "utf8"), damage(text));
    });
  }

  for (const [name, content, cause] of [
    ["a newer format", '{"type":"chat","seq":0,"at":0,"version":9}\n', /line 1: .*needs a newer Tally/],
    [
      "a chat that a newer Tally went on with",
      '{"type":"chat","seq":0,"at":0,"version":1}\n{"type":"chat","seq":1,"at":0,"version":9}\n',
      /line 2: .*needs a newer Tally/,
    ],
    ["notes", "Buy milk", /not a Tally transcript/],
    ["a JSON document", '{\n  "type": "chat"\n}\n', /not a Tally transcript/],
    ["another program's log", '{"kind":"x","body":{"type":"chat"}}\n', /not a Tally transcript/],
    ["one line of code", 'send({"type":"chat"})', /not a Tally transcript/],
  ]) {
    it(`refuses ${name}, and touches nothing`, async () => {
      const file = fileWith(content);
      const log = openLog(file, () => {});
      assert.throws(() => log.refresh(), cause);
      assert.throws(() => log.hold(), cause);
      assert.equal(fs.readFileSync(file, "utf8"), content);
      assert.deepEqual(fs.readdirSync(dirname(file)), ["chat.jsonl"]);
    });
  }

  it("reads nothing of a newer format, and still names it when read again", () => {
    const bytes = Buffer.from(
      '{"type":"chat","seq":0,"at":0,"version":9}\n{"type":"resume","seq":1,"at":0,"maxTurns":1}\n',
    );
    const first = parseTranscript(bytes);
    const again = parseTranscript(bytes.subarray(first.validBytes), first.events.length);
    assert.deepEqual([first.events.length, again.events.length], [0, 0]);
    assert.deepEqual([first.damage.kind, again.damage.kind], ["newer", "newer"]);
  });

  it("reads a file of several megabytes as it does a small one, damage included", async () => {
    const agent = await startAgent({ settings: { strategy: "off", profile: { contextWindow: 1e8 } } });
    for (const length of [300_000, 2_500_000, 700_000, 10]) await agent.task(["é".repeat(length)]);
    const text = fs.readFileSync(agent.file, "utf8");
    const read = (content) => {
      const log = openLog(fileWith(content), () => {});
      log.refresh();
      return log.events;
    };
    assert.ok(JSON.stringify(read(`${text}{"type":"us`)) === JSON.stringify(agent.chat.events));
    const { seq } = agent.events("task_end")[2];
    assert.throws(
      () => read(text.replace(`"${"é".repeat(700_000)}"`, '"edited"')),
      new RegExp(`line ${seq + 1}: hash mismatch`),
    );
  });

  it("refuses a folder or a pipe", () => {
    const folder = scratchFolder();
    execFileSync("mkfifo", [join(folder, "pipe")]);
    for (const file of [folder, join(folder, "pipe")])
      assert.throws(() => openLog(file, () => {}).refresh(), /not a regular file/);
  });

  it("goes on after Windows has saved it with a BOM, CRLF and blank lines", async () => {
    const { text, open, goOn, warnings } = await recordedChat();
    await goOn(open(fileWith(`\ufeff${text.replaceAll("\n", "\r\n")}\r\n`)));
    assert.deepEqual(warnings, []);
  });

  it("is private, and equals the live chat", async () => {
    const { agent } = await recordedChat();
    assert.equal(fs.statSync(agent.file).mode & 0o077, 0);
    assert.deepEqual(readTranscript(agent.file).events, agent.chat.events);
  });

  it("takes no event that it could not read back", async () => {
    const agent = await startAgent();
    await assert.rejects(agent.chat.send("Go.", NaN), /Cannot record a user event/);
    assert.equal((await agent.task(["Done."])).reason, "done");
  });

  for (const [name, spoil] of [
    ["deleted", (file) => fs.rmSync(file)],
    ["emptied", (file) => fs.truncateSync(file)],
    ["written by something else", (file) => fs.appendFileSync(file, "x")],
  ]) {
    it(`stops the agent before a call's effect when it is ${name}`, async () => {
      const agent = await startAgent();
      agent.chat.subscribe(({ type }) => type === "reply" && spoil(agent.file));
      await assert.rejects(
        agent.task([write("a")]),
        (error) => error instanceof TranscriptError && error.message.includes(agent.file),
      );
      assert.deepEqual([fs.readdirSync(agent.root), agent.chat.isBusy()], [[], false]);
    });
  }

  it("has one writer at a time, by whatever path, and the other catches up", async () => {
    const { agent, open, goOn } = await recordedChat();
    const link = join(scratchFolder(), "link.jsonl");
    fs.symlinkSync(agent.file, link);
    let others;
    const meddle = async () => {
      others = [agent.file, link].map(open);
      for (const other of others) await assert.rejects(other.send("Me too."), TranscriptBusyError);
      return "Done.";
    };
    assert.equal((await agent.task([meddle])).reason, "done");
    for (const chat of [...others, agent.chat]) await goOn(chat);
    assert.deepEqual(
      agent.events("task_end").map(({ reason }) => reason),
      Array(5).fill("done"),
    );
  });
});
