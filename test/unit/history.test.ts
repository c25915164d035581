import assert from "node:assert/strict";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { chatAsMarkdown } from "../../src/editor/history/markdown";
import { searchChats } from "../../src/editor/history/search";
import { listChatFiles, summarize } from "../../src/editor/history/summaries";
import { folderBeside } from "../../src/transcript/companions";
import { loadVersion } from "../../src/agent/writes/snapshots";
import { sha256 } from "../../src/text/hash";
import { deleteChatFiles } from "../../src/undo/delete";
import { lockTranscript, TranscriptBusyError } from "../../src/transcript/lock";
import { startAgent } from "../support/agent";
import { call, edit, run, todos, write } from "../support/model-server";
import { cleanUp, onCleanup, scratchFolder, scratchHome, writeFiles } from "../support/scratch";
import { startUndoAgent } from "../support/undo";

const summaryOf = (file) => summarize({ file, changed: new Date() });
const listed = async (folder) => Promise.all((await listChatFiles(folder)).map(summarize));

describe("the list of chats", () => {
  afterEach(cleanUp);

  it("holds what was said, without tool output or what was rewound", async () => {
    const agent = await startAgent({ files: { "a.txt": "Only in a file" } });
    await agent.task([call("read_file", { path: "a.txt" }), "First answer"], { prompt: " First\n question" });
    await agent.task(["Second answer"], { prompt: "Second question" });
    const to = agent.events("user")[1].seq;
    await agent.chat.amend(async ({ log }) => log.append({ type: "rewind", to }));
    const { title, text } = await summaryOf(agent.file);
    assert.deepEqual([title, text], ["First question", " First\n question\nFirst answer"]);
  });

  it("takes a name at any moment, which the model never sees and no rewind takes back", async () => {
    const agent = await startAgent({ files: { "a.txt": "a" } });
    const stop = agent.chat.subscribe(({ type }) => {
      if (type === "tool_start") queueMicrotask(() => agent.chat.rename("Zebra"));
    });
    await agent.task([call("read_file", { path: "a.txt" }), "Done."], { prompt: "Asked" });
    stop();
    await agent.chat.amend(async ({ log }) =>
      log.append({ type: "rewind", to: agent.events("user")[0].seq }),
    );
    await agent.reopen();
    await agent.task(["Again."], { prompt: "Asked again" });
    assert.equal((await summaryOf(agent.file)).title, "Zebra");
    assert.ok(agent.server.requests.every(({ raw }) => !raw.includes("Zebra")));
    agent.chat.rename("");
    assert.equal((await summaryOf(agent.file)).title, "Asked again");
  });

  it("is not broken by anything that lies in the folder", async () => {
    const stored = fs.readFileSync("test/fixtures/chat-v1.jsonl", "utf8");
    const clean = await summaryOf("test/fixtures/chat-v1.jsonl");
    const folder = scratchFolder({
      "saved.jsonl": `\ufeff${stored.replaceAll("\n", "\r\n\r\n")}`,
      "torn.jsonl": `${stored}{"type":"user","seq":9`,
      "wrong.jsonl": `${stored}{"type":"user","text":7}\nnull\n{"type":"title"}\n`,
      "binary.jsonl": Buffer.alloc(100_000, 0xff),
      "empty.jsonl": "",
      "folder.jsonl/a": "a",
    });
    fs.symlinkSync(join(folder, "gone"), join(folder, "link.jsonl"));
    const chats = new Map((await listed(folder)).map((chat) => [basename(chat.file, ".jsonl"), chat]));
    assert.deepEqual([...chats.keys()].sort(), ["binary", "saved", "torn", "wrong"]);
    assert.ok(clean.text.length > clean.title.length);
    for (const name of ["saved", "torn", "wrong"])
      assert.deepEqual([chats.get(name).title, chats.get(name).text], [clean.title, clean.text], name);
    assert.deepEqual([chats.get("binary").title, chats.get("binary").isReadable], ["binary.jsonl", false]);
    assert.deepEqual(await listed(join(folder, "missing")), []);
  });

  const chats = [
    { title: "Tidy up", text: `Tidy up\n${"x".repeat(40)} the CART (old) is über-slow\n购物车很慢` },
    { title: "Cart totals", text: "Cart totals\nRounding." },
  ];
  for (const [query, expected] of [
    ["", ["Tidy up", "Cart totals"]],
    ["cart", ["Cart totals", "Tidy up"]],
    ["  rounding   cart ", ["Cart totals"]],
    ["(old", ["Tidy up"]],
    ["U\u0308BER", ["Tidy up"]],
    ["购物车", ["Tidy up"]],
    [".*", []],
    ["cart zebra", []],
  ]) {
    it(`searches for ${JSON.stringify(query)}`, () =>
      assert.deepEqual(
        searchChats(chats, query).map(({ chat }) => chat.title),
        expected,
      ));
  }

  it("shows where in the text a word was found", () => {
    assert.match(searchChats(chats, "cart")[1].excerpt, /^…x+ the CART \(old\)/);
  });
});

