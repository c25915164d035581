import assert from "node:assert/strict";
import iconv from "iconv-lite";
import { estimateTokens } from "../../src/text/tokens";
import { TOOLS } from "../../src/tools/registry";
import { REDACTED } from "../../src/transcript/log";
import { createKeys } from "../../src/transcript/secrets";
import { startAgent, TEST_KEY } from "../support/agent";
import { call, calls } from "../support/model-server";
import { cleanUp, scratchFolder } from "../support/scratch";
import { answer } from "../support/tool-answer";

const MB = 1024 * 1024;

describe("read_file", () => {
  afterEach(cleanUp);

  it("pages by lines, and says how to go on", async () => {
    const lines = Array.from({ length: 2500 }, (_, index) => `${index + 1}\r\n`);
    const agent = await startAgent({ files: { a: lines.join(""), empty: "" } });
    const read = (input) => answer(agent, "read_file", { path: "a", ...input });
    assert.match(
      await read({}),
      /^1\t1\n[^]*\n2000\t2000\n\[Lines 1-2000 of 2500. Go on with offset 2001.\]$/,
    );
    assert.equal(
      await read({ offset: 2499, limit: 9 }),
      "2499\t2499\n2500\t2500\n[Lines 2499-2500 of 2500.]",
    );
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
      assert.ok(whole === `1\t${text}`);
    });
  }

  for (const [encoding, word] of [
    ["utf-8", "é😀"],
    ["utf-16be", "ਊ😀"],
    ["gbk", "中文"],
    ["windows-1252", "é€"],
  ]) {
    it(`pages and searches a ${encoding} file that is too large to load`, async () => {
      const filler = Buffer.from(iconv.encode(`${"x".repeat(998)}\r\n`, encoding));
      const count = Math.ceil((17 * MB) / filler.length);
      const [head, tail] = [
        iconv.encode("first\r\n", encoding, { addBOM: true }),
        iconv.encode(`${word}\r\nlast ${word}`, encoding),
      ];
      const bytes = Buffer.concat([head, Buffer.alloc(count * filler.length, filler), tail]);
      const agent = await startAgent({ files: { a: bytes } });
      const read = (input) => answer(agent, "read_file", { path: "a", ...input });
      const [end, size] = [count + 3, bytes.length];
      assert.equal(
        await read({ limit: 1 }),
        `1\tfirst\n[Lines 1-1 of a file of ${size} bytes. Go on with offset 2.]`,
      );
      assert.equal(
        await read({ offset: end - 1 }),
        `${end - 1}\t${word}\n${end}\tlast ${word}\n[Lines ${end - 1}-${end} of ${end}.]`,
      );
      assert.match(await read({ offset: end + 1 }), new RegExp(`only ${end} lines`));
      const start = size - tail.length;
      assert.equal(
        await read({ byte_offset: start }),
        `${word}\nlast ${word}\n[Bytes ${start}-${size} of ${size}.]`,
      );
      assert.equal(await answer(agent, "search", { pattern: `last ${word}` }), `a:${end}: last ${word}`);
    });
  }

  it("pages one line of many megabytes by bytes, and names a huge binary file", async () => {
    const agent = await startAgent({ files: { a: Buffer.alloc(17 * MB, "x"), b: Buffer.alloc(17 * MB) } });
    assert.match(await answer(agent, "read_file", { path: "a" }), /cut. Go on with byte_offset 40000/);
    assert.match(await answer(agent, "read_file", { path: "b" }), /is a binary file of 17825792 bytes/);
  });

  it("reads and searches past a NUL in a huge log", async () => {
    const log = Buffer.concat([
      Buffer.alloc(17 * MB, `${"x".repeat(1023)}\n`),
      Buffer.from("\0\0\nneedle\n"),
    ]);
    const agent = await startAgent({ files: { log } });
    assert.equal(await answer(agent, "search", { pattern: "needle", path: "log" }), "log:17410: needle");
    assert.match(await answer(agent, "read_file", { path: "log", offset: 17_409 }), /\n17410\tneedle\n/);
  });

  it("starts at the next character when a byte offset falls inside one", async () => {
    const agent = await startAgent({ files: { a: "😀é", b: Buffer.from("\ufeff😀é", "utf16le") } });
    assert.equal(await answer(agent, "read_file", { path: "a", byte_offset: 1 }), "é\n[Bytes 4-6 of 6.]");
    assert.equal(await answer(agent, "read_file", { path: "b", byte_offset: 5 }), "é\n[Bytes 6-8 of 8.]");
  });
});

