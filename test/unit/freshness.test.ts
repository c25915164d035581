import assert from "node:assert/strict";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { standingOf } from "../../src/facts/checks";
import { startAgent } from "../support/agent";
import { GIT, git, repositoryOf } from "../support/git";
import { call, calls, edit, read, run, todos, write } from "../support/model-server";
import { cleanUp, scratchFolder, scratchHome, setVariables, until, writeFiles } from "../support/scratch";
import { meanwhile, PROJECT, SUITE, SUITE_KEY } from "../support/status-steps";

const FILES = {
  ...PROJECT,
  ".gitignore": "*.local\ndist\n*.log\nvendor.js\n",
  "change.sh": "for name in $NAMES; do echo $$ > $name; done",
  ".ignore": "generated.js\n",
  "config.local": "old",
  "dist/app.js": "old",
  "vendor.js": "old",
  "generated.js": "old",
  "node_modules/left-pad/package.json": '{"version":"1"}',
};
const suite = run(SUITE);
const awaitJob = call("job", { id: 1, action: "read", wait_s: 15 });
const many = (verb) => `for n in $(seq 300); do ${verb} src/many$n; done`;

/** The check's line without its turn and advice. */
async function readingAfter(agent, steps) {
  const script = [...steps, "Done."];
  await agent.task(script);
  return agent.line(SUITE_KEY).replace(/ at turn \d+| -> .*/g, "");
}

const start = (files = {}, options = {}) =>
  startAgent({ root: repositoryOf({ ...FILES, ...files }, ["vendor.js"]), ...options });
const FRESH = "passed; nothing changed since";
const stale = (...names) => `stale, passed; ${names.map((name) => `"${name}"`).join(", ")} changed since`;

