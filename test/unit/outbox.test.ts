import assert from "node:assert/strict";
import { createOutbox } from "../../src/agent/input/outbox";
import { assertSound, startAgent } from "../support/agent";
import { readPages, startSmall } from "../support/long-chats";
import { call } from "../support/model-server";
import { cleanUp, until } from "../support/scratch";

const LOOK = call("find_files", { pattern: "*" });

/** An outbox on a real chat, run as the editor runs it. */
async function withOutbox(start = startAgent, options = {}) {
  const [warnings, refused] = [[], []];
  const agent = await start({ host: { onWarning: (warning) => warnings.push(warning) }, ...options });
  const outbox = createOutbox(agent.chat, [], {
    async run(task) {
      await task(agent.chat).catch((error) => warnings.push(error.message));
      outbox.moveOn();
    },
    onChange: () => undefined,
    onRefused: ({ message }) => refused.push(message.text),
  });
  return {
    agent,
    outbox,
    warnings,
    refused,
    /** A step that the user types these during. */
    typing:
      (step, ...typed) =>
      () => {
        for (const [text, due, mentions] of typed) outbox.add({ text, mentions }, due);
        return step;
      },
    async play(steps, text = "Begin.") {
      agent.server.script.push(...steps);
      outbox.add({ text }, "turn");
      await until(() => !agent.chat.isBusy() && outbox.all().every(({ due }) => due === "held"));
      assert.deepEqual([agent.server.rejections, agent.server.script], [[], []]);
      if (agent.server.requests.length > 0) assertSound(agent.file, agent.server);
    },
    said: () =>
      agent.chat.events.flatMap(({ type, text }) => (/^(user|steer)$/.test(type) ? `${type} ${text}` : [])),
    held: () => outbox.all().map(({ message }) => message.text),
  };
}

describe("messages written while a task runs", () => {
  afterEach(cleanUp);

  it("steer it after the round's results, or wait their turn as tasks", async () => {
    const { agent, typing, play, said, held } = await withOutbox();
    const typed = [
      ["Later.", "end"],
      ["Use <agent_status> tabs.", "turn"],
      ["Last.", "end"],
    ];
    await play([typing(LOOK, ...typed), "One.", "Two.", "Three."]);
    assert.deepEqual(said(), [
      "user Begin.",
      "steer Use <(quoted)agent_status> tabs.",
      "user Later.",
      "user Last.",
    ]);
    assert.match(agent.server.requests[1].raw, /"tool_result".*<agent_status>.*tabs\./);
    assert.doesNotMatch(agent.server.requests[1].raw, /Later\./);
    assert.deepEqual(held(), []);
  });

  it("get an answer in the same task when they come during its last reply", async () => {
    const { agent, typing, play, said } = await withOutbox();
    await play([typing("Done.", ["One more thing.", "turn"]), "That too."]);
    assert.deepEqual([said().at(-1), agent.events("task_end").length], ["steer One more thing.", 1]);
  });

  for (const strategy of ["auto", "off"]) {
    it(`cost a finished task no further turn if they are refused (${strategy})`, async () => {
      const { agent, typing, play, held } = await withOutbox(startAgent, { settings: { strategy } });
      await play([typing("Done.", ["A", "turn", [{ kind: "file", path: "gone.txt" }]])]);
      assert.deepEqual(
        [agent.chat.state.end.reason, agent.events("request").length, held()],
        ["done", 1, ["A"]],
      );
    });
  }

  it("begin a new task when the last had no turn left for them", async () => {
    const { typing, play, said } = await withOutbox(startAgent, { settings: { maxTurns: 1 } });
    await play([typing("Done.", ["One more thing.", "turn"]), "That too."]);
    assert.equal(said().at(-1), "user One more thing.");
  });

  for (const [reason, ending, settings] of [
    ["stopped", (agent) => (agent.chat.stop(), "Unheard.")],
    ["error", () => ({ status: 400 })],
    ["max_turns", () => LOOK, { maxTurns: 1 }],
  ]) {
    it(`are held when it ends as ${reason}, and go only when the user says`, async () => {
      const { agent, outbox, typing, play, said, held } = await withOutbox(startAgent, { settings });
      await play([() => (typing(undefined, ["A", "turn"], ["B", "end"])(), ending(agent))]);
      assert.equal(agent.chat.state.end.reason, reason);
      await play(["Other."], "Another task.");
      assert.deepEqual(
        [held(), said()],
        [
          ["A", "B"],
          ["user Begin.", "user Another task."],
        ],
      );
      agent.server.script.push("For B.");
      outbox.reschedule(outbox.all()[1].id, "turn");
      await until(() => agent.events("task_end").length === 3);
      assert.deepEqual([held(), said().at(-1)], [["A"], "user B"]);
    });
  }

  it("are not sent once taken back, and follow a change of mind", async () => {
    const { outbox, typing, play, said } = await withOutbox();
    const step = () => {
      typing(undefined, ["Gone.", "turn"], ["Put off.", "turn"], ["Hurried.", "end"])();
      const [gone, putOff, hurried] = outbox.all().map(({ id }) => id);
      assert.equal(outbox.takeBack(gone).message.text, "Gone.");
      outbox.reschedule(putOff, "end");
      outbox.reschedule(hurried, "turn");
      return LOOK;
    };
    await play([step, "One.", "Two."]);
    assert.deepEqual(said(), ["user Begin.", "steer Hurried.", "user Put off."]);
  });

  it("are held with the cause if refused, which ends no task but stops the queue", async () => {
    const { agent, typing, play, held, refused } = await withOutbox();
    const missing = [{ kind: "file", path: "gone.txt" }];
    await play([typing(LOOK, ["A", "turn", missing], ["B", "end", missing], ["C", "end"]), "Done."]);
    await until(() => refused.length > 0);
    assert.deepEqual([agent.chat.state.end.reason, held(), refused], ["done", ["A", "B", "C"], ["B"]]);
  });

  it("are not taken for sent when another window has written to the chat meanwhile", async () => {
    const { agent, outbox, held, refused } = await withOutbox();
    const { chat } = agent;
    await agent.reopen();
    await agent.task(["Done there."]);
    await agent.chat.close();
    agent.chat = chat;
    outbox.add({ text: "Mine.", mentions: [{ kind: "file", path: "gone.txt" }] }, "turn");
    await until(() => !chat.isBusy() && outbox.all().every(({ due }) => due === "held"));
    assert.deepEqual([held(), refused], [["Mine."], ["Mine."]]);
  });

  it("stay in view through compactions, with the message that began the task", async () => {
    const { agent, typing, play } = await withOutbox(startSmall);
    await play([typing(LOOK, ["Never touch the footer.", "turn"]), ...readPages(14), "Read."]);
    assert.ok(agent.views().length > 0);
    assert.match(agent.sent(), /"Begin\.".*"Never touch the footer\."/);
  });

  it("leave /compact for the task's end, and go on after it", async () => {
    const { agent, typing, play, said, warnings } = await withOutbox(startAgent, {
      files: { "a.txt": "Some words.\n".repeat(2000) },
    });
    agent.server.onSideRequest = "It was read.";
    const read = call("read_file", { path: "a.txt" });
    await play([typing(read, ["/compact", "turn"], ["Next.", "end"]), LOOK, "Read.", "Went on."]);
    assert.deepEqual([said(), warnings], [["user Begin.", "user Next."], []]);
    assert.equal(agent.events("epoch").filter(({ view }) => view).length, 1);
  });
});
