import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { loadRules, NO_RULES } from "../../src/rules/file";
import { rulesJsonSchema } from "../../src/rules/schema";
import { TOOL_FIELDS } from "../../src/tools/registry";
import { cleanUp, scratchFolder } from "../support/scratch";
import { counterRule } from "../support/simulated";

const SAMPLE = readFileSync("examples/merchants/.tally/status.yaml", "utf8");
const load = (content, name = ".tally/status.yaml") =>
  loadRules(scratchFolder({ [name]: content }), TOOL_FIELDS);
const PATTERN = /'.*'/;

describe(".tally/status.yaml", () => {
  afterEach(cleanUp);

  for (const [name, content, file] of [
    ["as it is", SAMPLE],
    ["with a BOM and CRLF", `\ufeff${SAMPLE.replaceAll("\n", "\r\n")}`],
    ["in UTF-16", Buffer.from(`\ufeff${SAMPLE}`, "utf16le")],
    ["with tabs", SAMPLE.replace(/^( {2})+/gm, (indent) => "\t".repeat(indent.length / 2))],
    ["with curly quotes", SAMPLE.replace(/'(.*)'/, "‘$1’")],
    ["with capitals and a quoted number", SAMPLE.replace("limit: 3", 'Limit: "3"').replace("block", "Block")],
    ["with its defaults left out", SAMPLE.replace(/.*(version|at_limit|scope).*\n/g, "")],
    ["in a Markdown fence", `\`\`\`yaml\n${SAMPLE}\`\`\`\n`],
    ["named .yml", SAMPLE, ".tally/status.yml"],
  ]) {
    it(`is read ${name}`, async () => {
      const loaded = JSON.parse(JSON.stringify(await load(content, file)));
      assert.deepEqual(loaded, { rules: { checks: [], counters: [counterRule()] } });
    });
  }

  for (const content of ["", "# nothing yet\n", "---\n", "counters:\nchecks:\n"])
    it(`has no rules when it is ${JSON.stringify(content)}`, async () =>
      assert.deepEqual(await load(content), { rules: NO_RULES }));

  for (const [from, to, line, message] of [
    ["version: 1", "version: 2", 1, /reads version 1/],
    ["limit: 3", "limt: 3", 7, /Did you mean "limit"/],
    ["limit: 3", "limit: -1", 7, /^limit/],
    ["limit: 3", "limit: 2.5", 7, /^limit/],
    ["limit: 3", "limit: 3\n    limit: 4", 8, /Not valid YAML/],
    ["by: merchant", "by:", 6, /^by: a value is missing/],
    ["    tool: run_command\n", "", 3, /^tool: a value is missing/],
    ["block", "deny", 8, /^at_limit/],
    ["run_command", "run_comand", 4, /Did you mean "run_command"/],
    ["{ command", "{ cmd", 5, /no input "cmd"/],
    ["by: merchant", "by: shop", 6, /not a named group/],
    [PATTERN, '"^\\.x"', 5, /single quotes/],
    [PATTERN, "'(?=a)'", 5, /Bad pattern/],
    [PATTERN, "'(.?){1000}x'", 5, /too slow/],
    ["scope: chat", "question: Well?", 3, /go together/],
    ["scope: chat", "scope: chat\n  - { name: calls, tool: job }", 10, /Two counters/],
    ["scope: chat", "scope: chat\nchecks:\n  - { name: a, match: '(' }", 11, /Bad pattern/],
    [/$/, "#".repeat(70_000), 1, /larger than/],
  ]) {
    it(`is refused at line ${line} for ${JSON.stringify(to.slice(0, 50))}`, async () => {
      const { problem } = await load(SAMPLE.replace(from, to));
      assert.equal(problem.line, line);
      assert.match(problem.message, message);
    });
  }

  it("has a current JSON schema", () => {
    const stored = JSON.parse(readFileSync("media/status.schema.json", "utf8"));
    assert.deepEqual(
      stored,
      JSON.parse(JSON.stringify(rulesJsonSchema())),
      "Run: npx tsx scripts/rules-schema.ts",
    );
  });
});
