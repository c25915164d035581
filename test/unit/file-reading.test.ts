import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { startAgent } from "../support/agent";
import { call } from "../support/model-server";
import { cleanUp, scratchFolder } from "../support/scratch";

const bodyOf = (result) => result.slice(result.indexOf("\n") + 1);

async function answer(agent, name, input) {
  await agent.task([call(name, input), "Done."]);
  return bodyOf(agent.results().at(-1));
}

describe("read_file", () => {
  afterEach(cleanUp);

  it("pages by lines, and says how to go on", async () => {
    const lines = Array.from({ length: 2500 }, (_, index) => `${index + 1}\r\n`);
    const agent = await startAgent({ files: { a: lines.join(""), empty: "" } });
    const read = (input) => answer(agent, "read_file", { path: "a", ...input });
    assert.match(await read({}), /^1\n[^]*\n2000\n\[Lines 1-2000 of 2500. Go on with offset 2001.\]$/);
    assert.equal(await read({ offset: 2499, limit: 9 }), "2499\n2500\n[Lines 2499-2500 of 2500.]");
    assert.equal(await read({ path: "empty" }), "[The file is empty.]");
  });

  for (const [encoding, unit] of [
    ["utf-8", "a😀é"],
    ["utf-16le", "ab😀cde"],
    ["utf-16be", "a😀"],
    ["gbk", "中文中a"],
  ]) {
    it(`pages one long ${encoding} line without cutting a character`, async () => {
      const text = unit.repeat(35_000);
      const agent = await startAgent({ files: { a: iconv.encode(text, encoding, { addBOM: true }) } });
      let whole = "";
      for (let next = 0; next !== undefined;) {
        const page = await answer(agent, "read_file", { path: "a", byte_offset: Number(next) });
        whole += page.slice(0, page.lastIndexOf("\n"));
        next = /byte_offset (\d+)/.exec(page)?.[1];
      }
      assert.ok(whole === text);
    });
  }

  it("pages a file too large to load by bytes only", async () => {
    const agent = await startAgent({ files: { a: Buffer.alloc(17 * 1024 * 1024, "x") } });
    assert.match(await answer(agent, "read_file", { path: "a" }), /Go on with byte_offset 40000/);
    assert.match(await answer(agent, "read_file", { path: "a", offset: 2 }), /Use byte_offset/);
  });
});

describe("find_files and search", () => {
  afterEach(cleanUp);

  const files = {
    ".gitignore": "dist/\r\n*.log\r\n",
    ".env": "needle",
    "a.ts": "one\r\nneedle\r\n",
    "app/[id]/page.ts": "",
    "dist/a.ts": "needle",
    "node_modules/a.ts": "needle",
    "src/.gitignore": "!kept.log",
    "src/b.ts": Buffer.from("\ufeffNeedle", "utf16le"),
    "src/blob": "needle\0",
    "src/kept.log": "",
    "x.log": "needle",
  };
  const secretNote = "\n[1 file not searched: too large, unreadable, or likely to hold secrets.]";
  for (const [tool, input, expected] of [
    ["find_files", { pattern: "*.ts" }, "a.ts\napp/[id]/page.ts\nsrc/b.ts"],
    ["find_files", { pattern: "./src/*.{ts,log}" }, "src/b.ts\nsrc/kept.log"],
    ["find_files", { pattern: "app/[id]/*" }, "app/[id]/page.ts"],
    ["find_files", { pattern: "*.py" }, "No files match."],
    ["search", { pattern: "needle$" }, `a.ts:2: needle${secretNote}`],
    ["search", { pattern: "(?i)^needle", glob: "*.ts" }, "a.ts:2: needle\nsrc/b.ts:1: Needle"],
    ["search", { pattern: "needle", path: "dist" }, "dist/a.ts:1: needle"],
    ["search", { pattern: "needle", path: "x.log" }, "x.log:1: needle"],
  ]) {
    it(`${tool} ${JSON.stringify(input)}`, async () => {
      const agent = await startAgent({ files });
      symlinkSync(join(scratchFolder({ outside: "needle" }), "outside"), join(agent.root, "link"));
      symlinkSync(".", join(agent.root, "cycle"));
      assert.equal(await answer(agent, tool, input), expected);
    });
  }

  it("cuts long lists and long lines, and says so", async () => {
    const line = `${"x".repeat(999)}needle${"x".repeat(999)}`;
    const agent = await startAgent({
      files: Object.fromEntries(Array.from({ length: 201 }, (_, index) => [`f${index}`, line])),
    });
    assert.match(await answer(agent, "find_files", { pattern: "*" }), /^(f\d+\n){200}\[The first 200/);
    assert.match(
      await answer(agent, "search", { pattern: "needle" }),
      /^(f\d+:1: …x{50}needlex{194}…\n){100}\[/,
    );
  });

  it("covers every root", async () => {
    const roots = [scratchFolder(), scratchFolder({ "b.ts": "needle" })];
    const agent = await startAgent({ workspace: { roots }, settings: { approval: "ask" } });
    const path = await answer(agent, "find_files", { pattern: "*.ts" });
    assert.equal(await answer(agent, "search", { pattern: "needle" }), `${path}:1: needle`);
    assert.equal(await answer(agent, "read_file", { path }), "needle");
  });
});

describe("globs as models write them", () => {
  afterEach(cleanUp);

  for (const [tool, input] of [
    ...["src", "src/", "./src", "./src/**/*.ts"].map((pattern) => ["find_files", { pattern }]),
    ...["src/**/*.ts", "deep/*.ts", "*.ts"].map((glob) => ["search", { pattern: "x", path: "src", glob }]),
  ]) {
    it(`${tool} finds the file with ${JSON.stringify(input)}`, async () => {
      const agent = await startAgent({ files: { "src/deep/a.ts": "x", "src2/b.ts": "x" } });
      await agent.task([call(tool, input), "Done."]);
      assert.match(agent.results()[0], /^.*\nsrc\/deep\/a\.ts(:1: x)?$/);
    });
  }
});
