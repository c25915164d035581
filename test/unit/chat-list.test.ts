import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { chatAsMarkdown } from "../../src/editor/history/markdown";
import { listChatFiles, summarize, titleOf } from "../../src/editor/history/summaries";
import { openLog } from "../../src/transcript/log";
import { write } from "../support/model-server";
import { cleanUp, scratchFolder } from "../support/scratch";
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
