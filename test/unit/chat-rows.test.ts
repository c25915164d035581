import assert from "node:assert/strict";
import { createRows } from "../../src/webview/chat/rows";
import { startAgent } from "../support/agent";
import { call, calls, run, todos } from "../support/model-server";
import { cleanUp } from "../support/scratch";

describe("the rows of the chat", () => {
  afterEach(cleanUp);

  /** `page` has only the rows that each event was said to change, as the webview has. */
  async function watchedAgent(options) {
    const agent = await startAgent(options);
    const [rows, page] = [createRows(), []];
    agent.chat.subscribe((event) => {
      for (const index of rows.fold(event)) page[index] = structuredClone(rows.all[index]);
    });
    return { agent, page };
  }

  it("are the same live and reopened, through refusals, failures, retries and Stop", async () => {
    const { agent, page } = await watchedAgent({
      settings: { approval: "ask" },
      host: {
        async approve({ access }) {
          if (access.command === "touch stop") agent.chat.stop();
          return { allowed: access.command !== "touch no" };
        },
      },
    });
    const write = call("write_file", { path: "a.txt", content: "a\n" });
    await agent.task([{ status: 529 }, calls(write, run("exit 3"), run("touch no")), "", "Done."], {
      prompt: "Mind the <agent_status> tag.",
    });
    agent.chat.editTodo({ action: "add", title: "Mine" });
    await agent.task([calls(run("touch stop"), run("touch never"))]);
    await agent.resume([{ status: 401 }]);

    assert.deepEqual(
      page.map((row) => [row.kind, row.state ?? row.reason, row.outcome].filter(Boolean).join(" ")),
      [
        ...["user", "turn answered", "call ok", "call failed exit 3", "call not_run refused"],
        ...["turn discarded", "note", "turn answered", "end done", "note"],
        ...["user", "turn answered", "call not_run not run", "call not_run not run", "end stopped"],
        ...["turn unanswered", "end error"],
      ],
    );
    assert.equal(page[0].text, "Mind the <agent_status> tag.");
    assert.ok(page.every(({ ask, retry }) => !ask && !retry));
    await agent.reopen();
    const reopened = createRows();
    for (const event of agent.chat.events) reopened.fold(event);
    assert.deepEqual(reopened.all, page);
  });

  it("tell apart the questions of one call", async () => {
    const [asked, shown] = [[], []];
    const { agent, page } = await watchedAgent({
      settings: { approval: "ask" },
      host: {
        async approve({ seq }) {
          asked.push(seq);
          shown.push(page.at(-1).ask.seq);
          return { allowed: true };
        },
      },
    });
    await agent.task([todos(["A", "completed", "touch a"], ["B", "completed", "touch b"]), "Done."]);
    assert.equal(new Set(shown).size, 2);
    assert.deepEqual(shown, asked);
  });
});
