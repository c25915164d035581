import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { ripgrepIn } from "../../src/workspace/ripgrep";
import { startAgent, TEST_KEY } from "../support/agent";
import { call } from "../support/model-server";
import { isRunning } from "../support/processes";
import { cleanUp, onCleanup, scratchFolder, until, writeFiles } from "../support/scratch";
import { answer } from "../support/tool-answer";

// The host suite has a real ripgrep, and holds its results to these.
describe("find_files and search", () => {
  afterEach(cleanUp);

  const files = {
    ".gitignore": "dist/\r\n*.log\r\n",
    ".env": "needle",
    "a.ts": "one\r\nneedle\r\n",
    "app/(auth)/in.js": "",
    "app/[id]/page.ts": "",
    "dist/a.ts": "needle",
    "node_modules/a.ts": "needle",
    "src/.gitignore": "!kept.log",
    "src/b.ts": Buffer.from("\ufeffNeedle", "utf16le"),
    "src/blob": "needle\0",
    "src/kept.log": "",
    "x.log": "needle",
  };
  for (const [tool, input, expected] of [
    ["find_files", { pattern: "*.ts" }, "a.ts\napp/[id]/page.ts\nsrc/b.ts"],
    ["find_files", { pattern: "./src/*.{ts,log}" }, "src/b.ts\nsrc/kept.log"],
    ["find_files", { pattern: "app/[id]/*" }, "app/[id]/page.ts"],
    [
      "find_files",
      { pattern: "*.py" },
      "No files match. Ignored files and those outside the workspace are not listed.",
    ],
    ["find_files", { pattern: "app/(auth)/*" }, "app/(auth)/in.js"],
    ["find_files", { pattern: "**/(auth)/**/*.@(js)" }, "app/(auth)/in.js"],
    ["find_files", { pattern: "app/\\(auth\\)/*.(js|py)" }, "app/(auth)/in.js"],
    ["find_files", { pattern: "{link,cycle}" }, "cycle\nlink"],
    ["search", { pattern: "one\\nneedle", path: "a.ts" }, "No matches. A match cannot span lines."],
    ["search", { pattern: "needle$" }, "a.ts:2: needle"],
    ["search", { pattern: "one", path: "x.log" }, "No matches."],
    [
      "search",
      { pattern: "needle", glob: ".env" },
      "No matches. Ignored, binary and unreadable files, links and likely secrets were not searched.",
    ],
    ["search", { pattern: "(?i)^needle", glob: "*.ts" }, "a.ts:2: needle\nsrc/b.ts:1: Needle"],
    ["search", { pattern: "needle", path: "dist" }, "dist/a.ts:1: needle"],
    ["search", { pattern: "needle", path: "x.log" }, "x.log:1: needle"],
  ]) {
    it(`${tool} ${JSON.stringify(input)}`, async () => {
      const agent = await startAgent({ files });
      symlinkSync(join(scratchFolder({ outside: "needle" }), "outside"), join(agent.root, "link"));
      symlinkSync(".", join(agent.root, "cycle"));
      assert.equal(await answer(agent, tool, input), expected);
    });
  }

  it("cuts long lists and long lines, and says so", async () => {
    const line = `${"x".repeat(999)}needle${"x".repeat(999)}`;
    const agent = await startAgent({
      files: Object.fromEntries(Array.from({ length: 201 }, (_, index) => [`f${index}`, line])),
    });
    assert.match(await answer(agent, "find_files", { pattern: "*" }), /^(f\d+\n){200}\[The first 200/);
    assert.match(
      await answer(agent, "search", { pattern: "needle" }),
      /^(f\d+:1: …x{50}needlex{194}…\n){100}\[/,
    );
  });

  it("says what it skips beside its matches, and nothing of what a secret holds", async () => {
    const agent = await startAgent({ files: { a: "one two", ".env": "one" } });
    await agent.task([call("search", { pattern: "one" }), call("search", { pattern: "two" }), "Done."]);
    for (const result of agent.results())
      assert.match(result, /^\[ok; [^;]*; ignored files and likely secrets skipped\]\na:1: one two$/);
  });

  for (const [where, marker] of [
    ["in", { ".git/HEAD": "" }],
    ["outside", {}],
  ])
    it(`keeps to the ignore files above the folder that it searches, ${where} a repository`, async () => {
      const ignoring = { ".gitignore": "*.log", "src/.ignore": "out" };
      const inside = { "src/deep/a.ts": "x", "src/deep/a.log": "x", "src/deep/out/b.ts": "x" };
      const agent = await startAgent({ files: { ...marker, ...ignoring, ...inside } });
      assert.equal(await answer(agent, "search", { pattern: "x", path: "src/deep" }), "src/deep/a.ts:1: x");
    });

  it("gives a file once when one root lies in another", async () => {
    const root = scratchFolder({ "inner/a": "", b: "" });
    const agent = await startAgent({ workspace: { roots: [root, join(root, "inner")] } });
    assert.equal(await answer(agent, "find_files", { pattern: "*" }), "b\ninner/a");
  });

  it("covers every root", async () => {
    const roots = [scratchFolder(), scratchFolder({ "b.ts": "needle" })];
    const agent = await startAgent({ workspace: { roots }, settings: { approval: "ask" } });
    const path = await answer(agent, "find_files", { pattern: "*.ts" });
    assert.equal(await answer(agent, "search", { pattern: "needle" }), `${path}:1: needle`);
    assert.equal(await answer(agent, "read_file", { path }), "1\tneedle");
  });
});

describe("globs as models write them", () => {
  afterEach(cleanUp);

  for (const [tool, input] of [
    ...["src", "src/", "./src", "./src/**/*.ts"].map((pattern) => ["find_files", { pattern }]),
    ...["src/**/*.ts", "deep/*.ts", "*.ts"].map((glob) => ["search", { pattern: "x", path: "src", glob }]),
  ]) {
    it(`${tool} finds the file with ${JSON.stringify(input)}`, async () => {
      const agent = await startAgent({ files: { "src/deep/a.ts": "x", "src2/b.ts": "x" } });
      await agent.task([call(tool, input), "Done."]);
      assert.match(agent.results()[0], /^.*\nsrc\/deep\/a\.ts(:1: x)?$/);
    });
  }
});

describe("the choice of ripgrep", () => {
  afterEach(cleanUp);

  /** An `rg` on PATH that leaves a mark, and then does this. */
  function putOnPath(script, folder = scratchFolder()) {
    const mark = join(scratchFolder(), "ran");
    writeFiles(folder, { rg: `#!/bin/sh\n: > ${mark}\n${script}\n` });
    chmodSync(join(folder, "rg"), 0o755);
    const { PATH } = process.env;
    process.env.PATH = folder + delimiter + PATH;
    onCleanup(() => (process.env.PATH = PATH));
    return () => existsSync(mark);
  }

  it("finds the editor's own in each layout", () => {
    for (const name of [
      "node_modules/@vscode/ripgrep/bin/rg",
      "node_modules.asar.unpacked/@vscode/ripgrep/bin/rg",
      `node_modules/@vscode/ripgrep-universal/bin/${process.platform}-${process.arch}/rg`,
    ]) {
      const appRoot = scratchFolder({ [name]: "" });
      assert.equal(ripgrepIn(appRoot), join(appRoot, name));
    }
  });

  for (const [name, isRun, trusted, isInside] of [
    ["falls back to the walker when the one on PATH fails", true, true, false],
    ["runs none in an untrusted workspace", false, false, false],
    ["never runs the repository's own", false, true, true],
  ]) {
    it(name, async () => {
      const agent = await startAgent({ files: { a: "needle" }, workspace: { trusted } });
      const hasRun = putOnPath("echo unknown flag >&2; exit 2", isInside ? agent.root : undefined);
      assert.equal(await answer(agent, "search", { pattern: "needle" }), "a:1: needle");
      assert.equal(hasRun(), isRun);
    });
  }

  it("is ended by Stop", async () => {
    const agent = await startAgent();
    const pidFile = join(scratchFolder(), "pid");
    putOnPath(`echo $$ > ${pidFile}.new; /bin/mv ${pidFile}.new ${pidFile}; exec /bin/sleep 600`);
    const task = agent.task([call("search", { pattern: "needle" })]);
    await until(() => existsSync(pidFile));
    agent.chat.stop();
    await task;
    assert.equal(agent.events("tool_result")[0].failure, "interrupted");
    await until(() => !isRunning(Number(readFileSync(pidFile, "utf8"))));
  });
});

describe("search with context or files_only", () => {
  afterEach(cleanUp);
  const text = "hit\nb\nhit\nhit\ne\nf\ng\nh\nhit\nj";

  for (const [form, a] of Object.entries({
    plain: text,
    "BOM and CRLF": `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`,
    "UTF-16": Buffer.from(`\ufeff${text}`, "utf16le"),
  })) {
    it(`gives each line or file once, from ${form}`, async () => {
      const agent = await startAgent({ files: { a, b: "x\nhit", c: "none", ".env": "hit" } });
      const search = (input) => answer(agent, "search", { pattern: "hit", ...input });
      assert.equal(
        (await search({ context: 1 })).replaceAll("\n", "|"),
        "a:1: hit|a-2- b|a:3: hit|a:4: hit|a-5- e|--|a-8- h|a:9: hit|a-10- j|--|b-1- x|b:2: hit",
      );
      assert.equal((await search({ context: 2, path: "a" })).replace(/^a.\d+. /gm, ""), text);
      assert.equal(await search({ files_only: true, context: 3 }), "a\nb");
    });
  }

  it("hides keys in the context, and cuts a long list between matches", async () => {
    const agent = await startAgent({ files: { a: `${TEST_KEY}\nhit\nz\nz\n`.repeat(150) } });
    const found = await answer(agent, "search", { pattern: "hit", context: 1 });
    assert.match(found, /^a-1- \[key hidden by Tally\]\n[^]*\na-399- z\n\[The first 100\. /);
  });
});
