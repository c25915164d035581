import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import iconv from "iconv-lite";
import { estimateTokens } from "../../src/text/tokens";
import { folderBeside } from "../../src/transcript/companions";
import { REDACTED } from "../../src/transcript/log";
import { createKeys } from "../../src/transcript/secrets";
import { createControlStripper } from "../../src/workspace/output/controls";
import { createOutputDecoder } from "../../src/workspace/output/decoder";
import { outputFilesIn } from "../../src/workspace/output/files";
import { createKeyHider } from "../../src/workspace/output/keys";
import { createOutputBuffer } from "../../src/workspace/output/output";
import { startAgent, TEST_KEY } from "../support/agent";
import { call, calls, run, todos } from "../support/model-server";
import { propertyRuns } from "../support/property-runs";
import { cleanUp, scratchFolder } from "../support/scratch";

const NOTE = /^\[(\d+) characters left out, from line (\d+)\. The full output is in (".*")\]$/m;
const fileNamedIn = (text) => JSON.parse(NOTE.exec(text)[3]);

/** `whole` in pieces of these lengths, and then the rest. */
function inPieces(whole, lengths) {
  let start = 0;
  return [...lengths.map((length) => whole.slice(start, (start += length))), whole.slice(start)];
}

function bufferIn(folder, limits = undefined) {
  const newFile = outputFilesIn(folder, limits);
  return () => createOutputBuffer(newFile);
}

