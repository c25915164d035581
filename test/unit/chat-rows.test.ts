import assert from "node:assert/strict";
import { announcement } from "../../src/webview/chat/log/announcement";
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
    return { agent, page, rows };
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

  it("leave results, long diffs, inputs and thinking in the host, and hold no request", async () => {
    const { agent, page, rows } = await watchedAgent({ settings: { approval: "all" } });
    const long = "a line of the file\n".repeat(500);
    await agent.task([
      { thinking: long, calls: [call("write_file", { path: "a.txt", content: `${long}last\n` })] },
      calls(call("read_file", { path: "a.txt" }), run(`echo '${long}'`), call("mcp__db__query", { long })),
      call("edit_file", { path: "a.txt", old_text: "last", new_text: "end" }),
      "Done.",
    ]);
    for (const row of page) assert.ok(JSON.stringify(row).length < 600, row.tool ?? row.kind);
    const details = (tool) => rows.details(page.findIndex((row) => row.tool === tool));
    assert.equal(rows.details(1).text, long);
    assert.equal(details("write_file").diff.split("\n").length, 502);
    assert.match(details("read_file").text, /a line of the file/);
    assert.equal(details("run_command").input.command, `echo '${long}'`);
    assert.deepEqual(details("mcp__db__query").input, { long });
    const { file, changes, shortDiff } = page.find(({ tool }) => tool === "edit_file");
    assert.deepEqual(
      [file, changes],
      [
        { path: "a.txt", line: 501 },
        { added: 1, removed: 1 },
      ],
    );
    assert.match(shortDiff, /-last\n\+end$/);
  });

  it("give a screen reader the reply without its markup, or why the task ended", async () => {
    const { agent, page } = await watchedAgent();
    await agent.task(["# Fixed\n\nIt is **done**:\n\n- `a` works"]);
    assert.equal(
      announcement(page, page.length - 1, true),
      "Tally has replied.\nFixed\nIt is done:\na works",
    );
    await agent.task([{ status: 400, message: "No such model" }]);
    assert.match(announcement(page, page.length - 1, true), /^The task ended early\.\n.*No such model/);
  });
});
