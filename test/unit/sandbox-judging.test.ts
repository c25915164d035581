import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readLine } from "../../src/checks/line";
import { withoutCredentials } from "../../src/sandbox/credentials";
import { irreversibleIn } from "../../src/sandbox/irreversible";
import { currentShell } from "../../src/workspace/processes/shell";
import { cleanUp, scratchFolder } from "../support/scratch";

describe("a removal through find", () => {
  afterEach(cleanUp);

  /** Nothing is run: the line is only read. */
  async function concernsOf(source) {
    const root = scratchFolder({
      ".gitignore": "data/\n*.log\n",
      "data/a.db": "",
      "run.log": "",
      "src/a.js": "",
    });
    execFileSync("git", ["init", "-q"], { cwd: root });
    const workspace = { roots: [root], trusted: true };
    const line = readLine(source, root, {
      workspace,
      shell: currentShell(),
      declaredChecks: [],
      isCheck: () => false,
    });
    const concerns = await irreversibleIn(line, {
      wasAgentsTime: () => false,
      signal: new AbortController().signal,
    });
    return concerns.map(({ why }) => why).join("\n");
  }

  for (const [line, lost] of [
    ["find data -type f -delete", /"data"/],
    ["find data | xargs rm", /"data"/],
    ["find src data | xargs rm", /"data"/],
    ["find -name '*.log' -delete", /"run.log"/],
    ["find -L data -type f -delete", /"data"/],
  ])
    it(`names the ignored file that ${line} would remove`, async () =>
      assert.match(await concernsOf(line), lost));

  for (const line of [
    "find src | xargs rm",
    "find -L src -delete",
    "find -name '*.tmp' -delete",
    "find data",
  ])
    it(`has no concern about ${line}`, async () => assert.equal(await concernsOf(line), ""));
});

describe("a command's copy of a settings file", () => {
  it("keeps the user of an ssh address below a line that is left out", () =>
    assert.equal(
      withoutCredentials("token = abc\nurl = ssh://git@a.test/x\n"),
      "\nurl = ssh://git@a.test/x\n",
    ));

  it("has no password in an ssh address", () =>
    assert.equal(withoutCredentials("url = ssh://me:pw@a.test/x"), "url = ssh://a.test/x"));

  it("has no login in an https address, however long the line that is left out", () => {
    for (let length = 1; length < 60; length++) {
      const text = `token = ${"x".repeat(length)}\nurl = ssh://git@a.test/x\nurl = https://me:pw@b.test/y\n`;
      assert.doesNotMatch(withoutCredentials(text), /me:pw/);
    }
  });
});