describe("a command's output", () => {
  afterEach(cleanUp);

  it("leaves no file when all of it is shown", async () => {
    const agent = await startAgent();
    await agent.task([run("seq 2000"), "Done."]);
    assert.equal(agent.results()[0].split("\n").length, 2001);
    assert.equal(existsSync(folderBeside(agent.file, "outputs")), false);
  });

  it("of 50 MB comes as its ends, and the model reads on in a private file, unasked", async () => {
    const approve = async () => ({ allowed: true });
    const agent = await startAgent({ settings: { approval: "ask" }, host: { approve } });
    const readOn = ({ results }) =>
      call("read_file", {
        path: fileNamedIn(results[0]),
        offset: Number(NOTE.exec(results[0])[2]),
        limit: 1,
      });
    await agent.task([run("seq 6400000"), readOn, "Done."]);
    const [result, page] = agent.results();
    const [, lastShown] = /^.*\n1\n[^]{5900,6000}\n(\d+)\n\[.*\]\n[^]{9900,10000}\n6400000$/.exec(result);
    assert.match(page, new RegExp(`^\\[ok.*\\n(${Number(lastShown) + 1})\\t\\1\\n`));
    assert.ok(agent.events("ask").every(({ access }) => access.effect !== "read"));
    const { size, mode } = statSync(fileNamedIn(result));
    assert.deepEqual([size, mode & 0o777], [50_088_896, 0o600]);
  });

  it("is capped in bytes, not characters", async () => {
    const agent = await startAgent({ files: { output: "测试通过\n".repeat(3000) } });
    await agent.task([run("cat output"), "Done."]);
    const size = Buffer.byteLength(agent.results()[0]);
    assert.ok(size > 15_000 && size < 16_300, String(size));
  });

  it("fits its share of a small window, from a command, a job or several verify commands", async () => {
    const agent = await startAgent({ settings: { profile: { contextWindow: 12_000 } } });
    const failing = (count) => `seq ${count}; exit 1`;
    await agent.task([
      run(failing(901), { background: true }),
      calls(
        run(failing(900)),
        call("job", { id: 1, action: "read", wait_s: 60 }),
        todos(["One", "completed", failing(902)], ["Two", "completed", failing(903)]),
        todos(),
        run("true"),
        run("true"),
      ),
      "Done.",
    ]);
    const [, command, job, verified] = agent.results();
    for (const text of [command, job, verified]) {
      assert.ok(estimateTokens(text) <= 550, text);
      assert.doesNotMatch(text, /The middle is left out/);
    }
    assert.match(command, /\]\n1\n2\n[^]*left out[^]*\n900\n/);
    assert.equal(readFileSync(fileNamedIn(job), "utf8").split("\n").length, 902);
    assert.equal(verified.match(/The full output is in/g).length, 2);
  });

  it("counts as the same each time, though its file has another name", async () => {
    const agent = await startAgent();
    const again = run("seq 20000; echo took $RANDOM ms; exit 1");
    await agent.task([again, again, again, "Done."]);
    assert.equal(new Set(agent.results().map(fileNamedIn)).size, 3);
    assert.match(agent.line("alert"), /3 times/);
  });

  it("holds the key nowhere, even when that comes in two writes", async () => {
    const agent = await startAgent({ files: { a: TEST_KEY.slice(0, 9), b: TEST_KEY.slice(9) } });
    let live = "";
    agent.chat.processes.live.subscribe(({ text = "" }) => (live += text));
    await agent.task([run("seq 9000; cat a; sleep 0.05; cat b; seq 9000"), "Done."]);
    assert.ok(readFileSync(fileNamedIn(agent.results()[0]), "utf8").includes(`9000\n${REDACTED}1\n`));
    assert.ok(live.includes(`9000\n${REDACTED}1\n`));
  });

  it("shows at most three letters of a key, wherever it is cut, and loses no other text", () => {
    const keys = createKeys({ secrets: () => [TEST_KEY] });
    const parts = fc.array(fc.constantFrom(TEST_KEY, "made-up ", "m ", "ma\n", "made-."));
    const property = fc.property(parts, fc.array(fc.nat(12), { size: "medium" }), (list, cuts) => {
      const hide = createKeyHider(keys);
      const whole = `${list.join("")}made-up`;
      const shown =
        inPieces(whole, cuts)
          .map((piece) => hide(piece))
          .join("") +
        hide("", true) +
        hide("", true);
      assert.equal(shown.replace(/(mad|ma|m)\[/g, "["), keys.redact(whole));
    });
    fc.assert(property, propertyRuns(300));
  });

  it("is still shown when its file cannot be written, with the cause", async () => {
    const agent = await startAgent();
    writeFileSync(folderBeside(agent.file, "outputs"), "");
    await agent.task([run("seq 20000"), "Done."]);
    assert.match(agent.results()[0], /^\[ok[^]*They were not saved \(EEXIST\)\]\n[^]*\n20000$/);
  });

  it("is decoded from code page 936 and UTF-16, each line by itself", async () => {
    const files = {
      gbk: iconv.encode("系统找不到指定的文件。\r\n", "gbk"),
      wide: iconv.encode("上传完成\r\n", "utf-16le", { addBOM: true }),
    };
    const agent = await startAgent({ files });
    await agent.task([run("echo é; cat gbk wide; echo ✓ done"), "Done."]);
    assert.match(agent.results()[0], /\]\né\n系统找不到指定的文件。\n上传完成\n✓ done$/);
  });

  it("is cut truthfully, whatever its pieces and the room", () => {
    const newBuffer = bufferIn(scratchFolder());
    const part = fc.tuple(fc.constantFrom("line\n", "x", "汉", "😀", " ", "\n"), fc.nat(3000));
    const parts = fc.array(part, { maxLength: 8 });
    const lengths = fc.array(fc.nat(9000));
    const property = fc.property(
      parts,
      lengths,
      fc.integer({ min: 150, max: 30_000 }),
      (list, cuts, room) => {
        const whole = list.map(([text, count]) => text.repeat(count)).join("");
        const buffer = newBuffer();
        for (const piece of inPieces(Array.from(whole), cuts)) buffer.add(piece.join(""));
        const shown = buffer.take(room);
        assert.ok(shown.isWellFormed() && Buffer.byteLength(shown) < 16_300);
        const note = NOTE.exec(shown);
        if (!note) return assert.equal(shown, whole.trimEnd());
        assert.ok(estimateTokens(shown) <= room + 2);
        assert.equal(readFileSync(fileNamedIn(shown), "utf8"), whole);
        const start = shown.slice(0, Math.max(note.index - 1, 0));
        const end = shown.slice(note.index + note[0].length + 1);
        assert.ok(whole.startsWith(start) && whole.trimEnd().endsWith(end));
        const unaccounted = whole.length - start.length - end.length - Number(note[1]);
        assert.ok(unaccounted >= 0 && unaccounted <= 2 + whole.length - whole.trimEnd().length);
      },
    );
    fc.assert(property, propertyRuns(100));
  });

  it("has a progress bar as it was drawn last, and all other text that was written over", () => {
    const bar = (n) => `\r${n}%|${"█".repeat(n / 10).padEnd(10)}| ${n < 50 ? `${n}kB` : `${n} MB`}/s`;
    const bars = (from, to) => Array.from({ length: to - from + 1 }, (_, n) => bar(from + n)).join("");
    const printed = `start\n${bars(0, 60)}\rslow disk${bars(61, 100)}\nold\rline\rends\n\n${bars(0, 7)}`;
    const [most, all, few] = [60, 100, 7].map((n) => bar(n).slice(1));
    const newBuffer = bufferIn(scratchFolder());
    const property = fc.property(fc.array(fc.nat(200), { size: "medium" }), (cuts) => {
      const buffer = newBuffer();
      for (const piece of inPieces(printed, cuts)) buffer.add(piece);
      assert.equal(buffer.take(1e6), `start\n${most}\nslow disk\n${all}\nold\nline\nends\n\n${few}`);
    });
    fc.assert(property, propertyRuns(100));
  });

  it("keeps apart the names that NULs divide, and is readable after binary data", async () => {
    const agent = await startAgent();
    const binary = `head -c 30000 ${JSON.stringify(process.execPath)}; printf '\\n\\0\\0\\0\\0\\n\\0'`;
    const list = "printf 'a.txt\\0b.txt\\0first\\n\\0third\\n\\0last\\n\\0'";
    await agent.task([run(list), run(`${binary}; echo; echo FAILED here`), "Done."]);
    assert.match(agent.results()[0], /\]\na.txt␀b.txt␀first\n␀third\n␀last\n␀$/);
    assert.match(agent.results()[1], /\nFAILED here$/);
  });

  it("lets other work go on between the pieces of a flood", async () => {
    const agent = await startAgent();
    let [inOneTurn, most] = [0, 0];
    agent.chat.processes.live.subscribe(({ text = "" }) => {
      if (inOneTurn === 0) setImmediate(() => (inOneTurn = 0));
      most = Math.max(most, (inOneTurn += text.length));
    });
    await agent.task([run("yes $'\\xff' | head -c 1000000; sleep 0.1"), "Done."]);
    assert.ok(most > 0 && most < 300_000, String(most));
  });

  it("does not pass off the rest of a deleted file as the whole", () => {
    const folder = scratchFolder();
    const buffer = bufferIn(folder)();
    buffer.add("line\n".repeat(10_000));
    rmSync(join(folder, "1.txt"));
    buffer.add("more\n");
    assert.match(buffer.take(1e6), /They were not saved \(ENOENT\)/);
  });

  it("stops at the limit for one file, between characters, and says so", () => {
    const folder = scratchFolder();
    const buffer = bufferIn(folder, { fileBytes: 50_000, chatBytes: 1e6 })();
    for (let count = 0; count < 100; count++) buffer.add("汉".repeat(1000));
    assert.match(buffer.take(1e6), /Only the first 49998 bytes \(the limit for one file\) are in/);
    assert.equal(readFileSync(join(folder, "1.txt"), "utf8"), "汉".repeat(16_666));
  });

  it("makes room by removing the chat's oldest files, also after it is reopened", () => {
    const folder = scratchFolder({ "notes.txt": "mine" });
    const reopen = () => bufferIn(folder, { fileBytes: 50_000, chatBytes: 100_000 });
    const filled = (buffer) => (buffer.add("123456789\n".repeat(4000)), buffer);
    const newBuffer = reopen();
    const unread = filled(newBuffer());
    for (const buffer of [newBuffer(), newBuffer(), reopen()()]) assert.match(filled(buffer).take(1e6), NOTE);
    assert.deepEqual(readdirSync(folder), ["3.txt", "4.txt", "notes.txt"]);
    assert.match(unread.take(1e6), /They were not saved \(newer output took its room\)/);
  });
});

