import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { InputError } from "../../src/agent/input-error";
import { SETTINGS } from "../../src/agent/settings";
import { parseRunOptions } from "../../src/cli/run-options";
import { usage } from "../../src/cli/usage";
import { DEFAULT_SKILL_SETTINGS } from "../../src/skills/settings";

// Nothing connects to it.
const URL = "http://127.0.0.1:1";

function parse(flags = "") {
  const { endpoint, ...rest } = parseRunOptions([
    "Go.",
    "--base-url",
    URL,
    ...flags.split(" ").filter(Boolean),
  ]).settings;
  return { url: endpoint.url, ...rest };
}

describe("the settings' flags", () => {
  const defaults = {
    url: URL,
    model: "claude-sonnet-5-6",
    approval: "ask",
    maxTurns: 100,
    spendLimit: undefined,
    prices: {},
    effort: undefined,
    strategy: "auto",
    gaugesOff: [],
    verifyTimeoutS: 600,
    runsChecks: true,
    profile: {},
    shell: "auto",
    contextMode: "retrieve",
    skills: DEFAULT_SKILL_SETTINGS,
  };

  it("have the released defaults", () => {
    const settings = parse();
    for (const [name, value] of Object.entries(defaults)) assert.deepEqual(settings[name], value, name);
  });

  for (const [flags, changed, ...refused] of [
    ["--provider openai", { url: `${URL}/v1` }, "editor"],
    ["--model other", { model: "other" }],
    ["--approve read-only", { approval: "read-only" }, "yes"],
    ["--max-turns 7", { maxTurns: 7 }, "0", "1.5"],
    ["--effort xhigh", { effort: "xhigh" }, "default"],
    ["--strategy off", { strategy: "off" }, "on"],
    ["--gauges-off time,pace", { gaugesOff: ["time", "pace"] }, "time,clock"],
    ["--run-checks off", { runsChecks: false }, "no"],
    ["--verify-timeout 24h", { verifyTimeoutS: 86_400 }, "10", "24h1s"],
    ["--context-window 200K", { profile: { contextWindow: 200_000 } }, "lots"],
    ["--shell zsh", { shell: "zsh" }, "fish"],
    ["--context-mode full", { contextMode: "full" }, "some"],
  ]) {
    it(`take ${flags}, and say what they take instead of a wrong value`, () => {
      assert.deepEqual(parse(flags), { ...parse(), ...changed });
      const [name] = flags.split(" ");
      for (const value of refused)
        assert.throws(
          () => parse(`${name} ${value}`),
          (error) => error instanceof InputError && error.message.startsWith(`${name} takes `),
        );
    });
  }

  it("are each in the usage and in docs/cli.md", async () => {
    const [help, page] = [await usage(), readFileSync("docs/cli.md", "utf8")];
    const flags = Object.values(SETTINGS).flatMap(({ flag }) => flag?.usage ?? []);
    assert.deepEqual(
      flags.filter((flag) => !help.includes(`\n  ${flag} `) || !page.includes(`| \`${flag}\``)),
      [],
    );
    assert.match(help, /--approve MODE .*read-only, ask \(default\), edits, auto, all/);
  });
});