describe("deleting a chat", () => {
  beforeEach(() => scratchHome());
  afterEach(cleanUp);
  const LONG_OUTPUT = run(`"${process.execPath}" -e "console.log('line\\n'.repeat(20000))"`);
  const filesIn = (folder) =>
    fs
      .readdirSync(folder, { recursive: true, withFileTypes: true })
      .flatMap((entry) => (entry.isFile() ? [entry.name] : []))
      .sort();

  it("removes all that is its own, and nothing of a chat with a like name", async () => {
    const agent = await startAgent();
    await agent.task([write("a.txt", "a"), LONG_OUTPUT, "Done."]);
    const folder = dirname(agent.file);
    assert.ok(filesIn(folder).includes("1.txt"));
    writeFiles(folder, { "chat.jsonl.torn": "{", "chat-2.jsonl": "x", "chat-2.outputs/7.txt": "x" });
    await deleteChatFiles(agent.file);
    assert.deepEqual(fs.readdirSync(folder).sort(), ["chat-2.jsonl", "chat-2.outputs"]);
    assert.equal(agent.read("a.txt"), "a");

    await assert.rejects(agent.chat.send("More"), /was deleted/);
    assert.ok(!fs.existsSync(agent.file));
  });

  async function salvaged() {
    const agent = await startAgent();
    await agent.task([write("a.txt", "one"), LONG_OUTPUT, "Done."]);
    const shared = filesIn(dirname(agent.file)).filter((name) => name !== "chat.jsonl");
    const valid = fs.statSync(agent.file).size;
    await agent.task([edit("a.txt", "one", "two"), LONG_OUTPUT, "Done."]);
    const bytes = fs.readFileSync(agent.file);
    bytes[valid] = 0x21;
    fs.writeFileSync(agent.file, bytes);
    await agent.reopen();
    return { damaged: agent.file, copy: agent.chat.file, folder: dirname(agent.file), shared };
  }

  it("keeps exactly what a salvaged copy still needs, until that goes too", async () => {
    const { damaged, copy, folder, shared } = await salvaged();
    await deleteChatFiles(damaged);
    assert.deepEqual(filesIn(folder), [...shared, basename(copy)].sort());
    assert.equal(String(await loadVersion(copy, sha256("one"))), "one");
    await deleteChatFiles(copy);
    assert.deepEqual(fs.readdirSync(folder), []);
  });

  it("leaves the damaged chat all of its files when the copy goes", async () => {
    const { copy, folder } = await salvaged();
    const expected = filesIn(folder).filter((name) => name !== basename(copy));
    await deleteChatFiles(copy);
    assert.deepEqual(filesIn(folder), expected);
  });

  it("is refused during a task in it, and takes no shared file during a task in its copy", async () => {
    const { damaged, copy, folder } = await salvaged();
    onCleanup(lockTranscript(copy));
    const before = filesIn(folder);
    await assert.rejects(deleteChatFiles(copy), TranscriptBusyError);
    await deleteChatFiles(damaged);
    assert.deepEqual(
      filesIn(folder),
      before.filter((name) => name !== "chat.jsonl"),
    );
    assert.ok(fs.existsSync(join(folderBeside(copy, "outputs"), "2.txt")));
  });
});