describe("decoding output", () => {
  const CHINESE = "上传了 3 个文件\r\n一切正常\r\n";
  const decode = async (pieces, legacy = undefined) => {
    const decoder = await createOutputDecoder(legacy);
    return pieces.map((piece, index) => decoder.write(piece, index === pieces.length - 1)).join("");
  };

  for (const [text, encoding, options = {}] of [
    [`${CHINESE}😀`, "utf-8"],
    [`error: ${CHINESE}完成`, "gbk"],
    ["café über\nnaïve", "windows-1252"],
    [`${CHINESE}完成`, "utf-16le", { addBOM: true }],
    [`${CHINESE}完成`, "utf-16be", { addBOM: true }],
    ["Größe: ✓\r\nЖ\r\n", "utf-16le", { addBOM: true }],
    ["ファイルが見つかりません\r\n", "cp932", { legacy: "cp932" }],
    ["Файл не найден\r\n", "cp866", { legacy: "cp866" }],
    [CHINESE, "cp936", { legacy: "cp936" }],
    [CHINESE, "utf-8", { legacy: "cp936" }],
  ]) {
    it(`reads ${encoding} ${JSON.stringify(options)} wherever it is cut: ${JSON.stringify(text)}`, async () => {
      const bytes = iconv.encode(text, encoding, options);
      for (let cut = 0; cut <= bytes.length; cut++)
        assert.equal(await decode(inPieces(bytes, [cut]), options.legacy), text, `cut at ${cut}`);
    });
  }

  for (const text of ["适用于 Linux 的 Windows 子系统\r\n上\r\n", "Name    State\r\nUbuntu  已停止\r\n"]) {
    it(`reads UTF-16 without a mark, as wsl.exe writes it: ${JSON.stringify(text)}`, async () =>
      assert.equal(await decode([iconv.encode(text, "utf-16le")]), text));
  }

  it("does not take a list that NULs divide, or UTF-8 with a broken end, for another encoding", async () => {
    assert.equal(await decode([Buffer.from("a\0é.txt\0bc\n")]), "a\0é.txt\0bc\n");
    assert.equal(await decode([Buffer.from("测试通过").subarray(0, -1)]), "测试通\uFFFD");
  });
});

