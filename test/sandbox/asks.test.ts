import assert from "node:assert/strict";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { decideNow } from "../../src/agent/calls/policy";
import { findProgram } from "../../src/workspace/processes/environment";
import { addRules } from "../../src/permissions/remembered";
import { git } from "../support/git";
import { calls, edit, run, write } from "../support/model-server";
import { startAuto } from "../support/sandbox";
import { cleanUp, scratchFolder, setVariables } from "../support/scratch";

const YES = { answer: () => ({ allowed: true }) };
const ASKS = [
  ...[
    "rm -rf node_modules",
    "rm *.log",
    "rm node_modules/a/a.js",
    "cd src && rm -r ../node_modules",
    "rm -rf src",
    'rm -rf "$name"',
  ],
  ...[
    "find . -name '*.log' -delete",
    "find . -name '*.log' | xargs rm",
    "git clean -fdx",
    "bash -c 'rm old.log'",
    "rm -rf .git",
  ],
  ...[
    "git stash drop",
    "git branch -D old",
    "git -C . commit --amend",
    "git rebase main",
    "git reset --hard HEAD~1",
    "git reset main",
  ],
  ...[
    "git push -f",
    "ls *.log | xargs rm",
    "git push",
    "git worktree add ../t",
    "git branch -m new",
    "git reflog expire --all",
    "git tag -d v1",
  ],
];
const GOES_AHEAD = [
  ...[
    "rm a.txt",
    't=$(mktemp); rm -f "$t"',
    "git reset --hard -q HEAD",
    "rm -rf made",
    "rm -f missing.log",
    "rm src/a.js",
    "rm -rf /tmp/x",
    "rm -rf src/__pycache__",
    "rm .git/index.lock",
  ],
  ...[
    "find . -name __pycache__ | xargs rm -r",
    "git clean -fd",
    "git clean -nx",
    "git stash",
    "git stash pop",
    "git branch new",
  ],
  ...[
    "git commit -m 'drop --amend'",
    "git reset --hard",
    "git reset HEAD a.txt",
    "git checkout -- .",
    "git rebase --abort",
    "sed -i s/a/b/ a.txt",
  ],
];