describe("a chat as Markdown", () => {
  afterEach(cleanUp);

  it("has the messages, calls and diffs in order, and no tool output", async () => {
    const agent = await startAgent({ files: { "a.md": "old\n", "b.txt": "Only in a file" } });
    await agent.task(
      [
        { text: "I will **look**.", calls: ["b.txt", "a.md"].map((path) => call("read_file", { path })) },
        edit("a.md", "old", "```"),
        "Done in [a.md](a.md:1).",
      ],
      { prompt: "Fix <b>" },
    );
    const markdown = chatAsMarkdown(agent.chat.events);
    assert.match(
      markdown,
      /^# Fix \\<b>\n\n## You\n.*Fix <b>.*\n## Tally\n\nI will \*\*look\*\*\.\n\n> \*\*read_file\*\* `b\.txt`.*\*\*edit_file\*\* `a\.md`.*\n````diff\n.*-old\n\+```\n````\n\nDone in \[a\.md\]\(a\.md:1\)\.\n/s,
    );
    assert.ok(!markdown.includes("Only in a file"));
  });

  it("names what was attached, also as a title, and says which edits no longer stand", async () => {
    const agent = await startUndoAgent({ files: { "a.txt": "Only in a file" } });
    const message = { text: "", mentions: [{ kind: "file", path: "a.txt" }] };
    await agent.play([write("b.txt", "b"), "Done."], () => agent.chat.send(message));
    await agent.undo(await agent.revert("b.txt"));
    const markdown = chatAsMarkdown(agent.chat.events);
    assert.match(
      markdown,
      /^# a\.txt\n\n## You\n\n_Attached: a\.txt_\n.*_Edits taken back in: b\.txt_\n\n_Edits brought back in: b\.txt_\n$/s,
    );
    assert.ok(!markdown.includes("Only in a file"));
    assert.equal((await summaryOf(agent.file)).title, "a.txt");
  });

  it("keeps the names of attachments out of a title that has words, but finds them", async () => {
    const agent = await startUndoAgent({ files: { "src/cart.js": "a", "tax.js": "b" } });
    const mentions = ["src/cart.js", "tax.js"].map((path) => ({ kind: "file", path }));
    await agent.play(["Done."], () => agent.chat.send({ text: "Explain @src/cart.js ", mentions }));
    const { title, text } = await summaryOf(agent.file);
    assert.equal(title, "Explain @src/cart.js");
    assert.match(text, /tax\.js/);
  });

  it("loads and runs nothing in a viewer, and lets no message spill into the next", async () => {
    const agent = await startAgent();
    const texts = [
      "![x](http://127.0.0.1/x.png)",
      "| a |\n| - |\n| <img src=x> |",
      "<script>",
      "[go](command:tally.stop) [go](javascript:alert(1))",
      "![late][a]",
      "[a]: http://127.0.0.1/x.png",
      "```js\nunclosed",
      "<!-- unclosed",
    ];
    for (const text of texts) await agent.task([text], { prompt: text });
    const markdown = chatAsMarkdown(agent.chat.events);
    const html = new MarkdownIt({ html: true }).render(markdown);
    assert.doesNotMatch(html, /<(img|script|a |!--)/);
    assert.equal(html.match(/<h2>/g).length, 2 * texts.length);
    for (const text of texts) assert.ok(markdown.includes(text), text);
  });

  for (const [where, reply] of [
    ["in indented code that follows a list", "    <img src=x>"],
    ["in an indented fence that follows a list", "\n  ```\n<img src=x>\n```"],
    ["deeper than the parser looks", `${">".repeat(150)} <img src=x>`],
  ])
    it(`loads no image ${where}`, async () => {
      const agent = await startAgent({ settings: { maxTurns: 1 } });
      await agent.task([todos(["Left open", "pending"])]);
      await agent.resume([reply]);
      const markdown = chatAsMarkdown(agent.chat.events);
      assert.ok(markdown.includes(reply));
      assert.doesNotMatch(new MarkdownIt({ html: true, maxNesting: 500 }).render(markdown), /<img/);
    });
});
