import assert from "node:assert/strict";
import chinese from "../../l10n/bundle.l10n.zh-cn.json";
import { createTurnStats } from "../../src/context/turn-stats";
import { setBundle } from "../../src/text/l10n";
import { contextReporter } from "../../src/webview/inspector/context-report";
import { readPage, RULE, startSmall } from "../support/long-chats";
import { call } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const talk = (count, first = 0) =>
  Array.from({ length: count }, (_, n) => ({
    text: `Thought ${first + n}. ${"More words. ".repeat(100)}`,
    calls: [readPage(first + n)],
  }));

describe("stored against visible", () => {
  let agent;
  const ask = (turn, query = {}) =>
    contextReporter(
      agent.chat.events,
      agent.events("request")[turn - 1],
      agent.turns()[turn - 1].body,
    )({ turn, search: "", limit: 1000, ...query });

  before(async () => {
    agent = await startSmall({
      files: { "AGENTS.md": "Use tabs.", ".tally/memory.md": "Prices are in cents." },
    });
    await agent.task([...talk(14), "Done."], { prompt: RULE });
    agent.server.onSideRequest = { status: 500 };
    await agent.task([...talk(14, 14), "Done."]);
  });
  after(cleanUp);

  it("places every record of every turn as the request that was sent has it", () => {
    const sights = new Set();
    for (let turn = 1; turn <= 30; turn++) {
      const { raw } = agent.turns()[turn - 1];
      const reads = ask(turn).rows.filter(({ title }) => title.startsWith("read_file"));
      assert.equal(reads.length, turn - 1 - Number(turn > 15));
      for (const { title, sight, cost, reason } of reads) {
        const page = /\d+/.exec(title)[0];
        sights.add(sight);
        assert.equal(raw.includes(`marker${page}x`), sight === "visible", `${title} at turn ${turn}`);
        assert.equal(raw.includes(`Thought ${page}.`), sight === "visible" || sight === "stubbed");
        assert.ok(cost > 0);
        if (sight === "skipped" || sight === "summarised")
          assert.match(
            reason,
            /^Left out after turn \d+: even with stubs it needed \d+ tokens, and \d+ were left/,
          );
      }
    }
    assert.equal(sights.size, 4);
  });

  it("calls a record summarised only if a model's narrative covered it", () => {
    const sightOf = (page) => ask(30).rows.find(({ title }) => title.endsWith(`page${page}.txt`)).sight;
    assert.deepEqual([sightOf(0), sightOf(14)], ["summarised", "skipped"]);
  });

  it("sorts what is in view by source", () => {
    assert.ok(ask(30).tokens.every(([, tokens]) => tokens > 0));
    const titles = (source) => ask(30, { source }).rows.map(({ title }) => title);
    assert.deepEqual(["files", "memory", "summary"].map(titles), [
      ["AGENTS.md"],
      [".tally/memory.md"],
      ["The summary"],
    ]);
  });

  it("lists the pinned rules first, and says when a cost is that of stubs", () => {
    const { rows } = ask(30);
    assert.deepEqual(
      rows.slice(0, 3).map(({ title }) => title),
      [".tally/memory.md", "AGENTS.md", "The summary"],
    );
    assert.match(
      rows.find(({ title }) => title === "read_file page0.txt").reason,
      /even with stubs it needed/,
    );
  });

  it("gives every reason in the user's language", () => {
    setBundle(chinese);
    try {
      const reasons = agent
        .turns()
        .flatMap((_, index) => ["", "line 20"].flatMap((search) => ask(index + 1, { search }).rows))
        .map(({ reason }) => reason);
      assert.deepEqual(
        reasons.filter((reason) => /^[a-z]/i.test(reason)),
        [],
      );
      assert.ok(reasons.some((reason) => reason.includes("被截去的部分")));
    } finally {
      setBundle();
    }
  });

  it("says whether the model could see a text", () => {
    const answer = (turn, search) => (({ couldSee, total }) => [couldSee, total])(ask(turn, { search }));
    assert.deepEqual(answer(1, "marker0x"), [false, 0]);
    assert.deepEqual(answer(2, " MARKER0X   line 0 "), [true, 1]);
    assert.deepEqual(answer(30, "marker0x"), [false, 1]);
    assert.deepEqual(answer(30, "without my approval"), [true, 1]);
    assert.deepEqual(answer(30, "(.*"), [false, 0]);
  });

  it("finds a tool by its name, its description or one of its inputs", () => {
    const { name, description } = agent.turns()[0].body.tools.find(({ name }) => name === "edit_file");
    for (const search of [name, description.slice(-60), "old_text", "new_text"]) {
      const { couldSee, rows } = ask(1, { search });
      assert.ok(couldSee, search);
      assert.ok(
        rows.some(({ title, source }) => title === "The tool edit_file" && source === "tools"),
        search,
      );
    }
  });

  it("finds and shows a name as it was written, though it was sent with escapes", async () => {
    const odd = await startSmall();
    await odd.task([call("write_todos", { todos: [{ content: "Tidy", status: "completed" }] }), "Done."]);
    await odd.chat.editTodo({ action: "add", title: 'Fix <b> in "a"' });
    await odd.task(["Done."]);
    const { body, raw } = odd.turns().at(-1);
    assert.ok(raw.includes("u003cb>") && !raw.includes("<b>"));
    const report = contextReporter(odd.chat.events, odd.events("request").at(-1), body);
    const { couldSee, rows } = report({ turn: 3, search: 'Fix <b> in "a"', limit: 9 });
    assert.ok(couldSee);
    assert.equal(rows.at(-1).title, 'Notice: The user added the todo "Fix <b> in "a"".');
  });

  it("finds a text of several lines in a record that was recalled", async () => {
    const recalling = await startSmall();
    await recalling.task([...talk(14), call("recall", { turn: 1 }), "Done."]);
    const report = contextReporter(
      recalling.chat.events,
      recalling.events("request").at(-1),
      recalling.turns().at(-1).body,
    );
    assert.ok(report({ turn: 16, search: "marker0x Line 0", limit: 9 }).couldSee);
  });

  it("has the size of each request's parts follow a compaction", () => {
    const stats = createTurnStats();
    agent.chat.events.forEach(stats.fold);
    stats.turns.forEach(({ bytes }, index) => {
      const share = Object.values(bytes).reduce((sum, size) => sum + size) / agent.turns()[index].raw.length;
      assert.ok(share > 0.8 && share < 1, `turn ${index + 1}: ${share}`);
    });
  });
});
