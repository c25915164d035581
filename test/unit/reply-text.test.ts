import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parseFileRef, splitAtFileRefs } from "../../src/text/file-refs";
import { partToHighlight } from "../../src/webview/chat/reply/part-to-highlight";
import { highlight, inPieces } from "../../src/webview/chat/reply/highlight";
import { createStreamParser, parseBlocks } from "../../src/webview/parts/markdown-blocks";
import { fileInRoots } from "../../src/workspace/workspace";
import { cleanUp, scratchFolder } from "../support/scratch";

const flat = (blocks) => blocks.flat().flatMap((token) => [token, ...(token.children ?? [])]);
const shape = (blocks) =>
  flat(blocks).map(({ type, content, hidden, level }) => [type, content, hidden, level]);

describe("a streaming reply", () => {
  it("reads at every token as it would if parsed whole", () => {
    const pieces = [
      ...["\n", "\n", "\n\n", "\r\n", "\r", "  ", "    ", "word", "# ", "#", "- ", "1", ". ", "> "],
      ...["```", "~~~", "| a | b |\n", "|---|---|", "|", "---", "===", "**", "`"],
    ];
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: "max" }), (tokens) => {
        const parse = createStreamParser();
        const whole = tokens.join("");
        for (let end = 1; end <= whole.length; end++)
          assert.deepEqual(shape(parse(whole.slice(0, end))), shape(parseBlocks(whole.slice(0, end))));
      }),
      { numRuns: 150 },
    );
  });

  it("has only its last blocks parsed again, and starts afresh after a retry", () => {
    const parse = createStreamParser();
    const text = "A paragraph.\n\n".repeat(50);
    const [before, after] = [parse(text), parse(`${text}More`)];
    assert.equal(after.filter((block) => !before.includes(block)).length, 2);
    assert.deepEqual(shape(parse("Other")), shape(parseBlocks("Other")));
  });

  it("has a long block of code coloured again only now and then", () => {
    const parts = new Set();
    for (let code = ""; code.length < 10_000; code += "f(1);\n") parts.add(partToHighlight(code, true));
    assert.ok(parts.size < 130, `${parts.size} times`);
  });
});

describe("a model's markup", () => {
  it("gives no HTML, no image, and no link but to the web or a path", () => {
    const targets = [
      "command:tally.newChat",
      "vscode://file/a.ts",
      "javascript:a.b()",
      "file:///a.txt",
      "data:text/html,a.b",
      "mailto:a@example.com",
      "//example.com/a.ts",
      "command&#58;a.b",
    ];
    const text = [
      "<img src=x> <script>1</script> ![a](https://example.com/a.png) [b](src/a%20b.ts#L3)",
      ...targets.map((url, n) => `[a](${url}) <${url}> ${url} [r${n}]\n\n[r${n}]: ${url}`),
    ].join("\n\n");
    const tokens = flat(parseBlocks(text));
    assert.deepEqual(
      tokens.filter(({ type }) => /html|image/.test(type)),
      [],
    );
    assert.deepEqual(
      tokens.flatMap((token) => token.attrGet("href") ?? []),
      ["https://example.com/a.png", "src/a%20b.ts#L3"],
    );
  });

  it("is escaped in coloured code, and left plain in an unknown language or a huge line", () => {
    for (const language of ["html", "ts", "py", "sh", "md", "c++", "TOML"])
      assert.doesNotMatch(highlight("<img src=x>", language), /<img/);
    assert.equal(highlight("a", "constructor"), undefined);
    assert.equal(partToHighlight(`a\n${"b".repeat(5000)}\nc`, false), "a\n");
    assert.equal(partToHighlight("a\nb", false), "a\nb");
  });
});

describe("coloured code", () => {
  it("is cut into whole pieces that keep its text and its colours", () => {
    const text = (html) => html.replace(/<[^>]*>/g, "");
    const html = highlight(`let a;\n/*\n${"a < b\n".repeat(60)}*/\nlet b;`, "ts");
    const pieces = inPieces(html);
    assert.deepEqual(
      pieces.map(({ lines }) => lines),
      [25, 25, 14],
    );
    assert.equal(pieces.map((piece) => text(piece.html)).join(""), text(html));
    assert.equal(pieces[1].html, `<span class="hljs-comment">${"a &lt; b\n".repeat(25)}</span>`);
  });
});

describe("a path in a reply", () => {
  afterEach(cleanUp);

  it("is found with its place, and the text around it is kept", () => {
    const text =
      "See (src/a.ts:3:14), b.py:2-9; 改了lib/c.go#L4-L5。C:\\d\\e.cs:7 Makefile:8 at 10:30, v. 1.5, https://example.com/a.ts.";
    const pieces = splitAtFileRefs(text);
    assert.equal(pieces.map((piece) => piece.text).join(""), text);
    assert.deepEqual(
      pieces.flatMap(({ ref }) => ref ?? []),
      [
        { path: "src/a.ts", line: 3, column: 14 },
        { path: "b.py", line: 2, lastLine: 9 },
        { path: "lib/c.go", line: 4, lastLine: 5 },
        { path: "C:\\d\\e.cs", line: 7 },
        { path: "Makefile", line: 8 },
      ],
    );
    assert.deepEqual(parseFileRef("app/[id]/我的 页.tsx:2"), { path: "app/[id]/我的 页.tsx", line: 2 });
  });

  it("leads only to a file in one of the workspace's folders", async () => {
    const [first, second, outside] = [{ "a.txt": "" }, { "src/b.txt": "" }, { "c.txt": "" }].map(
      scratchFolder,
    );
    symlinkSync(outside, join(first, "link"), "junction");
    const find = (path) => fileInRoots({ roots: [first, second], trusted: true }, path);
    assert.equal(await find("./a.txt"), join(first, "a.txt"));
    assert.equal(await find("src/b.txt"), join(second, "src/b.txt"));
    assert.equal(await find(join(second, "src/b.txt")), join(second, "src/b.txt"));
    for (const path of ["no.txt", "src", "link/c.txt", join(outside, "c.txt"), "a\0.txt"])
      assert.equal(await find(path), undefined, path);
  });
});
