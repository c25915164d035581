import assert from "node:assert/strict";
import { REDACTED } from "../../src/transcript/log";
import { startAgent, TEST_KEY } from "../support/agent";
import { cleanUp } from "../support/scratch";
import { answer } from "../support/tool-answer";

const path = "a.ipynb";
const code = (id, source, outputs = []) => ({
  cell_type: "code",
  execution_count: 1,
  id,
  metadata: {},
  outputs,
  source,
});
const CELLS = [
  { cell_type: "markdown", id: "a", metadata: { tags: ["top"] }, source: ["# Prices"] },
  code(
    "b",
    ["total = 1\n", 'print("total")'],
    [{ name: "stdout", output_type: "stream", text: ["total\n"] }],
  ),
  code(
    "c",
    ["plot()"],
    [
      {
        data: { "image/png": "QUJD".repeat(50_000), "text/plain": ["<Figure>"] },
        output_type: "display_data",
      },
    ],
  ),
  code("d", "fail()", [{ output_type: "error", traceback: ["\u001b[31mNameError\u001b[0m: fail"] }]),
];
const VIEW = `#%% cell 1 markdown
# Prices
#%% cell 2 code
total = 1
print("total")
#%%> total
#%% cell 3 code
plot()
#%%> <Figure>
#%%> [image/png left out]
#%% cell 4 code
fail()
#%%> NameError: fail
`;
/** With a number that JavaScript would write in another way. */
const jsonOf = (cells, indent = 1) =>
  `${JSON.stringify({ cells, metadata: { scale: 7 }, nbformat: 4, nbformat_minor: 5 }, null, indent)}\n`.replace(
    /("scale": ?)7/,
    "$17.0",
  );
const start = (json = jsonOf(CELLS)) => startAgent({ files: { [path]: json } });
const read = async (agent) => (await answer(agent, "read_file", { path })).replace(/^\d+\t/gm, "");
const edit = (agent, old_text, new_text, replace_all = false) =>
  answer(agent, "edit_file", { path, old_text, new_text, replace_all });
const cellsOf = (agent) => JSON.parse(agent.read(path)).cells;

describe("a notebook", () => {
  afterEach(cleanUp);

  for (const [form, saved] of Object.entries({
    Jupyter: (cells) => jsonOf(cells),
    "one line": (cells) => jsonOf(cells, 0),
    "BOM and CRLF": (cells) => `\ufeff${jsonOf(cells, 2).replaceAll("\n", "\r\n")}`,
  })) {
    it(`reads as cells, and an edit changes only a source, when saved as ${form}`, async () => {
      const agent = await start(saved(CELLS));
      assert.equal(await read(agent), VIEW);
      assert.match(
        await edit(agent, "total", 'a\\"', true),
        /^Made 2 replacements.\n3\t#%% cell 2 code\n4\ta\\" = 1/,
      );
      const source = ['a\\" = 1\n', 'print("a\\"")'];
      assert.ok(agent.read(path) === saved(CELLS.with(1, { ...CELLS[1], source })));
    });
  }

  it("gains, loses and changes cells through their first lines", async () => {
    const agent = await start();
    await edit(agent, "#%% cell 2 code", "#%% cell 2 code\nimport os\n#%% cell 3 code");
    const [, added, moved] = cellsOf(agent);
    assert.deepEqual(moved, CELLS[1]);
    assert.deepEqual(added, { ...code(added.id, ["import os"]), execution_count: null });
    assert.match(added.id, /^\w{8}$/);
    await edit(agent, "#%% cell 5 code\nfail()\n#%%> NameError: fail\n", "");
    await edit(agent, "#%% cell 2 code", "#%% cell 2 raw");
    await edit(agent, "#%%> total\n", "");
    assert.deepEqual(cellsOf(agent), [
      CELLS[0],
      { cell_type: "raw", id: added.id, metadata: {}, source: ["import os"] },
      { ...CELLS[1], outputs: [], execution_count: null },
      CELLS[2],
    ]);
  });

  it("is left as it is by a change that would break it", async () => {
    const agent = await start();
    await read(agent);
    for (const [old_text, new_text, cause] of [
      ["#%% cell 1 markdown\n", "", /outside any cell/],
      ["#%% cell 4 code", "#%% cell 4 python", /breaks a cell's first line/],
      ["# Prices\n", "# Prices", /breaks a cell's first line/],
      ["<Figure>", "x", /only in an output/],
      ["#%%> total", "#%%> 2", /changes an output/],
      ["plot()", "plot()\n#%% cell code\nmore()", /moves it to another cell/],
      ['"nbformat": 4,', '"nbformat": 4', /not be a valid notebook/],
    ])
      assert.match(await edit(agent, old_text, new_text), cause);
    assert.match(
      await answer(agent, "write_file", { path, content: VIEW, confirm_cut: true }),
      /not be a valid notebook/,
    );
    assert.ok(agent.read(path) === jsonOf(CELLS));
  });

  it("takes an edit of its JSON, and is plain text while it is broken", async () => {
    const agent = await start(jsonOf([CELLS[0]]).replace('"top"', "top"));
    assert.match(await read(agent), /^\{\n "cells"/);
    await edit(agent, "top", '"top"');
    await edit(agent, '"top"', '"first"');
    assert.deepEqual(cellsOf(agent)[0].metadata.tags, ["first"]);
  });

  it("keeps a hidden key, and a source that looks like a mark", async () => {
    const lines = ["#%% cell 9 code\n", `key = "${TEST_KEY}"\n`];
    const outputs = [{ output_type: "stream", text: `${"x".repeat(990)}${TEST_KEY}${"y".repeat(3000)}` }];
    const agent = await start(jsonOf([code("a", [...lines, "go()"], outputs)]));
    const text = await read(agent);
    assert.ok(text.startsWith(`#%%% cell 1 code\n#%% cell 9 code\nkey = "${REDACTED}"`));
    assert.ok(!text.includes(TEST_KEY.slice(0, 8)) && text.length < 2300);
    await edit(agent, "go()", "stop()");
    assert.deepEqual(cellsOf(agent), [code("a", [...lines, "stop()"], outputs)]);
  });
});
