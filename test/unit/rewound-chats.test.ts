import assert from "node:assert/strict";
import { startAgent } from "../support/agent";
import { call, run, todos } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const files = { "a.txt": "one", "package.json": '{ "scripts": { "test": "true" } }' };
const rewind = (agent, to) =>
  agent.chat.amend(async ({ log }) => log.append({ type: "rewind", to, files: [] }));
const sent = (agent) => JSON.stringify(agent.server.requests.at(-1).body.messages);

/** Two tasks, and then a rewind to before the second. */
async function rewoundChat(settings = {}) {
  const agent = await startAgent({ files, settings });
  const open = todos(["Kept", "in_progress"]);
  await agent.task([open, call("read_file", { path: "a.txt" }), "First answer."], {
    prompt: "First task.",
  });
  const later = todos(["Kept", "completed"], ["Later", "completed"]);
  await agent.task([run("npm test"), later, "Second answer."], { prompt: "Second task." });
  return { agent, event: await rewind(agent, agent.events("user")[1].seq) };
}

describe("a rewound chat", () => {
  afterEach(cleanUp);

  for (const strategy of ["append", "replace", "off"]) {
    it(`sends only the active branch, under ${strategy}, also once it is reopened`, async () => {
      const { agent } = await rewoundChat({ strategy });
      await agent.reopen();
      await agent.task(["Third answer."], { prompt: "Third task." });
      assert.match(sent(agent), /First task.*First answer.*Third task/);
      assert.doesNotMatch(sent(agent), /Second|Later/);
      assert.equal(agent.events("epoch").at(-1).reason, "the chat was rewound");
    });
  }

  it("has the earlier plan, all of the counts, stale checks and unread files", async () => {
    const { agent } = await rewoundChat();
    await agent.task([call("write_file", { path: "a.txt", content: "two" }), "Third answer."]);
    assert.match(agent.line("todos"), /^0\/1 completed\n {2}1 in_progress "Kept"$/);
    assert.equal(agent.line("turn"), "8");
    assert.match(agent.line("tool_calls"), /^5 /);
    assert.match(agent.line('check "npm test"'), /^stale, passed at turn 4; the chat was rewound since/);
    assert.match(agent.results().at(-1), /you have not read it/);
    await agent.task([run("npm test"), "Checked."]);
    assert.match(agent.line('check "npm test"'), /^passed at turn 9; nothing changed since/);
  });

  it("comes back whole when the rewind is undone", async () => {
    const { agent, event } = await rewoundChat();
    await agent.task(["Third answer."], { prompt: "Third task." });
    await rewind(agent, event.seq);
    assert.equal(agent.chat.state.facts.plan.current().todos.length, 2);
    await agent.task(["Fourth answer."], { prompt: "Fourth task." });
    assert.match(sent(agent), /First task.*Second task.*Second answer.*Fourth task/);
    assert.doesNotMatch(sent(agent), /Third/);
  });

  it("starts afresh from its first message, and has no task to go on with", async () => {
    const { agent } = await rewoundChat();
    await rewind(agent, agent.events("user")[0].seq);
    await assert.rejects(agent.chat.resume(), /no task to go on with/);
    await agent.task(["Anew."], { prompt: "Another task." });
    assert.doesNotMatch(sent(agent), /First|Kept/);
  });
});
