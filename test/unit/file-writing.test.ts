import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import iconv from "iconv-lite";
import { findAll, replaceAt } from "../../src/tools/replace-text";
import { writeAtomically } from "../../src/workspace/files";
import { startAgent } from "../support/agent";
import { calls, edit, read, write } from "../support/model-server";
import { propertyRuns } from "../support/property-runs";
import { cleanUp, scratchFolder } from "../support/scratch";

const bytesOf = (agent, name) => fs.readFileSync(join(agent.root, name));
const lastFailure = (agent) => agent.events("tool_result").at(-1).failure;

describe("write_file and edit_file", () => {
  afterEach(cleanUp);

  it("change no byte outside the edit, in any encoding and with any line ends", async () => {
    const formats = [
      ["utf-8", "", "aé中😀\ufffd "],
      ["utf-8", "\ufeff", "aé中😀 "],
      ["utf-16le", "\ufeff", "aé中😀 "],
      ["utf-16be", "\ufeff", "aé中😀 "],
      ["windows-1252", "", "aé€“ "],
      ["gbk", "", "a中文丂 "],
      ["shift_jis", "", "a表ソあ "],
      ["latin1", "", "a\x81\x8d\xe9\r"],
    ];
    const sample = fc.constantFrom(...formats).chain(([encoding, bom, alphabet]) => {
      const line = fc.tuple(fc.string({ unit: fc.constantFrom(...alphabet) }), fc.constantFrom("\n", "\r\n"));
      const lines = fc.array(line, { maxLength: 4 }).map((all) => all.flat().join(""));
      return fc
        .tuple(lines, lines, fc.constantFrom("\n", "\r\n"), fc.boolean())
        .map(([head, tail, end, trim]) => {
          const around = (...middle) =>
            iconv.encode(bom + head + middle.join(end) + end + (trim ? tail.trimEnd() : tail), encoding);
          return { before: around("ONE", "TWO"), after: around("ONE", "$& NEW $$", "2") };
        });
    });
    const samples = fc.sample(sample, propertyRuns(150));
    const agent = await startAgent({
      files: Object.fromEntries(samples.map(({ before }, index) => [`f${index}`, before])),
    });
    await agent.task([
      calls(...samples.map((_, index) => edit(`f${index}`, "ONE\nTWO", "ONE\n$& NEW $$\n2"))),
      "Done.",
    ]);
    samples.forEach(({ after }, index) =>
      assert.deepEqual(bytesOf(agent, `f${index}`), after, agent.results()[index]),
    );
  });

  for (const [name, before, step, after] of [
    ["replace every match", "aaaaa", edit("f", "aa", "b", { replace_all: true }), "bba"],
    [
      "keep mixed line ends inside a match",
      "a\r\nb\nc\r\n",
      edit("f", "a\nb\nc", "a\nb\nd"),
      "a\r\nb\nd\r\n",
    ],
    [
      "keep the mixed line ends of lines that a whole write leaves alone",
      "a\r\nb\nc\nd\r\ne\nf",
      write("f", "a\nb\nC\nd\ne\nF\n"),
      "a\r\nb\nC\r\nd\r\ne\nF\r\n",
    ],
    [
      "give each replacement the line end of its own line",
      "a,b,c\r\nd,e\nf,g\r\nh,i",
      edit("f", ",", "\n", { replace_all: true }),
      "a\r\nb\r\nc\r\nd\ne\nf\r\ng\r\nh\r\ni",
    ],
    ["take CRLF from the model for an LF file", "a\nb\n", edit("f", "a\r\nb", "c\r\nd"), "c\nd\n"],
    ["keep a BOM and CRLF in a whole write", "\ufeffa\r\n", write("f", "b\nc\n"), "\ufeffb\r\nc\r\n"],
    [
      "add a remark that stands for nothing",
      "a\n",
      edit("f", "a", "// The rest is unchanged.\na"),
      "// The rest is unchanged.\na\n",
    ],
    ["add no second BOM", "\ufeffa\n", write("f", "\ufeffb\n"), "\ufeffb\n"],
    ["keep a look-alike tag", "<agent_status>a", write("f", "<(quoted)agent_status>b"), "<agent_status>b"],
  ]) {
    it(name, async () => {
      const agent = await startAgent({ files: { f: before } });
      await agent.task([calls(read("f"), step), "Done."]);
      assert.equal(agent.read("f"), after);
    });
  }

  const code = "const one = 1;\n".repeat(9);
  for (const [name, before, steps, cause] of [
    [
      "text that the encoding cannot hold",
      Buffer.from("caf\xe9 a", "latin1"),
      [edit("f", " a", "中")],
      /windows-1252/,
    ],
    ["a file that was never read", code, [write("f", "new")], /not read it/],
    ["a file that was read in part", code, [read("f", { limit: 1 }), write("f", "new")], /in one piece/],
    ["code replaced by a remark", code, [read("f"), write("f", "// ... rest unchanged\n")], /would be lost/],
    ...[
      "# ... existing code ...",
      "{/* rest of the component */}",
      "[The rest is unchanged]",
      "  // other methods ...",
    ].map((remark) => [
      `${remark} in a longer file`,
      code,
      [read("f"), write("f", `${"added();\n".repeat(99)}${remark}\n`)],
      /would be lost/,
    ]),
    [
      "an edit that puts a remark for code",
      "a\nb\nc\n",
      [edit("f", "a\nb\nc", "A\n// rest unchanged")],
      /would be lost/,
    ],
    ["old_text that lacks a trailing space", "a \nb\n", [edit("f", "a\nb", "c")], /only in white space/],
    ["two lines of a file with CR line ends", "a\rb\r", [edit("f", "a\nb", "c")], /CR alone/],
    ["an edit of an empty file", "", [edit("f", "a", "c")], /empty, so use write_file/],
    [
      "to change line ends alone, and say so",
      "a\r\n",
      [read("f"), write("f", "a\n")],
      /but for its line ends/,
    ],
    ["a binary file", "a\0b", [edit("f", "a", "c")], /binary/],
  ]) {
    it(`refuse ${name}`, async () => {
      const agent = await startAgent({ files: { f: before } });
      await agent.task([...steps, "Done."]);
      assert.match(agent.results().at(-1), cause);
      assert.deepEqual(bytesOf(agent, "f"), Buffer.from(before));
    });
  }

  it("show the candidates for an ambiguous old_text, but not those in a secret", async () => {
    const text = "one() {\n  x;\n}\ntwo() {\n  x;\n";
    const agent = await startAgent({ files: { f: text, ".env": text } });
    await agent.task([calls(edit("f", "x;", "y;"), edit(".env", "x;", "y;")), "Done."]);
    assert.match(
      agent.results()[0],
      /replace_all.\n--\n1: one\(\) {\n2: {3}x;\n3: }\n--\n4: two\(\) {\n5: {3}x;$/,
    );
    assert.match(agent.results()[1], /at lines 2, 5[^]*replace_all.$/);
    assert.equal(agent.read("f"), text);
  });

  it("break one long line at 200,000 places", () => {
    const text = "some words,".repeat(200_000);
    assert.ok(replaceAt(text, findAll(text, ","), ",", "\n").text === text.replaceAll(",", "\n"));
  });

  it("edit a file in the second of three roots", async () => {
    const roots = [scratchFolder(), scratchFolder({ f: "a" }), scratchFolder()];
    const agent = await startAgent({ workspace: { roots }, settings: { approval: "edits" } });
    await agent.task([edit(join(roots[1], "f"), "a", "b"), "Done."]);
    assert.equal(fs.readFileSync(join(roots[1], "f"), "utf8"), "b");
  });

  it("do not overwrite from a stale copy, even after an edit or a reopen", async () => {
    const agent = await startAgent({ files: { f: "a\n" } });
    await agent.task([read("f"), "Done."]);
    agent.write({ f: "a\nmine\n" });
    await agent.reopen();
    await agent.task([edit("f", "a", "b"), write("f", "c\n"), "Done."]);
    assert.deepEqual([lastFailure(agent), agent.read("f")], ["conflict", "b\nmine\n"]);
    await agent.task([read("f"), write("f", "c\n"), write("f", "d\n"), "Done."]);
    assert.equal(agent.read("f"), "d\n");
  });

  for (const [name, between] of [
    ["", []],
    [" and edits it", [edit("f", "a", "b")]],
    [" twice", [read("f")]],
  ]) {
    it(`do not overwrite from a stale copy in the reply that reads the file again${name}`, async () => {
      const agent = await startAgent({ files: { f: "a\n" } });
      await agent.task([read("f"), "Done."]);
      agent.write({ f: "a\nmine\n" });
      await agent.task([calls(read("f"), ...between, write("f", "c\n")), "Done."]);
      assert.match(agent.results().at(-1), /before you saw the new text/);
      assert.match(agent.read("f"), /mine/);
      // Its own write is no news to it.
      await agent.task([calls(write("f", "c\nmine\n"), read("f"), write("f", "d\nmine\n")), "Done."]);
      assert.equal(agent.read("f"), "d\nmine\n");
    });
  }

  for (const [name, step] of [
    ["changes", edit("f", "a", "b")],
    ["appears", write("new", "b")],
  ]) {
    it(`write nothing if the file ${name} while approval waits`, async () => {
      const { path } = step.input;
      const approve = async () => (agent.write({ [path]: "a mine" }), { allowed: true });
      const agent = await startAgent({ files: { f: "a" }, settings: { approval: "ask" }, host: { approve } });
      await agent.task([step, "Done."]);
      assert.deepEqual([lastFailure(agent), agent.read(path)], ["conflict", "a mine"]);
    });
  }

  it("keep modes and links, and leave nothing behind", async () => {
    const agent = await startAgent({ files: { script: "a", target: "a", first: "a" } });
    const at = (name) => join(agent.root, name);
    fs.chmodSync(at("script"), 0o775);
    fs.symlinkSync("target", at("link"));
    fs.linkSync(at("first"), at("second"));
    await agent.task([calls(...["script", "link", "first"].map((name) => edit(name, "a", "b"))), "Done."]);
    assert.equal(fs.statSync(at("script")).mode & 0o777, 0o775);
    assert.ok(fs.lstatSync(at("link")).isSymbolicLink());
    assert.deepEqual(fs.readdirSync(agent.root).map(agent.read), Array(5).fill("b"));
  });

  it("keep a shared file's owner, and write a file whose folder takes no new one", async () => {
    const root = scratchFolder({ shared: "a", "locked/f": "a" });
    const files = ["shared", "locked/f"].map((name) => join(root, name));
    const ownersOf = () => files.map((file) => [fs.statSync(file).uid, fs.statSync(file).gid]);
    const owners = ownersOf();
    for (const file of files) fs.chmodSync(file, 0o666);
    fs.chmodSync(root, 0o777);
    fs.chmodSync(join(root, "locked"), 0o555);
    // Root may write anywhere and give any file away. As another user, it also does not own these.
    const isRoot = process.getuid?.() === 0;
    if (isRoot) process.seteuid(65534);
    try {
      for (const file of files) await writeAtomically(file, Buffer.from("b"));
    } finally {
      if (isRoot) process.seteuid(0);
      fs.chmodSync(join(root, "locked"), 0o755);
    }
    assert.deepEqual(
      files.map((file) => fs.readFileSync(file, "utf8")),
      ["b", "b"],
    );
    assert.deepEqual(ownersOf(), owners);
    assert.deepEqual(fs.readdirSync(root).sort(), ["locked", "shared"]);
  });

  it("do not write through a link to nowhere", async () => {
    const agent = await startAgent();
    const outside = scratchFolder();
    fs.symlinkSync(join(outside, "file"), join(agent.root, "file"));
    fs.symlinkSync(join(outside, "folder"), join(agent.root, "folder"));
    await agent.task([calls(write("file", "x"), write("folder/a", "x")), "Done."]);
    assert.deepEqual(fs.readdirSync(outside), []);
    assert.ok(agent.events("tool_result").every(({ failure }) => failure));
  });

  for (const path of ["new/deep/a b.txt", "./~/a", "文/é.txt", "-rf"]) {
    it(`create ${path}, as the diff showed it`, async () => {
      const agent = await startAgent({ settings: { approval: "edits" } });
      await agent.task([write(path, "x\n"), "Done."]);
      assert.equal(agent.read(path), "x\n");
      assert.match(agent.events("tool_result")[0].diff, /^@@.*@@\n\+x$/);
    });
  }
});