describe("a result belongs to the content that it ran on", () => {
  afterEach(cleanUp);

  const sed = (name) => run(`sed -i.log s/old/new/ ${name}`);
  /** As a script does, it changes files that its line does not name. */
  const unnamed = (names) => run(`NAMES="${names}" sh change.sh`);
  const makes = (line) => ({ "test.sh": line });
  for (const [name, files, steps, expected] of [
    ["a test rewrites a fixture with the same bytes", makes("printf one > src/a.txt"), [suite], FRESH],
    ["an edit is undone", {}, [suite, edit("ok", "yes", "no"), run("printf yes > ok")], FRESH],
    ["a file is only touched", {}, [suite, run("touch ok")], FRESH],
    ["a file can now be run", {}, [suite, run("chmod +x ok")], stale("ok")],
    ["work is committed", {}, [write("b", ""), suite, run(`git add . && ${GIT} commit -m b`)], FRESH],
    ["work is stashed", {}, [run("echo >> ok"), suite, run(`${GIT} stash`)], stale("ok")],
    [
      "work is stashed and popped",
      {},
      [run("echo >> ok"), suite, run(`${GIT} stash`), run("git stash pop")],
      FRESH,
    ],
    [
      "it fails on the stashed content, which is then popped",
      { ok: "no" },
      [run("echo yes > ok"), suite, run(`${GIT} stash`), suite, run("git stash pop")],
      FRESH,
    ],
    [
      "it passes only between a stash and a pop in one line",
      {},
      [run("echo no > ok"), run(`${GIT} stash && ${SUITE} && git stash pop`)],
      stale("ok"),
    ],
    ["one of two edits is undone", {}, [suite, run("echo >> ok; touch b"), run("rm b")], stale("ok")],
    ["more files come and go than are named", {}, [suite, run(many("touch")), run(many("rm"))], FRESH],
    [
      "more files change than are named",
      {},
      [suite, run(many("touch"))],
      /^stale, passed; at least "src\/many\d+", "src\/many\d+", "src\/many\d+" and 197 more changed since$/,
    ],
    [
      "a later check of the line rewrites a source",
      { "package.json": '{"scripts":{"lint:fix":"echo 1 > src/a.txt"}}' },
      [run(`${SUITE} && npm run lint:fix`)],
      stale("src/a.txt"),
    ],
    [
      "a source appears beside others during the check",
      { ...makes("echo > src/new.py"), "src/old.py": "" },
      [suite],
      stale("src/new.py"),
    ],
    [
      "the check writes such a source each time",
      { ...makes("echo $$ > src/new.py"), "src/old.py": "" },
      [suite, suite],
      FRESH,
    ],
    ["the check compiles beside its sources", makes("echo > src/a.js; echo > src/b.js"), [suite], FRESH],
    ["the check rewrites a tracked file", makes("echo $$ > src/a.txt"), [suite], stale("src/a.txt")],
    [
      "a script before it changes a file unnamed",
      { "fix.sh": "touch b" },
      [run(`sh fix.sh; ${SUITE}`)],
      FRESH,
    ],
    [
      "a script after it changes a file unnamed",
      { "fix.sh": "touch b" },
      [run(`${SUITE}; sh fix.sh`)],
      stale("b"),
    ],
    [
      "a here-document before it names the file",
      {},
      [run(`sh <<'E'\necho >> src/a.txt\nE\n${SUITE}`)],
      FRESH,
    ],
    ["it writes its output again", makes("mkdir -p out; echo $$ > out/a"), [suite, suite], FRESH],
    ["its output is cleared away", makes("echo $$ > report"), [suite, run("rm report")], FRESH],
    [
      "its output is cleared before each run",
      makes("echo $$ > r"),
      Array(2).fill(run(`rm -f r; ${SUITE}`)),
      FRESH,
    ],
    ["its output is edited", makes("echo $$ > report"), [suite, run("echo >> report")], stale("report")],
    [
      "its output has been committed",
      makes("echo $$ > report"),
      [suite, run("git add ."), suite],
      stale("report"),
    ],
    [
      "it makes output in the background",
      makes("echo $$ > report"),
      [calls(run(SUITE, { background: true }), awaitJob)],
      FRESH,
    ],
    [
      "it rewrites an ignored file that was read",
      makes("echo $$ > dist/app.js"),
      [read("dist/app.js"), suite],
      stale("dist/app.js"),
    ],
    [
      "it rewrites that file every time",
      makes("echo $$ > dist/app.js"),
      [read("dist/app.js"), suite, suite],
      FRESH,
    ],
    [
      "a script after it rewrites such a file",
      {},
      [read("config.local"), run(`${SUITE} && NAMES=config.local sh change.sh`)],
      stale("config.local"),
    ],
    [
      "its output first came from a line that edits too",
      makes("echo $$ > r"),
      [run(`echo >> ok && ${SUITE}`), suite],
      FRESH,
    ],
    [
      "its output was stashed and popped",
      makes("echo $$ > r"),
      [suite, run(`${GIT} stash -u`), run("git stash pop"), suite],
      FRESH,
    ],
    [
      "a pattern before it names the file",
      {},
      [run(`sed -i.log s/one/1/ src/*.txt && ${SUITE} && git add .`)],
      FRESH,
    ],
    ...["sh -c 'echo > config.local'", "sh <<'E'\necho > config.local\nE", "echo | tee *.local"].map(
      (line) => [
        `an ignored file is changed by ${JSON.stringify(line)}`,
        {},
        [suite, run(line)],
        stale("config.local"),
      ],
    ),
    ...[
      [`touch stub && ${SUITE} && rm stub`, "stub"],
      [`mv src .git/src && ${SUITE} && mv .git/src src`, "src/a.txt"],
    ].flatMap(([line, file]) => [
      [`it passes within ${line}`, {}, [run(line)], stale(file)],
      [
        `it passes within ${line}, in the background`,
        {},
        [meanwhile(() => {}), calls(run(line, { background: true }), awaitJob)],
        "stale, passed; files changed while it ran",
      ],
    ]),
    [
      "a source beside a virtual environment changes",
      { "tool/pyvenv.cfg": "" },
      [suite, unnamed("tool/new.py")],
      stale("tool/new.py"),
    ],
    ["a tracked file that .gitignore matches changes", {}, [suite, unnamed("vendor.js")], stale("vendor.js")],
    ["a file that .ignore matches changes", {}, [suite, unnamed("generated.js")], stale("generated.js")],
    ["an ignored file is edited", {}, [suite, edit("config.local", "old", "new")], stale("config.local")],
    ["an ignored file is changed by name", {}, [suite, sed("config.local")], stale("config.local")],
    ["an ignored file is created by name", {}, [suite, run("echo > new.local")], stale("new.local")],
    ["an ignored file is only read", {}, [suite, read("config.local"), run("cat dist/app.js")], FRESH],
    [
      "an ignored file that was read changes",
      {},
      [calls(run("cat config.local"), read("dist/app.js")), suite, unnamed("config.local dist/app.js")],
      stale("config.local", "dist/app.js"),
    ],
    ["other ignored files change", {}, [suite, unnamed("dist/app.js"), run("echo > server.log")], FRESH],
    [
      "a package is added",
      {},
      [suite, run("cp -r node_modules/left-pad node_modules/b")],
      stale("node_modules"),
    ],
    ["a package is upgraded", {}, [suite, unnamed("node_modules/.package-lock.json")], stale("node_modules")],
    ["a runner writes its cache", {}, [suite, run("mkdir -p node_modules/.cache/runner")], FRESH],
    [
      "a package is added to a virtual environment",
      { ".venv/pyvenv.cfg": "", ".venv/.gitignore": "*", ".venv/lib/python3.12/site-packages/a.py": "" },
      [suite, run("mkdir .venv/lib/python3.12/site-packages/b-1.dist-info")],
      stale(".venv/lib/python3.12/site-packages"),
    ],
    ["pip installs somewhere", {}, [suite, run("pip() { :; }; pip install b")], stale("installed packages")],
    ["pip installs before it", {}, [run(`pip() { :; }; pip install b && ${SUITE}`)], FRESH],
    [
      "a file changes while it is ignored for a time",
      { ".git/info/exclude": "" },
      [
        write("b", "1"),
        suite,
        run("echo 'c*' > .git/info/exclude; echo 2 > b"),
        run("echo > .git/info/exclude"),
      ],
      stale("b"),
    ],
  ])
    it(`${expected === FRESH ? "is fresh" : "is stale"} when ${name}`, async () => {
      const reading = await readingAfter(await start(files), steps);
      if (expected instanceof RegExp) assert.match(reading, expected);
      else assert.equal(reading, expected);
    });

  it("is stale when the user saves during the run, also once that is undone", async () => {
    const agent = await start({
      "test.sh": "touch started.log; until grep -q mine src/a.txt; do sleep 0.01; done",
    });
    void until(() => existsSync(join(agent.root, "started.log"))).then(() =>
      agent.write({ "src/a.txt": "mine" }),
    );
    assert.equal(await readingAfter(agent, [suite]), stale("src/a.txt"));
    agent.write({ "src/a.txt": "one" });
    assert.equal(await readingAfter(agent, []), "stale, passed; files changed while it ran");
  });

  it("is stale when a file is added while a watching check runs", async () => {
    const agent = await start();
    const watcher = run("tsc() { sleep 30; }; tsc -w", { background: true });
    const steps = [suite, watcher, meanwhile(() => agent.write({ "src/new.ts": "" }))];
    assert.equal(await readingAfter(agent, steps), stale("src/new.ts"));
  });

  it("stays fresh when the chat's own transcript is in the repository", async () => {
    const root = repositoryOf(FILES);
    const agent = await startAgent({ root, file: join(root, "chat.jsonl") });
    assert.equal(await readingAfter(agent, [suite, run("git add .")]), FRESH);
  });

  it("knows a check's output in a later chat too", async () => {
    const first = await start({ "test.sh": "echo $$ > report" });
    await readingAfter(first, [suite]);
    assert.equal(await readingAfter(await startAgent({ root: first.root }), [suite]), FRESH);
  });

  for (const [name, prepare] of Object.entries({
    "in a submodule"() {
      const root = repositoryOf(FILES);
      git(root, "-c", "protocol.file.allow=always", "submodule", "add", repositoryOf({ b: "old" }), "lib");
      return [root, "lib/b"];
    },
    "behind a link"() {
      const root = repositoryOf(FILES);
      symlinkSync(scratchFolder({ b: "old" }), join(root, "linked"));
      return [root, "linked/b"];
    },
    "in a sibling package"() {
      const files = Object.entries(PROJECT).map(([path, text]) => [`app/${path}`, text]);
      return [join(repositoryOf({ ...Object.fromEntries(files), "lib/b": "old" }), "app"), "../lib/b"];
    },
  }))
    for (const [how, change] of [
      ["an edit", (path) => [read(path), edit(path, "old", "new")]],
      ["a command", (path) => [run(`echo new > ${path}`)]],
    ])
      it(`takes "verified" from a todo after ${how} changes a file ${name}`, async () => {
        const [root, path] = prepare();
        const agent = await startAgent({ root });
        await readingAfter(agent, [todos(["Fix it", "completed", SUITE])]);
        assert.match(agent.line("todos"), /; 1 verified$/);
        await readingAfter(agent, [todos(["Fix it", "completed", SUITE]), ...change(path)]);
        assert.match(agent.line("todos"), /\(stale\)$/);
      });
});

