import assert from "node:assert/strict";
import { createCipheriv } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sharedStore } from "../../src/record/store/shared";
import { openStore, packsIn } from "../../src/record/store/store";
import { sweep, sweepIfDue } from "../../src/record/store/sweep";
import { sha256 } from "../../src/text/hash";
import { folderBeside } from "../../src/transcript/companions";
import { deleteChatFiles } from "../../src/undo/delete";
import { edit, run, write } from "../support/model-server";
import { cleanUp, scratchFolder, scratchHome, setVariables, writeFiles } from "../support/scratch";
import { startUndoAgent } from "../support/undo";

/** The same on every run, and hard to compress. */
const noise = (seed, length) =>
  createCipheriv("aes-128-ctr", Buffer.alloc(16, seed), Buffer.alloc(16)).update(Buffer.alloc(length));
const storedFiles = () =>
  fs
    .readdirSync(sharedStore(), { recursive: true })
    .map((name) => join(sharedStore(), name))
    .filter((file) => fs.statSync(file).isFile());
const storedBytes = () => storedFiles().reduce((sum, file) => sum + fs.statSync(file).size, 0);
const isStored = async (text) => !!(await openStore(sharedStore()).read(sha256(text)));
const GONE = "its copy is gone from Tally's store, which keeps the newest 2 GB";