describe("a line that is cut for length", () => {
  afterEach(cleanUp);
  const settings = { profile: { contextWindow: 1e8 } };

  for (const encoding of ["utf-8", "utf-16le"]) {
    it(`shows no part of a key, in ${encoding}`, async () => {
      const x = (count) => "x".repeat(count);
      const texts = {
        page: x(39_990) + TEST_KEY + x(9),
        found: x(300) + TEST_KEY + x(40) + "needle" + x(184) + TEST_KEY + x(9),
        quoted: "twice twice" + x(179) + TEST_KEY,
      };
      const encoded = (text) => iconv.encode(text, encoding, { addBOM: true });
      const files = Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, encoded(text)]));
      const agent = await startAgent({ files, settings });
      await agent.task([
        calls(
          call("read_file", { path: "page" }),
          call("read_file", { path: "page", byte_offset: encoded(x(40_000)).length }),
          call("search", { pattern: "needle" }),
          call("edit_file", { path: "quoted", old_text: "twice", new_text: "" }),
        ),
        "Done.",
      ]);
      const [first, second, found, quoted] = agent.results();
      assert.ok(
        first.endsWith(
          `x${REDACTED}\n[Line 1 is cut. Go on with byte_offset ${encoded(x(39_990) + TEST_KEY).length}.]`,
        ),
      );
      assert.ok(second.includes(`]\n${REDACTED}${x(9)}\n`), second);
      assert.match(found, /by Tally\]x+needlex+\[key/);
      assert.match(quoted, /x\[key/);
    });
  }

  it("shows no half of a character, and a mark only where text is left out", async () => {
    const agent = await startAgent({
      files: { a: `${"😀".repeat(200)}-needle ${"😀".repeat(200)}\n${"x".repeat(300)}end` },
    });
    assert.match(await answer(agent, "search", { pattern: "needle" }), /^a:1: …😀+-needle 😀+…$/u);
    assert.match(await answer(agent, "search", { pattern: "end" }), /^a:2: …x+end$/);
    assert.match(await answer(agent, "edit_file", { path: "a", old_text: "e", new_text: "" }), /\n1: 😀+…/u);
  });
});

describe("the file tools in a small window", () => {
  afterEach(cleanUp);
  /** The tools alone, as the agent's own prompt would not fit a window that leaves them so little. */
  function toolsIn(root, maxTokens) {
    const context = {
      workspace: { roots: [root], trusted: true },
      signal: new AbortController().signal,
      report: { facts: {}, notes: [] },
      permit: async () => 0,
      mayRead: () => true,
      seen: () => undefined,
      keys: createKeys({ secrets: () => [] }),
      maxTokens,
    };
    return async (name, input) => {
      const result = await TOOLS.find((tool) => tool.spec.name === name)
        .run(input, context)
        .catch(({ message, fix }) => `${message}\n${fix}`);
      assert.ok(estimateTokens(result) <= maxTokens, result);
      return result;
    };
  }

  it("give all of a file to a model that follows the footers", async () => {
    const text = `${"中文 1234\r\n".repeat(90)}${"长😀".repeat(200)}\r\n${"end\r\n".repeat(300)}`;
    const run = toolsIn(scratchFolder({ a: `\ufeff${text}` }), 100);
    let whole = "";
    for (let next = {}; next;) {
      const page = await run("read_file", { path: "a", ...next });
      whole += page.slice(0, page.lastIndexOf("\n")).replace(/^\d+\t/gm, "");
      const [, field, value] = /Go on with (\w+) (\d+)\.\]$/.exec(page) ?? [];
      next = field && { [field]: Number(value) };
    }
    assert.equal(whole.replaceAll("\n", ""), text.replaceAll("\r\n", ""));
  });

  it("cut lists and candidates to fit, and say how many they show", async () => {
    const line = `${"漢".repeat(60)} needle\n`;
    const names = Array.from({ length: 99 }, (_, index) => `file-1234567-${index}`);
    const files = Object.fromEntries(names.map((name) => [name, line.repeat(40)]));
    const run = toolsIn(scratchFolder(files), 500);
    for (const list of [
      await run("find_files", { pattern: "*" }),
      await run("search", { pattern: "needle" }),
    ])
      assert.match(list, new RegExp(`\\n\\[The first ${list.split("\n").length - 1}\\. `));
    for (const old_text of ["needle", `${line.repeat(30)}?`])
      assert.match(await run("edit_file", { path: names[0], old_text, new_text: "x" }), /漢 needle/);
  });
});
