import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { assertSound, lineOf } from "../support/agent";
import { edit, read, run, startModelServer } from "../support/model-server";
import { NODE_PROJECT } from "../support/node-project";
import { cleanUp, onCleanup } from "../support/scratch";
import { startWine } from "./wine";

/** Wine's PowerShell is a stub, and bash there cannot start a Windows program. */
const IN_CMD = ["--shell", "cmd", "--approve", "all"];

describe("the packaged command under Wine", function () {
  this.timeout(300_000);
  let wine;
  before(async () => (wine = await startWine()));
  after(async () => {
    await wine?.stop();
    await cleanUp();
  });

  async function task(steps, files, choices = IN_CMD, name = undefined) {
    const server = await startModelServer([...steps, "Done."]);
    onCleanup(server.close);
    const { root, folder } = wine.project(files, name);
    const file = `${root}.jsonl`;
    const flags = ["--base-url", server.url, "--transcript", `${folder}.jsonl`, "--json"];
    const ended = await wine.tally(root, ["run", "Mend it.", ...flags, ...choices]);
    assert.deepEqual([ended.code, server.rejections], [0, []], ended.stdout + ended.stderr);
    assertSound(file, server);
    const events = readFileSync(file, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const ofType = (type) => events.filter((event) => event.type === type);
    return { root, folder, server, ofType, receipt: JSON.parse(ended.stdout).receipt };
  }

  it("runs a command, makes an edit, proves it, and takes it back", async () => {
    const { root, folder, server, ofType, receipt } = await task(
      [run("npm test"), read("tax.js"), edit("tax.js", "= 1", "= 0"), run("node -p process.platform")],
      { ...NODE_PROJECT, "tax.js": "module.exports = 1;\r\n" },
    );
    const [failed, , , command] = ofType("tool_result");
    assert.equal(failed.facts.checks[0].result, "failed", failed.text);
    assert.match(failed.text, /tax on zero/);
    assert.match(command.text, /\nwin32$/);
    assert.equal(readFileSync(join(root, "tax.js"), "utf8"), "module.exports = 0;\r\n");
    assert.match(lineOf(server.requests.at(-1).block, "workspace"), /^"C:.*windows, cmd\b/);
    assert.deepEqual(
      ofType("proof").map(({ command, checks }) => [command, checks[0]?.result]),
      [["npm test", "passed"]],
    );
    assert.equal(receipt.verdict, "verified");

    assert.equal((await wine.tally(root, ["audit", `${folder}.jsonl`])).code, 0);
    assert.equal((await wine.tally(root, ["undo", `${folder}.jsonl`, "--yes"])).code, 0);
    assert.equal(readFileSync(join(root, "tax.js"), "utf8"), "module.exports = 1;\r\n");
  });

  it("runs a subfolder's failing check again on the old files, in a line that cmd takes", async () => {
    const files = Object.fromEntries(
      Object.entries(NODE_PROJECT).map(([name, text]) => [`app/${name}`, text]),
    );
    const { ofType, receipt } = await task(
      [read("app/tax.js"), edit("app/tax.js", "= 1", "= 2"), run("cd app && npm test")],
      files,
    );
    assert.deepEqual(
      ofType("proof").map(({ command, on, checks, gap }) => [command, on, gap ?? checks[0]?.result]),
      [['cd "app" && npm test', "old", "failed"]],
    );
    assert.deepEqual([receipt.tests.broken, receipt.tests.alreadyFailing], [[], ["tax on zero"]]);
    const [{ place }] = ofType("tool_result").at(-1).facts.checks[0].failing;
    assert.match(place, /^C:\\my project \d\\app\\cart\.test\.js:3$/);
  });

  it("takes the bash in Git's folder, gives it the line unchanged, and knows where a check ran", async () => {
    const { server, ofType } = await task(
      [run(String.raw`echo 'a\\b' \\\; echo 汉`), run('cd "$PWD/app"; test -f a; echo "$PWD"')],
      { "app/a": "", ".tally/status.yaml": "checks: [{ name: there, match: test -f }]" },
      ["--approve", "all"],
    );
    const [echoed, checked] = ofType("tool_result");
    assert.match(lineOf(server.requests.at(-1).block, "workspace"), /windows, bash\b/);
    // Bash also warns about Wine on stderr, which may come before or after.
    assert.match(echoed.text, /^a\\\\b \\; echo 汉$/m);
    assert.match(checked.text, /^\/c\/my project \d\/app$/m);
    assert.deepEqual(
      checked.facts.checks.map(({ cwd, result }) => [cwd, result]),
      [["app", "passed"]],
    );
  });

  it("asks before bash reads what Windows would place otherwise", async () => {
    const { ofType } = await task(
      [
        run("cd '/c/my project asks/app' && test -f a"),
        // To Windows this is in the workspace, and to bash it is not.
        run("test -f '/my project asks/app/a'"),
        run("find . -name a -exec cat {} +"),
      ],
      { "app/a": "" },
      [],
      "my project asks",
    );
    assert.deepEqual(
      ofType("tool_result").map(({ facts }) => facts.exit),
      [0, undefined, undefined],
    );
    const [, rooted, found] = ofType("tool_result");
    assert.match(rooted.text, /another file to bash/);
    assert.match(found.text, /Which files it finds/);
  });
});