describe("the store", () => {
  let home;
  beforeEach(() => (home = scratchHome()));
  afterEach(cleanUp);

  it("has both versions before an edit is made, for the owner alone", async () => {
    fs.mkdirSync(join(home, ".tally"), { mode: 0o755 });
    const agent = await startUndoAgent({ files: { a: "old" } });
    const copy = scratchFolder();
    let atSnapshot;
    agent.chat.subscribe(({ type }) => {
      if (type !== "snapshot") return;
      atSnapshot = agent.read("a");
      fs.cpSync(sharedStore(), copy, { recursive: true });
    });
    await agent.task([edit("a", "old", "new"), "Done."]);
    const stored = async (text) => String(await openStore(copy).read(sha256(text)));
    assert.deepEqual([atSnapshot, await stored("old"), await stored("new")], ["old", "old", "new"]);
    const modeOf = (file) => fs.statSync(file).mode & 0o777;
    assert.equal(modeOf(join(home, ".tally")), 0o700);
    assert.deepEqual([...new Set(storedFiles().map(modeOf))], [0o600]);
  });

  it("grows little with twenty small edits of a large file, and not with a second chat", async () => {
    const text = noise(1, 1.5e6).toString("base64").replace(/.{76}/g, "$&\n");
    const agent = await startUndoAgent({ files: { a: text } });
    const inserts = Array.from({ length: 20 }, (_, at) => `sed '${at * 1300 + 1}s/^/x/' a > t; mv t a`);
    await agent.task([{ calls: inserts.map((line) => run(line)) }, "Done."]);
    await agent.chat.close();
    const size = storedBytes();
    assert.ok(size < 2 * text.length, `${size} bytes`);
    const second = await startUndoAgent({ files: { b: text } });
    await second.task([run("rm b"), "Done."]);
    assert.ok(storedBytes() < size + 10_000);
    await agent.reopen();
    await Promise.all([agent.rewind(0), second.rewind(0)]);
    assert.ok(agent.read("a") === text && second.read("b") === text);
  });

  it("stops an edit that it cannot keep, and lets a command run with a warning", async () => {
    writeFiles(home, { ".tally/store": "in the way" });
    const warnings = [];
    const agent = await startUndoAgent({
      files: { a: "old" },
      host: { onWarning: (text) => warnings.push(text) },
    });
    await agent.task([edit("a", "old", "new"), write("b", "new"), run("touch c"), "Done."]);
    for (const result of agent.results().slice(0, 2))
      assert.match(result, /not written: no snapshot could be kept/);
    assert.deepEqual([agent.read("a"), fs.readdirSync(agent.root)], ["old", ["a", "c"]]);
    assert.match(warnings.join(), /What commands change cannot be undone/);
  });

  it("lies beside the transcript when there is no home folder to write in", async () => {
    setVariables({ HOME: join(scratchFolder({ file: "" }), "file") });
    const agent = await startUndoAgent({ files: { a: "old" } });
    await agent.task([run("rm a"), "Done."]);
    await agent.rewind(0);
    assert.equal(agent.read("a"), "old");
    assert.deepEqual(fs.readdirSync(folderBeside(agent.file, "snapshots")), ["store"]);
  });

  it("uses no damaged copy, and is mended by the next edit of that content", async () => {
    const agent = await startUndoAgent({ files: { a: "old", b: "old" } });
    await agent.task([edit("a", "old", "new"), "Done."]);
    await agent.reopen();
    for (const file of storedFiles().filter((each) => each.endsWith(".pack")))
      fs.writeFileSync(file, fs.readFileSync(file).reverse());
    fs.rmSync(join(sharedStore(), "swept"));
    assert.deepEqual((await agent.revert("a", { force: true })).left, [{ path: "a", why: GONE }]);
    await agent.task([edit("b", "old", "other"), "Done."]);
    await agent.revert("a");
    assert.equal(agent.read("a"), "old");
  });

  it("copies the files again when it is deleted under an open chat", async () => {
    const agent = await startUndoAgent({ files: { a: "old" } });
    await agent.task([run("touch b"), "Done."]);
    await agent.reopen();
    await agent.task([run("touch c"), "Done."]);
    fs.rmSync(sharedStore(), { recursive: true, maxRetries: 5 });
    await agent.task([run("rm a"), "Done."]);
    await agent.rewind(2);
    assert.equal(agent.read("a"), "old");
  });

  it("loses for good what only a deleted chat used, and nothing of another's", async () => {
    const doomed = await startUndoAgent({ files: { a: "only its", b: "shared", c: "only seen" } });
    const other = await startUndoAgent({ files: { a: "shared", b: "not yet touched" } });
    await doomed.task([run("rm a b"), write("d", "only written"), "Done."]);
    await other.task([run("rm a"), "Done."]);
    await doomed.chat.close();
    await deleteChatFiles(doomed.file);
    const texts = ["only its", "only seen", "only written", "shared"];
    assert.deepEqual(await Promise.all(texts.map(isStored)), [false, false, false, true]);
    await other.task([run("rm b"), "Done."]);
    await other.rewind(0);
    assert.deepEqual(["a", "b"].map(other.read), ["shared", "not yet touched"]);
    await other.chat.close();
    await deleteChatFiles(other.file);
    assert.deepEqual(fs.readdirSync(packsIn(sharedStore())), []);
  });

  it("lets the oldest copies go past its budget, and says so", async () => {
    const agents = [];
    for (const seed of [1, 2, 3]) {
      const agent = await startUndoAgent({ files: { a: noise(seed, 400_000) } });
      await agent.task([run("rm a"), "Done."]);
      await agent.reopen();
      agents.push(agent);
      await sleep(20);
    }
    const store = openStore(sharedStore());
    await store.sync();
    await sweepIfDue(store, 0, 1_300_000);
    assert.ok(storedBytes() > 1_200_000);
    await sweepIfDue(store, 0, 1_100_000);
    assert.ok(storedBytes() < 1_000_000);
    const lefts = [];
    for (const agent of agents) lefts.push((await agent.rewind(0)).left);
    assert.deepEqual(lefts, [[{ path: "a", why: GONE }], [], []]);
  });

  it("loses nothing to sweeps that run all through a task", async () => {
    const names = [..."abcdefgh"];
    const agent = await startUndoAgent({ files: Object.fromEntries(names.map((name) => [name, name])) });
    let isOver = false;
    const sweeping = (async () => {
      for (; !isOver; await sleep(25)) await sweep(sharedStore());
    })();
    const steps = names.flatMap((name) => [edit(name, name, `${name}2`), run(`echo 3 >> ${name}`)]);
    await agent.task([...steps, "Done."]).finally(() => (isOver = true));
    await sweeping;
    await sweep(sharedStore());
    await agent.rewind(0);
    assert.deepEqual(names.map(agent.read), names);
  });

  it("restores from the snapshots that a release kept beside its transcript, and leaves them", async () => {
    const agent = await startUndoAgent({ files: { a: "old" } });
    await agent.task([edit("a", "old", "new"), "Done."]);
    await agent.reopen();
    fs.rmSync(sharedStore(), { recursive: true });
    const beside = folderBeside(agent.file, "snapshots");
    writeFiles(beside, { [sha256("old")]: "damaged", [sha256("new")]: "new" });
    assert.deepEqual(await agent.changes(), ["a its snapshot is damaged"]);
    writeFiles(beside, { [sha256("old")]: "old" });
    await sweep(sharedStore(), 0);
    await agent.rewind(0);
    assert.deepEqual([agent.read("a"), fs.readdirSync(beside).length], ["old", 2]);
  });
});