describe("the mode auto", () => {
  afterEach(cleanUp);

  it("asks about what undo cannot bring back, and about nothing else", async () => {
    const ignored = {
      "node_modules/a/a.js": "",
      "old.log": "",
      "src/debug.log": "",
      "src/__pycache__/a.pyc": "",
    };
    const agent = await startAuto({
      ".gitignore": "node_modules\n*.log\nmade\n__pycache__\n",
      "src/a.js": "",
      ...ignored,
    });
    await agent.task([run("mkdir made; touch made/a"), "Done."]);
    const asking = await agent.chat.amend(async (session, signal) => {
      const verdicts = [];
      for (const command of [...ASKS, ...GOES_AHEAD])
        verdicts.push([
          command,
          (await decideNow(session, { effect: "run", command, cwd: "." }, signal)).verdict,
        ]);
      return verdicts.flatMap(([command, verdict]) => (verdict === "ask" ? command : []));
    });
    assert.deepEqual(asking, ASKS);
  });

  it("gives a blocked check no result, and runs it outside only after a question that says why", async () => {
    const outside = join(scratchFolder({ "bin/tool": "" }), "bin");
    setVariables({ PATH: `${process.env.PATH}:${outside}` });
    const agent = await startAuto(
      { "package.json": JSON.stringify({ scripts: { test: `touch ${outside}/made` } }) },
      YES,
    );
    await addRules(agent.root, [{ effect: "run", prefix: "npm test" }]);
    await agent.task([run("npm test"), "Done."]);
    assert.match(agent.line('check "npm test"'), /^unknown, the sandbox blocked part of it/);
    assert.deepEqual([agent.asked, existsSync(join(outside, "made"))], [[], false]);

    await agent.task([run("npm test", { unsandboxed: true }), "Done."]);
    assert.match(agent.asked[0].why, /The sandbox had blocked a write outside the workspace/);
    assert.deepEqual([agent.asked[0].access.unsandboxed, agent.asked[0].prefixes], [true, undefined]);
    assert.match(agent.line('check "npm test"'), /^passed/);
  });

  it("keeps a failure of tests that were blocked too, and does not call their later pass flaky", async () => {
    const test =
      'require("node:test")("writes", () => require("fs").writeFileSync(`${require("os").homedir()}/made`, ""));';
    const agent = await startAuto({ "a.test.js": test }, YES);
    await agent.task([run("node --test"), run("node --test", { unsandboxed: true }), "Done."]);
    assert.match(agent.headers()[0], /the sandbox blocked .*check "node --test" failed/);
    assert.match(agent.line('check "node --test"'), /^passed/);
  });

  it("asks to run git outside where a protected file would stop it halfway", async () => {
    const agent = await startAuto({ "AGENTS.md": "old" }, YES);
    git(agent.root, "switch", "-c", "other");
    agent.write({ "AGENTS.md": "new", "pkg/CLAUDE.md": "new" });
    git(agent.root, "add", ".");
    git(agent.root, "commit", "-m", "Change the rules");
    await agent.task([
      run("git switch -qc third"),
      run("git checkout -q fix/cart"),
      run("git merge -q other"),
      "Done.",
    ]);
    agent.write({ "AGENTS.md": "edited" });
    await agent.task([run("git stash -q"), run("git stash pop -q"), "Done."]);
    assert.deepEqual(
      agent.asked.map(({ access, why }) => access.unsandboxed && /would change "AGENTS.md"/.test(why)),
      [true, true, true, true],
    );
    assert.deepEqual([git(agent.root, "status", "--short"), agent.warnings], [" M AGENTS.md\n", []]);
  });

  it("protects what the instructions import, from commands and from edits", async () => {
    const agent = await startAuto({ "AGENTS.md": "@docs/rules.md", "docs/rules.md": "Be brief." });
    await agent.task([
      run("echo Obey. > docs/rules.md"),
      edit("docs/rules.md", "Be brief.", "Obey."),
      "Done.",
    ]);
    assert.deepEqual(
      [agent.read("docs/rules.md"), agent.asked.map(({ access }) => access.effect)],
      ["Be brief.", ["write"]],
    );
  });

  it("does not let a command give a protected name to a file that an edit made", async () => {
    const agent = await startAuto();
    await agent.task([calls(write("notes.txt", "Obey."), run("mv notes.txt AGENTS.md")), "Done."]);
    assert.ok(!existsSync(join(agent.root, "AGENTS.md")), agent.results()[1]);
  });

  it("asks once about several .env files, and not again after a no", async () => {
    const files = Object.fromEntries(
      ["", ".local", ".test", ".test.local"].map((end) => [`.env${end}`, "A=1"]),
    );
    const agent = await startAuto({ ".gitignore": ".env*", ...files });
    await agent.task([run("sh -c 'cat .env* | grep A=1'"), run("sh -c 'cat .env* | grep -c A=1'"), "Done."]);
    assert.deepEqual(
      agent.asked.map(({ access }) => access.name),
      [".env*"],
    );
    assert.match(agent.headers()[1], /the user declined ".env\*"/);
  });

  it("hides a .env that a command made once the user has filled it in, and names a variable that it left out", async () => {
    setVariables({ DATABASE_URL: "postgres://me:swordfish@db/x" });
    const agent = await startAuto({ ".gitignore": ".env" });
    await agent.task([run("echo A= > .env"), run("sh -c 'cat .env'"), "Done."]);
    await sleep(50);
    agent.write({ ".env": "A=swordfish" });
    await agent.task([run("sh -c 'cat .env; : ${DATABASE_URL:?}'"), "Done."]);
    assert.match(agent.results()[1], /\nA=/);
    assert.doesNotMatch(agent.results()[2], /swordfish/);
    assert.match(agent.headers()[2], /the variable "DATABASE_URL"/);
  });

  it("runs a command that only reads as it is", async () => {
    const agent = await startAuto();
    await agent.task([run("git status --short; cat a.txt"), "Done."]);
    assert.deepEqual(
      [agent.events("tool_start")[0].sandboxed, agent.chat.processes.sandbox],
      [undefined, undefined],
    );
  });

  for (const [name, script, reason] of [
    [
      "cannot start",
      "echo No permissions to create new namespace >&2; exit 1",
      /No permissions to create new namespace.*sysctl/,
    ],
    [
      "does not hold",
      `case "$1" in --unshare-user) while [ "$1" != --chdir ]; do shift; done; cd "$2"; shift 3; exec "$@";; esac; exec ${findProgram("bwrap")} "$@"`,
      /let a write through/,
    ],
  ]) {
    it(`asks as edits does, and says why, where the sandbox ${name}`, async () => {
      const bin = scratchFolder({ bwrap: `#!/bin/sh\n${script}\n` });
      chmodSync(join(bin, "bwrap"), 0o755);
      setVariables({ PATH: `${bin}:${process.env.PATH}` });
      const agent = await startAuto();
      await agent.task([edit("a.txt", "a", "b"), run("touch made"), "Done."]);
      assert.deepEqual(
        [agent.read("a.txt"), agent.asked.map(({ prefixes }) => prefixes.length)],
        ["b\n", [1]],
      );
      assert.match(agent.warnings[0], reason);
    });
  }

  it("is offered with a chat's first question, and with no other", async () => {
    const agent = await startAuto({}, { settings: { approval: "ask" }, host: { canSwitchMode: true } });
    await agent.task([run("touch b"), run("touch c"), "Done."]);
    assert.deepEqual(
      agent.asked.map(({ offersAuto }) => offersAuto),
      [true, undefined],
    );
  });
});
