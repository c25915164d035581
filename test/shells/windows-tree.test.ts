import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { windowsTree } from "../../src/workspace/processes/windows-tree";
import { isRunning, sleeper, sleeperId } from "../support/processes";
import { cleanUp, onCleanup, scratchFolder, setVariables, until, writeFiles } from "../support/scratch";

const PROGRAMS = {
  "System32/taskkill.exe": '#!/bin/sh\necho "$@" > "$SystemRoot/taskkill"',
  // The real PowerShell, with Windows' list of processes read from a file.
  "System32/WindowsPowerShell/v1.0/powershell.exe": `#!/bin/sh
exec pwsh "$1" "$2" "$3" "$4" 'function Get-CimInstance { Get-Content "$env:SystemRoot/list" | ConvertFrom-Json }'"$5"`,
};

describe("ending a tree as on Windows, with stand-ins for its programs", function () {
  this.timeout(120_000);
  let root;
  beforeEach(() => {
    root = scratchFolder(PROGRAMS);
    for (const name of Object.keys(PROGRAMS)) chmodSync(join(root, name), 0o755);
    setVariables({ SystemRoot: root, POWERSHELL_TELEMETRY_OPTOUT: "1" });
  });
  afterEach(cleanUp);

  /** Real processes, listed as a child and a grandchild of the shell, and as children of other owners of its id. */
  async function listFamily(shell, startedAt) {
    const names = ["earlier", "later", "child", "grandchild"];
    for (const name of names) spawn("sh", ["-c", sleeper(name)], { cwd: root, stdio: "ignore" });
    const pids = await Promise.all(names.map((name) => sleeperId(root, name)));
    const list = [-60_000, 600_000, 0, 1].map((offset, index) => ({
      ProcessId: pids[index],
      ParentProcessId: index === 3 ? pids[2] : shell,
      CreationDate: new Date(startedAt + offset),
    }));
    writeFiles(root, { list: JSON.stringify(list) });
    return pids;
  }

  async function assertOnlyDescendantsEnd(pids) {
    await until(() => !pids.slice(2).some(isRunning));
    assert.deepEqual(pids.map(isRunning), [true, true, false, false]);
  }

  it("gives a running shell to taskkill", async () => {
    const shell = spawn("sleep", ["600"]);
    onCleanup(() => shell.kill());
    const tree = windowsTree(shell, Date.now());
    onCleanup(tree.release);
    assert.equal(await tree.isAlive(), true);
    await tree.end();
    assert.equal(readFileSync(join(root, "taskkill"), "utf8"), `/pid ${shell.pid} /t /f\n`);
    await until(async () => !(await tree.isAlive()));
  });

  it("finds what a shell left behind", async () => {
    const startedAt = Date.now();
    const shell = spawn("true");
    const tree = windowsTree(shell, startedAt);
    onCleanup(tree.release);
    await once(shell, "exit");
    const pids = await listFamily(shell.pid, startedAt);
    await tree.end();
    await assertOnlyDescendantsEnd(pids);
  });

  it("does so when Tally is killed", async () => {
    const script = `
      const startedAt = Date.now();
      const shell = require("child_process").spawn("cat");
      require(${JSON.stringify(resolve("src/workspace/processes/windows-tree.ts"))}).windowsTree(shell, startedAt);
      console.log(JSON.stringify([shell.pid, startedAt]));`;
    const tally = spawn(process.execPath, ["--require", "tsx/cjs", "-e", script]);
    onCleanup(() => tally.kill("SIGKILL"));
    const pids = await listFamily(...JSON.parse(await once(tally.stdout, "data")));
    tally.kill("SIGKILL");
    await assertOnlyDescendantsEnd(pids);
  });
});
