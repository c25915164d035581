import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { keepChanges } from "../../src/undo/changes";
import { call, edit, run, write } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { linesOf, startUndoAgent } from "../support/undo";

const files = { "a.txt": linesOf("one two three four five") };

describe("reviewing changes", () => {
  afterEach(cleanUp);

  it("lists the agent's own lines, a command's too, and not the user's or those of a failed edit", async () => {
    const agent = await startUndoAgent({ files: { ...files, taken: "a file" } });
    await agent.task([
      edit("a.txt", "one", "ONE\nMORE"),
      write("src/new.txt", linesOf("x y z")),
      write("taken/b.txt", "cannot be"),
      run("echo made > out.txt"),
      "Done.",
    ]);
    agent.write({ "a.txt": linesOf("ONE MORE two three four mine mine") });
    await agent.reopen();
    assert.deepEqual(await agent.changes(), ["a.txt +2 -1", "src/new.txt +3 -0", "out.txt +1 -0"]);
    agent.write({ "a.txt": linesOf("one two three four mine mine") });
    assert.deepEqual(await agent.changes(), ["src/new.txt +3 -0", "out.txt +1 -0"]);
  });

  it("reverts one file, tells the model, makes checks stale, and can be undone once", async () => {
    const rules = { ".tally/status.yaml": "checks: [{ name: suite, match: ^true$ }]" };
    const agent = await startUndoAgent({ files: { ...files, ...rules } });
    await agent.task([edit("a.txt", "two\n", ""), write("b.txt", "new\n"), run("true"), "Done."]);
    const reverted = await agent.revert("a.txt");
    assert.deepEqual([agent.read("a.txt"), await agent.changes()], [files["a.txt"], ["b.txt +1 -0"]]);
    await agent.task([write("a.txt", "from memory"), run("true"), "Noted."]);
    const { raw, block } = agent.server.requests.at(-3);
    assert.match(raw, /chose to revert edits of yours.*a\.txt\\": restored; it lacks your edit\\n/);
    assert.match(agent.line('check "suite" ("true")', block), /^stale/);
    assert.match(agent.results().at(-2), /has changed since you read it/);

    await agent.undo(reverted);
    assert.equal(agent.read("a.txt"), linesOf("one three four five"));
    assert.match(agent.notice(), /chose to undo a revert of your edits\.\n"a.txt": restored\n/);
    assert.deepEqual(await agent.changes(), ["a.txt +0 -1", "b.txt +1 -0"]);
    assert.deepEqual((await agent.plan({ kind: "undo_revert", review: reverted.seq })).files, []);
  });

  it("reverts only as far as what was kept, which a rewind still takes back", async () => {
    const agent = await startUndoAgent({ files });
    await agent.task([edit("a.txt", "one", "ONE"), "Done."]);
    await keepChanges(agent.chat, [agent.at("a.txt")]);
    assert.deepEqual(await agent.changes(), []);
    await agent.task([edit("a.txt", "two", "TWO"), "Done."]);
    assert.deepEqual(await agent.changes(), ["a.txt +1 -1"]);
    await agent.revert("a.txt");
    assert.equal(agent.read("a.txt"), linesOf("ONE two three four five"));
    assert.match(agent.notice(), /"a.txt": restored; it lacks 1 of your 2 edits/);
    await agent.rewind(0);
    assert.equal(agent.read("a.txt"), files["a.txt"]);
  });

  it("removes a new file with the folders made for it, and brings it back with its permissions", async () => {
    const agent = await startUndoAgent();
    mkdirSync(agent.at("mine"));
    await agent.task([write("mine/a/b/run.sh", "true\n"), write("mine/a/other.txt", ""), "Done."]);
    chmodSync(agent.at("mine/a/b/run.sh"), 0o700);
    const reverted = await agent.revert("mine/a/b/run.sh");
    assert.deepEqual(readdirSync(agent.at("mine/a")), ["other.txt"]);
    assert.match(agent.notice(), /run.sh": removed/);
    await agent.revert("mine/a/other.txt");
    assert.deepEqual(readdirSync(agent.at("mine")), []);
    await agent.undo(reverted);
    assert.equal(statSync(agent.at("mine/a/b/run.sh")).mode & 0o777, 0o700);
    assert.ok(!existsSync(agent.at("mine/a/other.txt")));
  });

  it("leaves a folder that the user made inside one of the agent's", async () => {
    const agent = await startUndoAgent();
    await agent.task([write("made/a.txt", "a"), "Done."]);
    mkdirSync(agent.at("made/mine"));
    await agent.task([write("made/mine/b.txt", "b"), "Done."]);
    await agent.rewind(0);
    assert.deepEqual(readdirSync(agent.root, { recursive: true }), ["made", "made/mine"]);
  });

  it("calls the undoing of an undo a revert, however often it goes back and forth", async () => {
    const agent = await startUndoAgent({ files });
    await agent.task([edit("a.txt", "one", "ONE"), "Done."]);
    let last = await agent.revert("a.txt");
    for (const kind of ["undo", "redo", "undo", "redo"]) {
      last = await agent.undo(last);
      const [word, told] = kind === "undo" ? ["ONE", /chose to undo a revert/] : ["one", /chose to revert/];
      assert.deepEqual([last.kind, agent.read("a.txt").slice(0, 3)], [kind, word]);
      assert.match(agent.notice(), told);
    }
  });

  it("counts the lines of a change that is spread all over a long file", async () => {
    const content = Array.from({ length: 9000 }, (_, at) => `${at % 10 ? "line" : "old"} ${at}\n`).join("");
    const agent = await startUndoAgent({ files: { "a.txt": content } });
    const everywhere = { path: "a.txt", old_text: "old", new_text: "new", replace_all: true };
    await agent.task([call("edit_file", everywhere), "Done."]);
    assert.deepEqual(await agent.changes(), ["a.txt +900 -900"]);
  });

  it("refuses to restore during a task", async () => {
    const agent = await startUndoAgent({ files });
    const meanwhile = async () => {
      await assert.rejects(agent.revert("a.txt"), /A task is running/);
      return call("read_file", { path: "a.txt" });
    };
    await agent.task([edit("a.txt", "one", "ONE"), meanwhile, "Done."]);
    assert.match(agent.results().at(-1), /ONE/);
  });
});