describe("stripping controls", () => {
  const strip = (pieces) => {
    const stripper = createControlStripper();
    return pieces.map((piece, index) => stripper(piece, index === pieces.length - 1)).join("");
  };

  it("removes whole sequences wherever they are cut, and keeps the text between them", () => {
    const text =
      "\x1b[1;31mred\x1b(B\x1b[m \x1b]8;;file:///a\x1b\\link\x1b]8;;\x1b\\\r\n\x1b]52;c;aGk=\x07\x1bP+q544e\x1b\\" +
      "\x1b[?1049h\x1bc10%\r20%\r\r\n\tend\x00\x08";
    for (let cut = 0; cut <= text.length; cut++)
      assert.equal(strip(inPieces(text, [cut])), "red link\n10%\r20%\n\tend␀", `cut at ${cut}`);
  });

  it("loses no later line to a sequence that never ends", () =>
    assert.equal(strip(["\x1b]0;title", "\nFAILED\n\x07"]), "0;title\nFAILED\n"));

  it("lets no control character through, from any bytes", async () => {
    const byte = fc.oneof(
      fc.constantFrom(0, 7, 10, 13, 0x1b, 0x5b, 0x5d, 0x9b, 0xc2, 0xfe, 0xff),
      fc.nat(255),
    );
    const property = fc.asyncProperty(fc.array(fc.array(byte)), async (pieces) => {
      const decoder = await createOutputDecoder();
      const texts = [...pieces, []].map((piece, index) =>
        decoder.write(Buffer.from(piece), index === pieces.length),
      );
      assert.doesNotMatch(strip(texts), /[^\P{Cc}\n\r\t]/u);
    });
    await fc.assert(property, propertyRuns(200));
  });
});