describe("a workspace that is hard to record", () => {
  afterEach(cleanUp);

  it("gives a reading with its age after a read when it is large, and a new one at the end", async () => {
    const files = Object.fromEntries(Array.from({ length: 2600 }, (_, at) => [`data/${at % 50}/${at}`, ""]));
    const agent = await startAgent({ files: { ...PROJECT, ...files } });
    await agent.task([write("b", ""), suite, meanwhile(() => agent.write({ ok: "no" })), "Done."]);

    assert.match(agent.line(SUITE_KEY), /^passed at turn 2; nothing changed since \(as of [\d.]+s ago\)$/);
    assert.equal(standingOf(agent.chat.state.facts.checks.current()[0]), "stale");
  });

  it("says unknown and why, once, for a whole disk", async () => {
    const warnings = [];
    const root = scratchFolder(PROJECT);
    const host = { onWarning: (text) => warnings.push(text) };
    const agent = await startAgent({ root, workspace: { roots: [root, "/"] }, host });
    assert.equal(
      await readingAfter(agent, [suite, suite]),
      'unknown, passed; file changes since are unknown, as the workspace has no record: "it is a whole disk"',
    );
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /cannot record the workspace: it is a whole disk/);
  });

  it("works with no git, and says what is lost", async () => {
    const warnings = [];
    const agent = await start({}, { host: { onWarning: (text) => warnings.push(text) } });
    const programs = scratchFolder();
    for (const name of ["bash", "sh", "grep"]) symlinkSync(`/bin/${name}`, join(programs, name));
    setVariables({ PATH: programs });
    assert.equal(await readingAfter(agent, [suite, run("echo > src/a.txt")]), stale("src/a.txt"));
    assert.deepEqual(warnings, [
      "Tally cannot ask git about the workspace (git is not installed.). It misses tracked files that are ignored or lie outside the workspace, and moves to another commit.",
    ]);
  });

  it("leaves out its own files and other programs' in a home folder", async () => {
    const root = scratchHome({ ...PROJECT, ".cache/a": "" });
    const agent = await startAgent({ root });
    const steps = [suite, meanwhile(() => writeFiles(root, { ".cache/a": "1", ".bash_history": "ls" }))];
    assert.equal(await readingAfter(agent, steps), FRESH);
    assert.equal(await readingAfter(agent, [run("echo > src/a.txt")]), stale("src/a.txt"));
  });
});
