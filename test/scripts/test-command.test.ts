import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createProject, describeOnPosix, type Project } from "./support/project";
import { realEditor } from "./support/stand-ins";

const MIXED = `it("good", () => {}); it("bad", () => { throw new Error("it broke"); }); it("later");`;

describeOnPosix("npm test", function () {
  this.timeout(180_000);
  let project: Project;
  beforeEach(() => (project = createProject()));
  afterEach(() => project.close());

  async function expectRun(args: string[], code: number, lastLine: string, env?: NodeJS.ProcessEnv) {
    const result = await project.run(["test", ...args], env).ended;
    assert.deepEqual([result.code, result.lastLine], [code, lastLine], result.output);
    return result.output;
  }

  it("adds up the quick suites, and builds before the headless one", async () => {
    project.write("test/unit/deep/a.test.ts", MIXED);
    project.write("test/headless/b.test.ts", `it("is built", () => require("fs").statSync("built"));`);
    assert.match(await expectRun(["--quick"], 1, "2 passed, 1 failed, 1 skipped"), /it broke/);
  });

  it("selects tests with --grep, and fails when none matches", async () => {
    project.write("test/unit/a.test.ts", MIXED);
    await expectRun(["unit", "--grep", "good"], 0, "1 passed, 0 failed, 0 skipped");
    const output = await expectRun(["unit", "--grep", "absent"], 1, "0 passed, 1 failed, 0 skipped");
    assert.match(output, /no test matches --grep absent/);
  });

  for (const [problem, source, message] of [
    ["has no tests", "", /test\/unit ran no tests/],
    ["cannot be loaded", `throw new Error("no such module");`, /Uncaught Error: no such module/],
    ["kills mocha", `it("a", () => process.kill(process.ppid, "SIGKILL"));`, /before its tests were over/],
    [
      "exits with 0 midway",
      `it("a", () => {}); it("b", () => process.reallyExit(0));`,
      /Worker terminated Unexpectedly/,
    ],
  ] as const) {
    it(`fails a suite that ${problem}`, async () => {
      project.write("test/unit/a.test.ts", source);
      assert.match(await expectRun(["unit"], 1, "0 passed, 1 failed, 0 skipped"), message);
    });
  }

  it("counts a failed check and a failed build", async () => {
    const scripts = { typecheck: "exit 0", lint: "exit 3" };
    project.write("package.json", JSON.stringify({ ...project.manifest, scripts }));
    project.write("esbuild.js", `throw new Error("cannot resolve x")`);
    const steps = ["types", "lint", "headless"];
    const output = await expectRun(steps, 1, "0 passed, 2 failed, 0 skipped", { PATH: project.fullPath });
    assert.match(output, /npm run lint ended with exit code 3/);
    assert.match(output, /The build failed[^]*cannot resolve x/);
  });

  it("keeps model variables and the home folder from the tests", async () => {
    project.write("test/unit/a.test.ts", `it("a", () => console.log(JSON.stringify(process.env)));`);
    const names = [
      "ANTHROPIC_API_KEY",
      "ANTHROPIC_BASE_URL",
      "OPENAI_API_KEY",
      "TALLY_API_KEY",
      "TALLY_MODEL",
    ];
    const env = {
      ...Object.fromEntries(names.map((name) => [name, "made-up"])),
      HOME: homedir(),
      OTHER: "kept",
    };
    const output = await expectRun(["unit"], 0, "1 passed, 0 failed, 0 skipped", env);
    assert.match(output, /"OTHER":"kept"/);
    assert.doesNotMatch(output, /made-up/);
    assert.ok(!output.includes(`"HOME":"${homedir()}"`));
  });

  it("skips the editor suites with the reason, unless CI=true", async () => {
    project.write("test/host/a.test.ts", MIXED);
    const env = { TALLY_CHROMIUM: process.execPath };
    const output = await expectRun(["host", "browser"], 0, "0 passed, 0 failed, 2 skipped", env);
    assert.match(output, /SKIPPED: micromamba is not on PATH.*Install micromamba, mamba or conda/);
    await expectRun(["host", "browser"], 1, "0 passed, 2 failed, 0 skipped", { ...env, CI: "true" });
  });

  it("refuses a suite that does not exist", async () => {
    const { code, output } = await project.run(["test", "units"]).ended;
    assert.equal(code, 2);
    assert.match(output, /no suite called "units"\.\nUsage: .*unit\|headless/);
  });

  it("runs the host suite in the downloaded desktop build when there is a display", async function () {
    if (process.platform !== "linux") this.skip();
    const build = join(project.cache, "vscode", `vscode-linux-${process.arch}-1.114.0`);
    const entry = `process.argv.find((arg) => arg.startsWith("--extensionTestsPath=")).split("=")[1]`;
    project.addProgram("code", `require(${entry}).run();`, build);
    writeFileSync(join(build, "is-complete"), "");
    project.write("test/host/a.test.ts", MIXED);
    const env = { TALLY_EDITOR: undefined, DISPLAY: ":stand-in" };
    assert.match(await expectRun(["host"], 1, "1 passed, 1 failed, 1 skipped", env), /Running in VS Code/);
  });

  it("counts what passes and fails inside a real extension host", async function () {
    const env = { ...(await realEditor(this)), PATH: project.fullPath };
    const usesEditor = `it("good folder", () => require("vscode").workspace.workspaceFolders[0].name);`;
    project.write("test/host/a.test.ts", MIXED + usesEditor);
    const output = await expectRun(["host", "--grep", "good|bad"], 1, "2 passed, 1 failed, 0 skipped", env);
    assert.match(output, /it broke/);
  });

  it("fails when the extension host dies", async function () {
    const env = { ...(await realEditor(this)), PATH: project.fullPath };
    project.write("test/host/a.test.ts", `it("a", () => {}); it("b", () => process.kill(process.pid, 9));`);
    const output = await expectRun(["host"], 1, "0 passed, 1 failed, 0 skipped", env);
    assert.match(output, /extension host ended before its tests were over/);
  });
});
