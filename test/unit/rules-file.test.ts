import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { stringify } from "yaml";
import { loadRules, NO_RULES } from "../../src/rules/file";
import { parseRules } from "../../src/rules/parse";
import { compilePattern } from "../../src/rules/pattern";
import { rulesJsonSchema } from "../../src/rules/schema";
import { TOOL_FIELDS } from "../../src/tools/registry";
import { readingSchema } from "../../src/transcript/readings";
import { asWindowsText, damaged, YAML_PIECES } from "../support/damage";
import { propertyRuns } from "../support/property-runs";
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
    ["with an input in capitals", SAMPLE.replace("match: { command", "Match: { Command")],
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
    [PATTERN, "*.sh", 5, /starts with \* needs single quotes/],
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

  it("gives back any pattern and field that a YAML writer wrote", () => {
    const unit = fc.constantFrom(..."a A 5 \\S é : , - # ' \" “ ” ‘ ’ [“”] (x)".split(" "), " ");
    const target = fc.constantFrom(
      ["run_command", "command"],
      ["read_file", "limit"],
      ["remember", "scope"],
      ["mcp__forge__list", "repoName"],
      ["mcp__forge__list", "version"],
    );
    const style = fc.record({
      defaultStringType: fc.constantFrom("QUOTE_SINGLE", "QUOTE_DOUBLE"),
      collectionStyle: fc.constantFrom("block", "flow"),
    });
    const property = fc.property(
      fc.string({ unit, minLength: 1 }),
      target,
      style,
      (pattern, [tool, by], how) => {
        const counter = { name: "calls", tool, match: { [by]: pattern }, by, limit: 3 };
        const text = stringify({ counters: [counter] }, { ...how, defaultKeyType: "PLAIN", lineWidth: 0 });
        const { rules, problem } = parseRules(text, TOOL_FIELDS);
        assert.deepEqual(problem ?? JSON.parse(JSON.stringify(rules.counters)), [counterRule(counter)]);
      },
    );
    fc.assert(property, propertyRuns(200));
  });

  it("damaged at random, gives usable rules or a line and a cause, however it was saved", () => {
    const sample = `${SAMPLE}checks:\n  - { name: unit, match: "^make check" }\n`;
    const property = fc.property(damaged(fc.constant(sample), YAML_PIECES), (text) => {
      const parsed = parseRules(text, TOOL_FIELDS);
      const { rules, problem } = parsed;
      assert.deepEqual(parseRules(asWindowsText(text), TOOL_FIELDS), parsed);
      if (problem) {
        assert.ok(problem.line >= 1 && problem.line <= text.split("\n").length);
        return assert.match(problem.message, /^(?!.*(undefined|Cannot read|is not a function)).+[.?]$/s);
      }
      readingSchema.parse({ kind: "rules", rules });
      for (const { match } of rules.counters) Object.values(match).forEach(compilePattern);
      for (const { match } of rules.checks) compilePattern(match);
    });
    fc.assert(property, propertyRuns(200));
  });

  it("has a current JSON schema", () => {
    const stored = JSON.parse(readFileSync("media/status.schema.json", "utf8"));
    assert.deepEqual(
      stored,
      JSON.parse(JSON.stringify(rulesJsonSchema())),
      "Run: npx tsx scripts/rules-schema.ts",
    );
  });
});
