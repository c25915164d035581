import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isRunning } from "../support/processes";
import { createProject, describeOnPosix, type Project } from "./support/project";
import { callOf, codeCommand, llamaServer, realEditor } from "./support/stand-ins";

const DESKTOP = { TALLY_EDITOR: undefined, DISPLAY: ":stand-in" };

describeOnPosix("the editor that npm start opens", function () {
  this.timeout(120_000);
  let project: Project;
  beforeEach(() => {
    project = createProject();
    project.addProgram("code", codeCommand(project));
  });
  afterEach(() => project.close());

  it("is the user's VS Code, with a profile of its own, on a copy of the example", async () => {
    const start = project.run(["start"], { ...DESKTOP, ELECTRON_RUN_AS_NODE: "1" });
    const { args, env, pid, option } = await callOf(project, "code");
    const folder = args.at(-1)!;
    assert.equal(readFileSync(join(folder, "cart.js"), "utf8"), "// cart");
    assert.ok(!folder.startsWith(project.root));
    assert.ok(existsSync(join(project.root, "built")));
    assert.ok(args.includes(`--extensionDevelopmentPath=${project.root}`) && args.includes("--wait"));
    assert.equal(env.ELECTRON_RUN_AS_NODE, undefined);

    // As when the user closes the window.
    process.kill(pid);
    assert.equal((await start.ended).code, 0);
    assert.deepEqual([folder, option("--user-data-dir")].filter(existsSync), []);
  });

  it("opens the user's own folder without trusting it for them, and leaves it there", async () => {
    project.write("work/mine/a.txt", "");
    const start = project.run(["start", "mine"], { ...DESKTOP, INIT_CWD: join(project.root, "work") });
    const { args } = await callOf(project, "code");
    assert.equal(args.at(-1), join(project.root, "work/mine"));
    assert.ok(!args.includes("--disable-workspace-trust"));
    await start.stop();
    assert.ok(existsSync(join(project.root, "work/mine/a.txt")));
  });

  it("refuses a folder that does not exist", async () => {
    const { code, output } = await project.run(["start", "absent"]).ended;
    assert.equal(code, 2);
    assert.match(output, /absent is not a folder/);
  });

  it("is the downloaded build when the user's VS Code is too old", async function () {
    if (process.platform !== "linux") this.skip();
    project.addProgram("code", codeCommand(project, "1.99.0"));
    const build = join(project.cache, "vscode", `vscode-linux-${process.arch}-1.114.0`);
    project.addProgram("code", codeCommand(project, "1.114.0", "downloaded"), build);
    writeFileSync(join(build, "is-complete"), "");
    const start = project.run(["start"], DESKTOP);
    await start.printed(/it is version 1\.99\.0, and Tally needs [^]*Opening VS Code 1\.114\.0/);
    await callOf(project, "downloaded");
  });

  it("is code-server, on loopback and behind the printed password", async function () {
    const start = project.run(["start"], {
      ...(await realEditor(this)),
      PATH: project.fullPath,
      PASSWORD: "old",
    });
    const [, url, password] = await start.printed(/Open: +(http:\/\/127\.0\.0\.1:\S+)\s+Password: (\w{24})/);
    const logIn = async (password: string) => {
      const body = new URLSearchParams({ password });
      const response = await fetch(new URL("/login", url), { method: "POST", body, redirect: "manual" });
      return response.headers.get("set-cookie")?.split(";")[0];
    };
    const statusWith = async (cookie = "") =>
      (await fetch(url, { headers: { cookie }, redirect: "manual" })).status;
    assert.equal(await statusWith(await logIn("old")), 302);
    assert.equal(await statusWith(await logIn(password)), 200);
    await start.stop();
    await assert.rejects(statusWith());
  });

  it("ends when only npm itself is sent SIGTERM", async () => {
    const start = project.runProgram(project.npm, ["start"], DESKTOP);
    const { pid } = await callOf(project, "code");
    await start.stop("SIGTERM");
    assert.ok(!isRunning(pid));
  });

  for (const [signal, code] of [
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ] as const) {
    it(`ends on ${signal}, together with the model server`, async () => {
      project.addProgram("llama-server", llamaServer(project));
      project.write("tiny.gguf", "");
      const start = project.run(["start"], { ...DESKTOP, TALLY_GGUF: "tiny.gguf" });
      await start.printed(/Model: tiny/);
      const pids = [(await callOf(project, "code")).pid, (await callOf(project, "llama-server")).pid];
      assert.deepEqual(pids.map(isRunning), [true, true]);
      assert.equal((await start.stop(signal)).code, code);
      assert.deepEqual(pids.map(isRunning), [false, false]);
    });
  }
});
