import assert from "node:assert/strict";
import { diffArrays } from "diff";
import fc from "fast-check";
import iconv from "iconv-lite";
import { countLines, merge } from "../../src/undo/merge";
import { propertyRuns } from "../support/property-runs";
import { linesOf } from "../support/undo";

const bytes = (words) => Buffer.from(linesOf(words));

describe("merging to take back an edit", () => {
  for (const [name, base, ours, theirs, expected] of [
    ["changes that are apart", "a b c d", "A b c d", "a b c D", "A b c D"],
    ["an insertion and a removal", "a b c d e", "a new b c d e", "a b c e", "a new b c e"],
    ["the same change on both sides", "a b c d", "A b c D", "A b c d", "A b c D"],
    ["changes to one line", "a b c", "a X c", "a Y c"],
    ["changes to neighbouring lines", "a b c d", "a B c d", "a b C d"],
    ["insertions at one place", "a b", "a X b", "a Y b"],
    ["a change inside what the other removes", "a b c d e", "a b C d e", "a e"],
    ["a removal that could be of either repeated line", "a x x x b", "a y x x x b", "a x x b"],
  ]) {
    it(`${expected ? "takes" : "refuses"} ${name}`, async () => {
      for (const [one, other] of [
        [ours, theirs],
        [theirs, ours],
      ])
        assert.deepEqual(await merge(bytes(base), bytes(one), bytes(other)), expected && bytes(expected));
    });
  }

  for (const [encoding, word, mark = ""] of [
    ["utf-8", "é上", "\uFEFF"],
    ["windows-1252", "café"],
    ["gbk", "中文"],
    ["utf-16le", "上\u0a0a", "\uFEFF"],
    ["utf-16be", "上\u0a0a", "\uFEFF"],
  ]) {
    it(`changes no other byte in ${encoding}, with mixed line ends and no last one`, async () => {
      const version = (first, last) =>
        iconv.encode(`${mark}${first}\r\n${word}\n\r\n\r${word}\n${last}`, encoding);
      assert.deepEqual(
        await merge(version("a", "z"), version(word, "z"), version("a", word)),
        version(word, word),
      );
    });
  }

  it("takes a lone CR for a line end", async () => {
    const versions = ["a\rb\rc", "A\rb\rc", "a\rb\rC"].map((text) => Buffer.from(text));
    assert.equal(String(await merge(...versions)), "A\rb\rC");
  });

  it("brings back the only line that told the encoding, in that encoding", async () => {
    const old = Buffer.from("caf\xe9\nb\nc\n", "latin1");
    assert.deepEqual(
      await merge(bytes("tea b c"), bytes("tea b C"), old),
      Buffer.from("caf\xe9\nb\nC\n", "latin1"),
    );
  });

  it("refuses a file that was converted or has become binary", async () => {
    const latin = (text) => Buffer.from(text, "latin1");
    assert.equal(await merge(latin("a\nb\né\n"), Buffer.from("a\nb\né\n"), latin("à\nb\né\n")), undefined);
    assert.equal(
      await merge(bytes("a b c"), Buffer.from("\uFEFFa\nb\nc\n", "utf16le"), bytes("a b C")),
      undefined,
    );
    assert.equal(await merge(bytes("a b c"), Buffer.from("a\r\nb\r\nc\r\n"), bytes("a b C")), undefined);
    assert.equal(await merge(bytes("a b c"), bytes("\0 b c"), bytes("a b C")), undefined);
  });

  it("counts and merges a change that is too large to compare line by line", async () => {
    const many = Array.from({ length: 3000 }, (_, index) => index).join(" ");
    assert.deepEqual(await countLines(bytes("a b c"), bytes(`a ${many} b c`)), { added: 3000, removed: 0 });
    assert.deepEqual(
      await merge(bytes(`a ${many} b c`), bytes(`a ${many} b C`), bytes("a b c")),
      bytes("a b C"),
    );
  });

  it("counts as a full comparison does", async () => {
    const lines = fc.array(fc.nat(9).map((digit) => `${digit}\n`));
    const property = fc.asyncProperty(lines, lines, async (before, after) => {
      const sum = (kind) =>
        diffArrays(before, after).reduce((total, part) => total + (part[kind] ? part.count : 0), 0);
      assert.deepEqual(await countLines(Buffer.from(before.join("")), Buffer.from(after.join(""))), {
        added: sum("added"),
        removed: sum("removed"),
      });
    });
    await fc.assert(property, propertyRuns(200));
  });
});
