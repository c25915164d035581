import assert from "node:assert/strict";
import { chatAsMarkdown } from "../../src/editor/history/markdown";
import { announcement } from "../../src/webview/chat/log/announcement";
import { createRows } from "../../src/webview/chat/rows";
import { call, calls, read, run, todos, write } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { startUndoAgent } from "../support/undo";

describe("the rows of the chat", () => {
  afterEach(cleanUp);

  /** `page` has only the rows that each event was said to change, as the webview has. */
  async function watchedAgent(options) {
    const agent = await startUndoAgent(options);
    const [rows, page] = [createRows(), []];
    agent.chat.subscribe((event) => {
      if (event.type === "rewind") page.length = 0;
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

  it("say why a call was refused and which went past a limit, as does the export", async () => {
    const counter = (name, atLimit) =>
      `  - { name: "<${name}>", tool: run_command, match: { command: "echo ${name}*" }, limit: 1, at_limit: ${atLimit} }\n`;
    const { agent, page } = await watchedAgent({
      files: { ".tally/status.yaml": `counters:\n${counter("hard", "block")}${counter("soft", "warn")}` },
      settings: { approval: "ask" },
      host: {
        approve: async ({ access }) => ({ allowed: access.command !== "touch no", reason: 'Use "C:\\new".' }),
      },
    });
    const lines = ["echo hard", "echo hard", "echo soft", "echo soft", "touch no"];
    await agent.task([calls(...lines.map((line) => run(line))), "Done."]);
    assert.deepEqual(
      page.filter(({ kind }) => kind === "call").map(({ why, warnings }) => why ?? warnings),
      [
        undefined,
        'This would be call 2, and the workspace limits "<hard>" to 1. Nothing was run.',
        undefined,
        ['Past the limit on "<soft>": call 2 of 1.'],
        'You declined: Use "C:\\new".',
      ],
    );
    assert.match(
      chatAsMarkdown(agent.chat.events),
      /limits "\\<hard>" to 1.*Past the limit on "\\<soft>".*You declined: Use/s,
    );
  });

  it("show names without escapes, and leave a file's and a program's backslashes alone", async () => {
    const source = String.raw`"\u003c\n"`;
    const { agent, page, rows } = await watchedAgent({ files: { "source.js": source } });
    await agent.task([
      calls(
        write("<a>.txt", "a"),
        read("<b>.txt"),
        call("mcp__db__query", { sql: 'a "b"\nc' }),
        todos(["Fix <div>", "pending"], ["Test <p>", "completed", "false < source.js"]),
      ),
      "Done.",
    ]);
    const shown = () => [...page.keys()].map((index) => rows.details(index).text ?? "");
    assert.deepEqual(page.at(-1).receipt.openTodos[0], "Fix <div>");
    assert.equal(page[4].subject, 'sql: "a "b"↵c"');
    assert.match(shown().join(), /wrote "<a>\.txt".*"<b>\.txt" does not exist.*"false < source\.js"/s);
    assert.doesNotMatch(JSON.stringify([page, shown(), chatAsMarkdown(agent.chat.events)]), /u003c/);
    await agent.task([calls(read("source.js"), run("cat source.js; false")), "Done."]);
    assert.equal(shown().filter((text) => text.includes(source)).length, 2);
  });

  it("warn of a broken rules file before the first turn, through a rewind, until it is mended", async () => {
    const rules = (key) => ({ ".tally/status.yaml": `counters:\n  - { name: a, tool: job, ${key}: 3 }` });
    const { agent, page } = await watchedAgent({ files: rules("limt") });
    const problems = () => page.flatMap(({ problem }) => problem ?? []);
    await agent.task(["One."]);
    assert.deepEqual([page[1].kind, page[2].kind], ["rules", "turn"]);
    await agent.task(["Two."]);
    for (const message of [1, 0]) {
      assert.equal(problems().length, 1);
      await agent.rewind(message);
    }
    assert.match(problems()[0].message, /limt/);
    agent.write(rules("limit"));
    await agent.chat.lookForChanges();
    assert.deepEqual(problems(), []);
  });

  it("offer Undo for just those reverts that can still be taken back", async () => {
    const { agent, page } = await watchedAgent();
    const offered = () => page.filter(({ undoable }) => undoable?.length).map(({ event }) => event.seq);
    await agent.task([calls(write("a.txt", "a"), write("b.txt", "b")), "Done."]);
    const [a, b] = [await agent.revert("a.txt"), await agent.revert("b.txt")];
    assert.deepEqual(offered(), [a.seq, b.seq]);
    const undone = await agent.undo(a);
    assert.deepEqual(offered(), [b.seq, undone.seq]);
    const again = await agent.revert("a.txt");
    assert.deepEqual(offered(), [b.seq, again.seq]);
    assert.deepEqual((await agent.plan({ kind: "undo_revert", review: undone.seq })).files, []);
  });

  it("list a todo on the receipt for as long as it is open", async () => {
    const { agent, page } = await watchedAgent();
    await agent.task([todos(["A", "pending"], ["B", "pending"]), "Done."]);
    const end = page.length - 1;
    const [a, b] = agent.chat.state.facts.plan.current().todos.map(({ key }) => key);
    for (const [edit, open] of [
      [{ action: "tick", key: a }, ["B"]],
      [{ action: "reopen", key: a }, ["A", "B"]],
      [{ action: "remove", key: b }, ["A"]],
      [{ action: "add", title: "C" }, ["A"]],
    ]) {
      agent.chat.editTodo(edit);
      assert.deepEqual(page[end].receipt.openTodos, open, edit.action);
    }
  });

  it("stop warning of a file once it is restored, and of a todo once it is ticked", async () => {
    const { agent, page } = await watchedAgent();
    await agent.task([calls(write("a.txt", "a"), todos(["<A>", "pending"], ["B", "pending"])), "Done."]);
    const end = page.length - 1;
    agent.chat.editTodo({ action: "tick", key: agent.chat.state.facts.plan.current().todos[0].key });
    assert.deepEqual(page[end].receipt.openTodos, ["B"]);
    agent.write({ "a.txt": "mine" });
    const left = () => page.flatMap((row) => row.left ?? []).map(({ path }) => path);
    await agent.rewind(0);
    assert.deepEqual(left(), ["a.txt"]);
    await agent.revert("a.txt", { force: true });
    assert.deepEqual(left(), []);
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
