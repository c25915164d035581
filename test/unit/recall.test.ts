import assert from "node:assert/strict";
import { patternOf, termsOf } from "../../src/context/search";
import { readPages, startSmall } from "../support/long-chats";
import { call } from "../support/model-server";
import { cleanUp } from "../support/scratch";

const NOTES = {
  "deploy.txt": "The staging database listens on port 6543.",
  "code.txt": "export function computeInvoiceTotal(line_items) {} // The C++ policy: stop here.",
  "中文.txt": "发布之前必须得到我的批准。ＡＢＣ１２３ किताब",
};
const filler = " Other words.".repeat(60);
const files = Object.fromEntries(Object.entries(NOTES).map(([name, text]) => [name, text + filler]));

/** Turns 1 to 3 read the notes, which are then far out of view. */
async function chatWithNotes(settings = {}) {
  const agent = await startSmall({ files, settings });
  await agent.task([...Object.keys(NOTES).map((path) => call("read_file", { path })), "Read."], {
    prompt: "Look around.",
  });
  await agent.task([...readPages(20), "Done."]);
  for (const text of Object.values(NOTES)) assert.ok(!agent.sent().includes(text));
  return agent;
}

describe("recall", () => {
  let agent;
  const recall = async (input) => (
    await agent.task([call("recall", input), "Done."]),
    agent.results().at(-1)
  );
  before(async () => (agent = await chatWithNotes({ contextMode: "recent" })));
  after(cleanUp);

  for (const [query, turn] of [
    ["which port does the staging database use?", 1],
    ["Listening PORTS", 1],
    ["6543", 1],
    ["computeInvoiceTotal", 2],
    ["compute_invoice_total", 2],
    ["invoice", 2],
    ["lineItems", 2],
    ["C++", 2],
    ["policies", 2],
    ["stopped", 2],
    ["ＡＢＣ１２３", 3],
    ["किताब", 3],
    ["批准", 3],
    ["发布需要谁批准？", 3],
  ]) {
    it(`finds "${query}" as a whole record with its turn`, async () => {
      const [first] = (await recall({ query })).split("\n\n");
      assert.match(first, new RegExp(`^\\[ok.*\\nTurn ${turn}, the assistant called read_file`));
      assert.ok(first.endsWith(Object.values(files)[turn - 1]));
    });
  }

  it("says so when nothing matches, whatever was searched for before", async () => {
    for (const query of ["zebra", "zebra", "654", "(.*", "which"])
      assert.match(await recall({ query }), /empty\]\nNothing in this chat matches/);
  });

  it("pages through many matches", async () => {
    const first = await recall({ query: "ordinary" });
    const [, next] = /\[Matches 1-\d of 20, the best first\. Go on with offset (\d)\.\]$/.exec(first);
    const turns = (text) => text.match(/^Turn \d+/gm);
    const second = await recall({ query: "ordinary", offset: Number(next) });
    assert.ok(turns(second).every((turn) => !turns(first).includes(turn)));
  });

  it("returns a turn with the message that began it", async () =>
    assert.match(
      await recall({ turn: 1 }),
      /Turn 1, the user wrote:\n> Look around\.\nTurn 1, the assistant called/,
    ));

  it("names the cause of bad input", async () => {
    assert.match(await recall({}), /Give a query or a turn/);
    assert.match(await recall({ turn: 9999 }), /no record of turn 9999[^]*The last turn is \d+/);
    assert.match(await recall({ turn: 1, offset: 99_999 }), /has only \d+ characters/);
  });

  it("gives a turn that is larger than its room in pages, and loses nothing", async () => {
    const text = `Unique opening. ${"Many words follow. ".repeat(900)}`.trim();
    await agent.task([text]);
    const { turn } = agent.events("reply").at(-1);
    assert.match(
      await recall({ query: "unique opening" }),
      new RegExp(`too long to show here; recall with turn ${turn} returns it`),
    );
    let whole = "";
    for (let offset = 0; offset !== undefined;) {
      const [, page, next] = /^.*\n([^]*?)(?:\n\[Characters .* offset (\d+)\.\])?$/.exec(
        await recall({ turn, offset }),
      );
      whole += page;
      offset = next && Number(next);
    }
    assert.ok(whole.endsWith(text));
  });
});

describe("retrieval", () => {
  afterEach(cleanUp);
  const prompt = "Connect to the staging database.";

  it("appends the records that bear on a new message at the tail, once, in the same epoch", async () => {
    const agent = await chatWithNotes();
    await agent.chat.compact("");
    await agent.task(["Yes."], { prompt: "Are you ready?" });
    assert.doesNotMatch(agent.sent(), /may bear on/);
    const epochs = agent.events("epoch").length;
    await agent.task(["Done."], { prompt });
    await agent.task(["Done."], { prompt: "Once more, the staging database." });
    assert.match(
      agent.sent(),
      /may bear on.*Turn 1, the assistant called.*port 6543.*Connect to the staging/,
    );
    assert.equal(agent.sent().split("port 6543").length, 2);
    assert.equal(agent.events("epoch").length, epochs);
  });

  it("finds the forms of a word that ends in y, and not the word without it", () => {
    const finds = (query, text) => termsOf(query).some((term) => patternOf(term).test(text));
    for (const query of ["retry", "retries", "retried"])
      assert.deepEqual(
        ["Retry", "retries", "retried", "retrace"].map((text) => finds(query, text)),
        [true, true, true, false],
      );
    assert.deepEqual([finds("ready", "Read."), finds("party", "a part")], [false, false]);
  });

  it("finds what a question after a long paste asks about", async () => {
    const agent = await chatWithNotes();
    await agent.chat.compact("");
    const pasted = Array.from({ length: 300 }, (_, n) => "frame" + n).join(" ");
    await agent.task(["Done."], { prompt: `${pasted}\n${prompt}` });
    assert.match(agent.sent(), /port 6543/);
  });

  for (const [contextMode, isKept] of [
    ["retrieve", true],
    ["recent", false],
  ]) {
    it(`${isKept ? "keeps" : "does not keep"} them through compactions in ${contextMode}`, async () => {
      const agent = await chatWithNotes({ contextMode });
      await agent.task([...readPages(20), "Done."], { prompt });
      assert.equal(agent.sent().includes("port 6543"), isKept);
    });
  }
});

describe("recall among many matches", () => {
  afterEach(cleanUp);

  it("gives what is out of view before better matches that are in view", async () => {
    const agent = await chatWithNotes();
    for (let time = 0; time < 6; time++) await agent.task(["Which staging database replica?"]);
    await agent.task([call("recall", { query: "staging database replica" }), "Done."]);
    assert.match(agent.results().at(-1), /port 6543[^]*Which staging/);
  });
});
