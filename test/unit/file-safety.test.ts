import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join, resolve } from "node:path";
import { replaceContent } from "../../src/workspace/content";
import { PLAIN_UTF8 } from "../../src/workspace/encoding";
import { startAgent } from "../support/agent";
import { call, edit, read, write } from "../support/model-server";
import { cleanUp, scratchFolder } from "../support/scratch";
import { startUndoAgent } from "../support/undo";

const numbered = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join("");

describe("a write that cannot finish", () => {
  afterEach(cleanUp);

  // `writeInPlace` alone stands for a disk that fills up after the trial copy was written.
  for (const [name, oldLines, newLines] of [
    ["writeAtomically", 100, 30_000],
    ["writeInPlace", 100, 30_000],
    ["writeInPlace", 30_000, 20_000],
  ]) {
    it(`leaves a hard-linked file of ${oldLines} lines as it was, in ${name}`, () => {
      const old = numbered(oldLines, (at) => `uncommitted ${at}\n`);
      const root = scratchFolder({ f: old });
      fs.linkSync(join(root, "f"), join(root, "twin"));
      const script = `require(${JSON.stringify(resolve("src/workspace/files.ts"))}).${name}(process.argv[1], Buffer.from("a new line\\n".repeat(${newLines})))`;
      const limited = [
        "-c",
        'ulimit -f 100; exec "$@"',
        "sh",
        process.execPath,
        "--import",
        "tsx",
        "-e",
        script,
        join(root, "f"),
      ];
      const { stderr } = spawnSync("sh", limited, {
        encoding: "utf8",
        env: { ...process.env, TSX_DISABLE_CACHE: "1" },
      });
      assert.match(stderr, /Error: EFBIG/);
      assert.deepEqual(fs.readdirSync(root).sort(), ["f", "twin"]);
      for (const each of ["f", "twin"]) assert.ok(fs.readFileSync(join(root, each), "utf8") === old);
    });
  }

  it("puts back a file that the editor saved only in part, but not one that someone else wrote", async () => {
    for (const [left, expected] of [
      ["ne", "old\n"],
      ["", "old\n"],
      ["mine", "mine"],
    ]) {
      const file = join(scratchFolder({ f: "old\n" }), "f");
      const replace = async () => (fs.writeFileSync(file, left), Promise.reject(new Error("No room.")));
      const document = () => ({ text: "old\n", format: PLAIN_UTF8, isInFront: true, replace });
      const workspace = { editor: { document, unsaved: () => [] } };
      await assert.rejects(
        replaceContent(workspace, file, Buffer.from("new\n"), Buffer.from("old\n")),
        /No room/,
      );
      assert.equal(fs.readFileSync(file, "utf8"), expected);
    }
  });

  it("is reverted byte for byte after a crash in the middle", async () => {
    const old = numbered(30, (at) => `line ${at}\n`);
    const agent = await startUndoAgent({ files: { f: old } });
    await agent.task([edit("f", "line 0\nline 1\nline 2\n", ""), "Done."]);
    // As if killed before the file was cut to its new length.
    const lines = fs.readFileSync(agent.file, "utf8").split(/(?<=\n)/);
    fs.writeFileSync(
      agent.file,
      lines.slice(0, lines.findIndex((line) => line.includes('"type":"snapshot"')) + 1).join(""),
    );
    agent.write({ f: agent.read("f") + old.slice(agent.read("f").length) });
    await agent.reopen();
    await agent.revert("f");
    assert.equal(agent.read("f"), old);
  });
});

describe("a whole write that shrinks a file", () => {
  afterEach(cleanUp);

  const functions = (count, name = "step") =>
    numbered(count, (at) => `export function ${name}${at}(x) {\n  return x + ${at};\n}\n\n`);
  const whole = functions(60);
  async function rewrite(before, step, options = {}) {
    const agent = await startAgent({ files: { f: before }, ...options });
    await agent.task([read("f"), step, "Done."]);
    return agent;
  }

  for (const [name, content, before = whole] of [
    ["1 of 60 functions and a Chinese remark", `${functions(1)}// ... 其余代码保持不变 ...\n`],
    ["1 of 60 and an ellipsis", `${functions(1)}// ...\n`],
    ["1 of 60 and no remark", functions(1)],
    ["half of them", functions(30)],
    ["nothing", ""],
    ["50 of 60 and a remark with no ellipsis", `${functions(50)}// остальное без изменений\n`],
    ["as much new code and an ellipsis", `${functions(60, "other")}/* … le reste … */\n`],
    ["the start of one long line", "[1]", JSON.stringify([...Array(900).keys()])],
  ]) {
    it(`is refused if it leaves ${name}`, async () => {
      const agent = await rewrite(before, write("f", content));
      assert.match(agent.results().at(-1), /^\[error: invalid_input[^]*would be lost/);
      assert.equal(agent.read("f"), before);
    });
  }

  for (const approval of ["ask", "edits", "all"]) {
    it(`is refused before any question in the mode ${approval}, and goes through once confirmed`, async () => {
      const options = { settings: { approval }, host: { approve: async () => ({ allowed: true }) } };
      const agent = await rewrite(whole, write("f", functions(1)), options);
      assert.match(agent.results().at(-1), /98% of the file[^]*180 now, 3 in[^]*confirm_cut: true/);
      assert.deepEqual([agent.read("f"), agent.events("ask")], [whole, []]);
      const confirmed = (content) => call("write_file", { path: "f", content, confirm_cut: true });
      await agent.task([confirmed(`${functions(1)}// ...\n`), "Done."]);
      assert.equal(agent.read("f"), whole);
      await agent.task([confirmed(functions(1)), "Done."]);
      assert.equal(agent.read("f"), functions(1));
    });
  }

  for (const [name, content, before = whole] of [
    ["a rewrite of similar size", `// All new.\n${functions(45, "other")}`],
    ["a new layout", whole.replace(/\s+/g, " ")],
    ["a few functions fewer", functions(50)],
    ["a small file", "export {};\n", functions(4)],
    [
      "a translation",
      "请先保存文件，然后运行测试。\n".repeat(60),
      "Please save the file first, and then run the tests.\n".repeat(60),
    ],
  ]) {
    it(`goes through for ${name}`, async () => {
      assert.equal((await rewrite(before, write("f", content))).read("f"), content);
    });
  }
});
