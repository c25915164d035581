import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import fc from "fast-check";
import { stringify } from "yaml";
import { describeCost, describeResult, runRouting } from "../../src/authoring/routing";
import { loadRouting, parseRouting } from "../../src/skills/routing-file";
import { startAgent } from "../support/agent";
import { asWindowsText, damaged, YAML_PIECES } from "../support/damage";
import { calls, run } from "../support/model-server";
import { propertyRuns } from "../support/property-runs";
import { cleanUp, scratchFolder, scratchHome } from "../support/scratch";
import { discover, skill, skillFiles, use } from "../support/skills";

const requests = (text) => {
  const { cases, problems } = parseRouting(text);
  assert.deepEqual(problems, []);
  return cases.map(({ expect, request }) => `${expect} ${request}`);
};

describe("routing.yaml", () => {
  afterEach(cleanUp);

  it("gives each request with its line", () => {
    const { cases } = parseRouting("version: 1\nshould:\n  - One\n  # why\n  - 'Two'\nshould_not: [Three]\n");
    assert.deepEqual(
      cases.map(({ expect, request, range }) => [expect, request, range.start.line]),
      [
        ["should", "One", 2],
        ["should", "Two", 4],
        ["should_not", "Three", 5],
      ],
    );
  });

  it("takes a request as it was typed, whatever YAML would make of it", () => {
    const typed = [
      "Fix: the total",
      "Close issue #12",
      '"npm test" fails',
      "[urgent] *now*",
      "2024-01-02",
      "审查：代码",
    ];
    assert.deepEqual(
      requests(`should:\n${typed.map((request) => `- ${request}\n`).join("")}should_not:\n`),
      typed.map((request) => `should ${request}`),
    );
    assert.deepEqual(
      requests(
        'should:\n  - Error: one\n    two: three\n  - |\n    a: b\n    - c\n  - "x:\\ny" # why\n  - “Curly”\n',
      ),
      ["should Error: one two: three", "should a: b\n- c", "should x:\ny", "should Curly"],
    );
  });

  it("leaves a trailing comment out of the request", () => {
    const lines = [
      "- One # why",
      "- Fix #12  #why",
      "- “Two”\t# why",
      "- Run it\n  -v # why",
      "- > # why\n  a # b",
      "- # none",
    ];
    assert.deepEqual(
      requests(`should: # these\n${lines.join("\n")}\n`),
      ["One", "Fix #12", "Two", "Run it -v", "a # b"].map((request) => `should ${request}`),
    );
  });

  it("reads the same however it was saved", async () => {
    const text = "\ufeffShould:\r\n\t- One\r\nshould-not：\r\n\u00a0\u00a0-\u00a0Two\r\n";
    const root = scratchFolder({
      ...skillFiles(".skills", { a: "A" }),
      ".skills/a/Routing.yml": Buffer.from(text, "utf16le"),
    });
    const { cases } = await loadRouting((await discover(root, { folders: [".skills"] }))[0]);
    assert.deepEqual(
      cases.map(({ expect, request }) => `${expect} ${request}`),
      ["should One", "should_not Two"],
    );
  });

  it("gives back any requests that a YAML writer wrote", () => {
    const unit = fc.constantFrom(..."a é 审 : # - ' \" > | * & [ { should: \\ \n".split(" "), " ");
    const style = fc.constantFrom("PLAIN", "QUOTE_DOUBLE", "QUOTE_SINGLE", "BLOCK_FOLDED", "BLOCK_LITERAL");
    const property = fc.property(fc.string({ unit }), style, (start, defaultStringType) => {
      const options = { defaultStringType, defaultKeyType: "PLAIN" };
      const text = stringify({ should: [`${start}z`, "One"], should_not: ["Two"] }, options);
      assert.deepEqual(
        requests(text).map((request) => request.replace(/\s+/g, " ")),
        [`should ${start}z`.replace(/\s+/g, " "), "should One", "should_not Two"],
      );
    });
    fc.assert(property, propertyRuns(300));
  });

  it("damaged at random, loses no request without a word, however it was saved", () => {
    const sample = "version: 1\nshould:\n  - Alpha: one\n  - 'Beta'\nshould_not:\n  - Gamma\n    two\n";
    const property = fc.property(damaged(fc.constant(sample), YAML_PIECES), (text) => {
      const { cases, problems } = parseRouting(text);
      assert.deepEqual(parseRouting(asWindowsText(text)), { cases, problems });
      for (const { range } of [...cases, ...problems]) assert.ok(range.end.line < text.split("\n").length);
      if (problems.length > 0) return;
      for (const word of text.replace(/#.*/g, "").match(/(?<=- '?)(Alpha|Beta|Gamma)/g) ?? [])
        assert.ok(
          cases.some(({ request }) => request.includes(word)),
          word,
        );
    });
    fc.assert(property, propertyRuns(500));
  });

  for (const [text, line, cause] of [
    ["", 0, /List some requests/],
    ["- One", 0, /List some requests/],
    ["should: [a]\nversion: 2", 1, /reads version 1/],
    ["should: [a]\nshouldnt: [b]", 1, /Did you mean "should/],
    ["should: [a]\nshould_not:\n  - a", 2, /under both/],
    ["should:\n  -\n  - [a]\nshould_not: [[b]]", 3, /one request as text/],
    ["should:\n  - a\n    - b: c", 1, /in line with the others/],
    ["should:\n  -Case", 1, /a dash and a space, as/],
    ["should:\n- One\n-Case\n- Two", 2, /a dash and a space,/],
    ["should:\n  - One\n   -case", 2, /a dash and a space/],
    ["should:\n  - One\n    -Case", 2, /starts with a dash and/],
    ["should:\n  * One\n  * Two", 1, /starts with a dash/],
    ["should:\n  One\n  Two", 1, /after a "- "/],
    ["should: -Case", 0, /Each case is one/],
    ["should:\n  - Post it #urgent", 1, /"#urgent" is sent/],
    ["a: &a [x]\nshould: [*a", 1, /Not valid YAML/],
    [`should: [${Array.from({ length: 101 }, (_, n) => n)}]`, 0, /over 100 cases/],
    [`should: [${"a".repeat(65 * 1024)}]`, 0, /limit of 64 KB/],
  ]) {
    it(`names the line and the cause: ${cause.source}`, () => {
      const [problem] = parseRouting(text).problems;
      assert.match(problem.message, cause);
      assert.equal(problem.range.start.line, line);
    });
  }
});

describe("routing tests", () => {
  beforeEach(() => void scratchHome());
  afterEach(cleanUp);

  const files = {
    ...skillFiles(".skills", { money: "Rounding", tax: "Rates" }),
    ".skills/ship/SKILL.md": skill("description: Ships\ndisable-model-invocation: true"),
  };
  const { cases } = parseRouting("should: [Round it, Total it]\nshould_not: [Tax it]");

  async function route(agent, steps, { name = "money", installFolder = undefined, ...more } = {}) {
    agent.server.script.push(...steps);
    const skills = await discover(agent.root, { installFolder });
    const { signal } = new AbortController();
    const tested = skills.find((each) => each.name === name);
    return runRouting({ skill: tested, cases, skills, settings: agent.settings, signal, ...more });
  }

  it("report the rate, who won instead and the cost, and run and log nothing", async () => {
    const agent = await startAgent({ files });
    const seen = [];
    const usage = { input_tokens: 10, cache_read_input_tokens: 90, output_tokens: 5 };
    const steps = [
      ...[calls(use("money")), calls(use("tax"), use("Money")), calls(run("touch ran"))],
      ...[calls(use("tax")), calls(use("tax")), calls(use("money"))],
      ...[{ text: "No." }, calls(use("tax")), calls(use("money"))],
    ];
    const results = await route(
      agent,
      [{ status: 529, headers: { "retry-after": "0" } }, ...steps.map((step) => ({ ...step, usage }))],
      {
        onStart: ({ request }) => seen.push(request),
        onResult: ({ passed }) => seen.push(passed),
      },
    );
    assert.deepEqual(results.map(describeResult), [
      'triggered 2/3; instead: tool "run_command" 1',
      'triggered 1/3; instead: skill "tax" 2',
      'triggered 1/3; instead: a plain answer 1, skill "tax" 1',
    ]);
    assert.deepEqual(seen, ["Round it", true, "Total it", false, "Tax it", true]);
    assert.equal(describeCost(results), "9 requests, 900 tokens in, 45 out, price unknown");
    assert.deepEqual(
      [readdirSync(agent.root), agent.events("request"), agent.server.rejections],
      [[".skills"], [], []],
    );
  });

  it("send what a chat sends, with no body", async () => {
    const agent = await startAgent({ files, settings: { strategy: "off", gaugesOff: ["time"] } });
    await agent.task(["Done."], { prompt: "Round it" });
    await route(agent, ["No."], { cases: cases.slice(0, 1), repeats: 1 });
    const [chat, test] = agent.server.requests.map(({ body }) => ({ ...body, max_tokens: 0 }));
    assert.deepEqual(test, chat);
    assert.doesNotMatch(JSON.stringify(test), /BODY/);
  });

  it("leave out personal skills, but for the one under test, and bring back what those shadow", async () => {
    scratchHome(skillFiles(".claude/skills", { mine: "Personal", review: "Personal" }));
    const installFolder = scratchFolder(skillFiles("skills", { review: "Bundled" }));
    const agent = await startAgent({ files });
    for (const name of ["money", "mine"])
      await route(agent, ["No."], { name, installFolder, cases: [cases[0]], repeats: 1 });
    assert.deepEqual(
      agent.server.requests.map(({ body }) => body.messages[1].content[0].text.match(/^- .*/gm).slice(2)),
      [['- "review": Bundled'], ['- "mine": Personal', '- "review": Bundled']],
    );
  });

  it("fail with the cause, and pass nothing, when there is no choice to judge", async () => {
    const agent = await startAgent({ files });
    const once = { cases: [cases[2]], repeats: 1 };
    await assert.rejects(route(agent, [], { name: "ship" }), /disable-model-invocation/);
    await assert.rejects(route(agent, [{ status: 401 }], once), /key/i);
    await assert.rejects(route(agent, [{ thinking: "Hm", stop: "max_tokens" }], once), /neither answered/);
  });

  it("stop at once when cancelled", async () => {
    const agent = await startAgent({ files });
    const controller = new AbortController();
    const stall = () => (controller.abort(), { stalls: true });
    await assert.rejects(route(agent, [stall], { signal: controller.signal }), { name: "AbortError" });
    assert.equal(agent.server.requests.length, 1);
  });
});
