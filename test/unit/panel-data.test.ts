import assert from "node:assert/strict";
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { longChat } from "../../bench/long-chat";
import { createAnalysis } from "../../src/audit/analysis";
import { auditTurns, hasDrift } from "../../src/audit/audit";
import { plantMiscount } from "../../src/audit/drill";
import { followFile } from "../../src/audit/follow";
import { parseTranscript } from "../../src/transcript/read";
import { describeSources } from "../../src/webview/parts/describe-events";
import { startAgent } from "../support/agent";
import { call } from "../support/model-server";
import { cleanUp, scratchFolder, until } from "../support/scratch";

describe("the drill", () => {
  it("is caught at its own turn and line, whichever count it picks, with every hash intact", () => {
    const events = longChat(20);
    const untouched = structuredClone(events);
    const keys = new Set();
    for (let turn = 1; turn < 20; turn++) {
      for (let count = 0; count < 5; count++) {
        const draws = [(turn - 0.5) / 19, (count + 0.5) / 5];
        const drill = plantMiscount(events, () => draws.shift());
        const audited = auditTurns(drill.events);
        assert.ok(audited.every(({ hashMatches }) => hashMatches));
        assert.deepEqual(
          audited.filter(hasDrift).map((each) => each.turn),
          [drill.turn],
        );
        const [wrong, ...others] = audited[turn].values.filter(({ verdict }) => verdict !== "match");
        assert.ok(`${wrong.key}: ${wrong.sent}`.startsWith(drill.after) && others.length === 0);
        keys.add(wrong.key);
      }
    }
    assert.deepEqual([...keys].sort(), ["plan", "todos", "tool_calls", "turn"]);
    assert.deepEqual(events, untouched);
  });

  it("plants nothing in a chat with no block", () => {
    assert.equal(plantMiscount([]), undefined);
  });
});

describe("a transcript that a panel follows", () => {
  let text;
  before(async () => {
    const agent = await startAgent({ files: { "a.txt": "é" } });
    await agent.task([call("read_file", { path: "a.txt" }), "First answer."]);
    await agent.task(["Last answer."]);
    text = readFileSync(agent.file, "utf8");
  });
  afterEach(cleanUp);

  function follow(content, mayBeNew = false) {
    const file = join(scratchFolder(), "chat.jsonl");
    if (content !== undefined) writeFileSync(file, content);
    const followed = followFile(file, () => {}, mayBeNew);
    followed.refresh();
    return Object.assign(followed, { file });
  }

  for (const [name, spoil] of Object.entries({
    "a sound file": (sound) => sound,
    "blank lines and a bad one": (sound) => `\n${sound.replaceAll("\n", "\r\n \n")}{oops\n`,
    "an edited last answer": (sound) => sound.replace("Last answer", "Other answer"),
    "text after a line's end": (sound) => `${sound.trimEnd()}oops\n`,
    "a newer format": (sound) => sound.replace(/"version":\d+/, '"version":9'),
  })) {
    it(`reads ${name} as one whole reading does, however it arrives`, () => {
      const followed = follow("");
      const pieces = spoil(text).split(/(?<=\n)|(?<="\}|\])(?=\r?\n|oops)|(?="at")/);
      for (const piece of [...pieces, "", "\n"]) {
        appendFileSync(followed.file, piece);
        followed.refresh();
        const { events, damage } = parseTranscript(readFileSync(followed.file));
        assert.deepEqual([followed.analysis.events, followed.analysis.damage], [events, damage]);
      }
      const lines = spoil(text).split("\n");
      for (const event of followed.analysis.events)
        assert.deepEqual(JSON.parse(lines[followed.lineOf(event.seq) - 1]), event);
    });
  }

  it("goes on with its recount as the file grows, and starts again after an edit", async () => {
    const cut = text.indexOf('{"type":"task_end"');
    const followed = follow(text.slice(0, cut));
    const { analysis } = followed;
    appendFileSync(followed.file, text.slice(cut));
    followed.refresh();
    assert.equal(followed.analysis, analysis);
    await until(analysis.isRecounted);
    assert.deepEqual(analysis.audited.map(hasDrift), [false, false, false]);

    writeFileSync(followed.file, text.replace("turn: 2", "turn: 7"));
    followed.refresh();
    await until(followed.analysis.isRecounted);
    assert.deepEqual(followed.analysis.audited.map(hasDrift), [false, true, true]);
  });

  it("says that a file is missing or no file, unless it is a chat that has not begun", () => {
    assert.match(follow(undefined).failure, /does not exist/);
    const chat = follow(undefined, true);
    assert.equal(chat.failure, undefined);
    writeFileSync(chat.file, text);
    chat.refresh();
    rmSync(chat.file);
    chat.refresh();
    assert.match(chat.failure, /does not exist/);
    const folder = followFile(dirname(chat.file), () => {});
    folder.refresh();
    assert.match(folder.failure, /not a regular file/);
  });

  it("ends its recount, whole or at a named event, whatever number was edited in", async () => {
    const { events } = parseTranscript(Buffer.from(text));
    const analyses = [1e300, -1, 0.5].flatMap((at) =>
      events.map((edited) => {
        const analysis = createAnalysis(() => {});
        analysis.add(events.map((event) => (event === edited ? { ...event, at } : event)));
        return analysis;
      }),
    );
    await until(() => analyses.every((analysis) => analysis.isRecounted() || analysis.stuck));
  });

  it("links a source to the turn that it belongs to", () => {
    const { events } = parseTranscript(Buffer.from(text));
    const { callId } = events.find(({ type }) => type === "tool_result");
    events.push({ type: "label", seq: events.length, callId, question: "Why?" });
    const sources = events.filter(({ type }) => ["user", "epoch", "tool_result", "label"].includes(type));
    const { items } = describeSources(
      events,
      sources.map(({ seq }) => seq),
      (seq) => seq + 1,
    );
    assert.deepEqual(
      items.map(({ turn }) => turn),
      [1, 1, 1, 3, 1],
    );
  });
});
