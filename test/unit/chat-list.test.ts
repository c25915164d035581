import assert from "node:assert/strict";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { openChatStore } from "../../src/editor/chat-store";
import { openDraftStore } from "../../src/editor/compose/store";
import { chatAsMarkdown } from "../../src/editor/history/markdown";
import { listChatFiles, summarize, titleOf } from "../../src/editor/history/summaries";
import { openLog } from "../../src/transcript/log";
import { write } from "../support/model-server";
import { cleanUp, onCleanup, scratchFolder } from "../support/scratch";
import { startUndoAgent } from "../support/undo";

const summaryOf = (file) => summarize({ file, changed: new Date() });
const listed = async (...folders) => Promise.all((await listChatFiles(...folders)).map(summarize));

describe("a listed chat", () => {
  afterEach(cleanUp);

  it("takes its title from the first message that stands, through a rewind, its undo and an edit", async () => {
    const agent = await startUndoAgent();
    const titles = async () => [(await summaryOf(agent.file)).title, titleOf(agent.chat.events)];
    const rewindTo = (to) => agent.chat.amend(async ({ log }) => log.append({ type: "rewind", to }));
    await agent.task([write("a.txt", "a"), "Done."], { prompt: "Mistyped" });
    const { seq: first } = agent.events("user")[0];
    const rewind = await rewindTo(first);
    assert.deepEqual(await titles(), ["Chat with no messages", undefined]);
    await rewindTo(rewind.seq);
    assert.deepEqual(await titles(), ["Mistyped", "Mistyped"]);
    await rewindTo(first);
    await agent.task(["Done."], { prompt: "Corrected" });
    await agent.task(["Done."], { prompt: "Second" });
    await rewindTo(agent.events("user")[2].seq);
    assert.deepEqual(await titles(), ["Corrected", "Corrected"]);
    assert.match(chatAsMarkdown(agent.chat.events), /^# Corrected\n/);
  });

  it("keeps its date when it is renamed", async () => {
    const folder = scratchFolder({ "old.jsonl": fs.readFileSync("test/fixtures/chat-v1.jsonl") });
    const log = openLog(join(folder, "old.jsonl"), () => undefined);
    log.refresh();
    const { at } = log.events.findLast(({ type }) => type === "reply");
    log.append({ type: "title", text: "Renamed" });
    const [{ title, date }] = await listed(folder);
    assert.deepEqual([title, date], ["Renamed", new Date(at)]);
  });
});

describe("the windows on one folder", () => {
  afterEach(cleanUp);
  const chat = fs.readFileSync("test/fixtures/chat-v1.jsonl");
  /** What version 0.1 kept for the window that the editor gave this storage folder. */
  const released = (slot, name) => ({
    [`${slot}/tally/chats/${name}.jsonl`]: chat,
    [`${slot}/tally/chats/current`]: `${name}.jsonl`,
    [`${slot}/tally/draft/text.json`]: JSON.stringify({ text: `Draft ${name}`, version: 1 }),
  });
  function openWindow(root, slot) {
    const store = openChatStore(join(root, slot, "tally"));
    onCleanup(store.dispose);
    const draft = openDraftStore(store.draftFolder, assert.fail);
    return { store, draft, text: draft.load().text, chat: basename(store.lastFile(), ".jsonl") };
  }

  it("list the chats that each stored apart, and none of another folder", async () => {
    const root = scratchFolder({
      ...released("-7a", "one"),
      ...released("-7a-2", "two"),
      ...released("-7ab", "other"),
    });
    for (const slot of ["-7a", "-7a-1"]) {
      const files = await listChatFiles(...openWindow(root, slot).store.folders());
      assert.deepEqual(files.map(({ file }) => basename(file)).sort(), ["one.jsonl", "two.jsonl"]);
    }
  });

  it("each get back the draft and the chat that version 0.1 stored", () => {
    const root = scratchFolder({ ...released("id", "one"), ...released("id-1", "two") });
    assert.deepEqual(
      ["id", "id-1"].map((slot) => openWindow(root, slot)).map(({ text, chat }) => [text, chat]),
      [
        ["Draft one", "one"],
        ["Draft two", "two"],
      ],
    );
  });

  it("hand a closed window's draft to one whose box is empty, and never over another draft", () => {
    const root = scratchFolder({ ...released("id", "one"), ...released("id-1", "two") });
    openWindow(root, "id").store.dispose();
    const again = openWindow(root, "id");
    assert.equal(again.text, "Draft one");
    again.draft.saveText("");
    again.store.dispose();
    const { text, chat } = openWindow(root, "id");
    assert.deepEqual([text, chat], ["Draft two", "one"]);
  });

  it("keep their drafts apart when the editor gives them one storage folder", () => {
    const root = scratchFolder(released("id", "one"));
    assert.deepEqual([openWindow(root, "id").text, openWindow(root, "id").text], ["Draft one", ""]);
  });

  it("get the draft back after a crash, though another program now has the process id", () => {
    const root = scratchFolder({
      ...released("id", "one"),
      "id/tally/window": "",
      "id/tally/window.lock": String(process.ppid),
    });
    fs.utimesSync(join(root, "id/tally/window"), 1000, 1000);
    assert.equal(openWindow(root, "id").text, "Draft one");
  });
});
