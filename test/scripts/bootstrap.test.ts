import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { createProject, describeOnPosix, type Project } from "./support/project";

describeOnPosix("the bootstrap", function () {
  this.timeout(90_000);
  let project: Project;
  beforeEach(() => (project = createProject()));
  afterEach(() => project.close());

  async function npm(...args: string[]) {
    const { code, output } = await project.runProgram(project.npm, [...args, "--offline", "--no-audit"])
      .ended;
    assert.equal(code, 0, output);
  }

  // The one dependency is a local archive, so that the real npm needs no registry.
  async function lockLoader(version: string) {
    project.write("loader/package.json", JSON.stringify({ name: "tsx", version }));
    project.write("loader/cjs.js", `require.extensions[".ts"] = require.extensions[".js"];`);
    await npm("pack", "./loader");
    const devDependencies = { tsx: `file:tsx-${version}.tgz` };
    project.write("package.json", JSON.stringify({ ...project.manifest, devDependencies }));
    rmSync(join(project.root, "package-lock.json"));
    await npm("install", "--package-lock-only");
  }

  it("runs npm ci exactly when what is installed differs from the lock", async () => {
    rmSync(join(project.root, "node_modules"));
    project.write("scripts/test.ts", `exports.main = async (args) => (console.log("ran", ...args), 7);`);
    const run = async () => {
      const env = { PATH: project.fullPath, NODE_ENV: "production", npm_config_offline: "true" };
      const { code, output, lastLine } = await project.run(["test", "--quick"], env).ended;
      assert.deepEqual([code, lastLine], [7, "ran --quick"], output);
      return output;
    };

    await lockLoader("1.0.0");
    assert.match(await run(), /^The dependencies are not installed\. Running npm ci/);
    assert.equal(await run(), "ran --quick\n");
    await lockLoader("2.0.0");
    assert.match(await run(), /^tsx is at 1\.0\.0, and package-lock\.json has 2\.0\.0/);
    rmSync(join(project.root, "node_modules/tsx"), { recursive: true });
    assert.match(await run(), /^tsx is not installed/);
  });

  it("names the Node version that it needs", async () => {
    project.write("package.json", JSON.stringify({ engines: { node: ">=100.2" } }));
    const { code, output } = await project.run(["test"]).ended;
    assert.equal(code, 1);
    assert.match(output, /needs Node 100\.2 or newer, and this is Node \d/);
  });
});
