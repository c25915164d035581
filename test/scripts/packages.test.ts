import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { readZip } from "@vscode/vsce/out/zip";
import manifest from "../../package.json";
import { testEnvironment, withoutVariables } from "../../scripts/system/environment";
import { makeScratchFolder, PROJECT_ROOT, removeFolder } from "../../scripts/system/paths";
import { runProcess } from "../../scripts/system/processes";
import { CART_TASK } from "../support/cart-task";
import { call, calls, startModelServer } from "../support/model-server";
import { cleanUp, copyExample, onCleanup, writeFiles } from "../support/scratch";

const WINDOWS = process.platform === "win32";
const NOT_CLONED = [".git", "node_modules", "dist", "out", "test"];

const filesIn = (root: string, folder = "") =>
  readdirSync(join(root, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(root, join(parentPath, name)).replaceAll(sep, "/"));

describe("what is shipped", function () {
  this.timeout(180_000);
  let scratch: string, clone: string, env: NodeJS.ProcessEnv, tarball: string;
  const exec = (cwd: string, program: string, ...args: string[]) => runProcess(program, args, { cwd, env });

  // The clone locks no dependency, so npm needs no registry. It finds ours in the folder above it, as do the
  // temporary clones that npm makes in its cache.
  before(async () => {
    scratch = makeScratchFolder("shipped");
    clone = join(scratch, "the clone");
    symlinkSync(join(PROJECT_ROOT, "node_modules"), join(scratch, "node_modules"), "junction");
    for (const name of readdirSync(PROJECT_ROOT).filter((name) => !NOT_CLONED.includes(name)))
      cpSync(join(PROJECT_ROOT, name), join(clone, name), { recursive: true });
    writeFiles(clone, {
      "package.json": JSON.stringify({ ...manifest, devDependencies: {} }),
      "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages: {} }),
    });
    env = {
      ...withoutVariables(testEnvironment(join(scratch, "home")), /^(npm_|GIT_)/i),
      npm_config_cache: join(scratch, "npm"),
      npm_config_offline: "true",
      npm_config_audit: "false",
      npm_config_update_notifier: "false",
      npm_config_allow_git: "all",
    };
    await exec(clone, "git", "init");
    await exec(clone, "git", "add", ".");
    await exec(
      clone,
      "git",
      "-c",
      "user.name=test",
      "-c",
      "user.email=test@example.com",
      "commit",
      "-m",
      "all",
    );
    await exec(clone, "npm", "pack", `--pack-destination=${scratch}`);
    tarball = join(scratch, `tally-${manifest.version}.tgz`);
  });
  afterEach(cleanUp);
  after(() => removeFolder(scratch));

  /** The files that `entry` can come to load, and the folders of the packages that are in them. */
  function bundleOf(entry: string) {
    const { outputs } = JSON.parse(readFileSync(join(clone, "dist/meta.json"), "utf8"));
    const files = new Set([entry]);
    for (const file of files)
      for (const { path, external } of outputs[file].imports) if (!external) files.add(path);
    const packages = [...files]
      .flatMap((file) => Object.entries<{ bytesInOutput: number }>(outputs[file].inputs))
      .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
      .flatMap(([path]) => /node_modules\/(.*node_modules\/)?(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
    return { files: [...files], packages: [...new Set(packages)] };
  }

  function assertCredits(notices: string, folders: string[]) {
    assert.ok(folders.includes("node_modules/zod"));
    for (const folder of [...folders, "node_modules/openai/src/internal/qs"]) {
      const licences = readdirSync(folder).filter((name) => /^licen[cs]e/i.test(name));
      assert.notDeepEqual(licences, [], folder);
      for (const name of licences) {
        const text = readFileSync(join(folder, name), "utf8").replaceAll("\r\n", "\n").trim();
        assert.ok(notices.includes(text), `${folder}/${name}`);
      }
    }
    assert.match(notices, /^openai \S+, the code in _vendor\/partial-json-parser\n\nMIT License/m);
  }

  describe("the .vsix", () => {
    let vsix: string, files: Map<string, Buffer>;
    before(async () => {
      await exec(clone, "npm", "run", "package");
      vsix = join(clone, `tally-${manifest.version}.vsix`);
      // Its names come in lower case.
      files = await readZip(vsix, (name: string) => name.startsWith("extension/"));
    });

    it("is under 3 MB, and has fewer scripts than vsce warns about", () => {
      assert.ok(statSync(vsix).size < 3_000_000);
      assert.ok([...files.keys()].filter((name) => name.endsWith(".js")).length <= 100);
    });

    it("holds what the extension reads, and nothing else", () => {
      const expected = [
        ...["package.json", "package.nls.json", "package.nls.zh-cn.json", "readme.md", "license.txt"],
        ...bundleOf("dist/extension.js").files,
        ...["changelog.md", "dist/extension-third-party-notices.txt", "dist/holder.cjs", "dist/watchdog.sh"],
        ...["dist/webview", "l10n", "media", "skills"].flatMap((folder) => filesIn(clone, folder)),
      ];
      assert.deepEqual(
        [...files.keys()].sort(),
        expected.map((name) => `extension/${name.toLowerCase()}`).sort(),
      );
    });

    it("carries the licences of the extension, its pages, their worker and their font", () => {
      const notices = String(files.get("extension/dist/extension-third-party-notices.txt"));
      const inPages = ["preact", "highlight.js", "@vscode/codicons"].map((name) => `node_modules/${name}`);
      assertCredits(notices, [...bundleOf("dist/extension.js").packages, ...inPages]);
      assert.match(
        notices,
        /^@vscode\/codicons \S+\nLicence: CC-BY-4.0\nAuthor: Microsoft.*\nSource: .*codicons/m,
      );
    });

    it("has a README with no image or link that the editor's page would break", () => {
      const readme = String(files.get("extension/readme.md"));
      assert.match(readme, /^# Tally\n[^]*To begin, click[^]*\(`docs\/cli\.md`\)/);
      assert.doesNotMatch(readme, /\]\((?!https:|#)|\.png/);
    });
  });

  for (const source of ["npm pack", "a git URL"]) {
    for (const global of [true, false]) {
      it(`is a working command when installed from ${source}, ${global ? "globally" : "in a project"}`, async () => {
        // Away from `scratch`, where a module that the bundle lacks would be found.
        const prefix = makeScratchFolder("installed");
        onCleanup(() => removeFolder(prefix));
        const spec = source === "npm pack" ? tarball : `git+${pathToFileURL(clone)}`;
        if (!global) writeFiles(prefix, { "package.json": "{}" });
        // npm 11 recommends the last of these, and hands it on to `prepare`.
        const flags = global ? ["--global", `--prefix=${prefix}`, "--allow-scripts=tally"] : [];
        await exec(prefix, "npm", "install", ...flags, spec);

        const installed = join(prefix, global && !WINDOWS ? "lib" : "", "node_modules/tally");
        const { files, packages } = bundleOf("dist/cli.js");
        const notices = "dist/cli-third-party-notices.txt";
        const expected = [
          "package.json",
          "README.md",
          "LICENSE",
          "dist/holder.cjs",
          "dist/watchdog.sh",
          notices,
          ...files,
          ...filesIn(clone, "skills"),
        ];
        // A chunk's hash depends on the folder that it was built in.
        const names = (paths: string[]) => paths.map((path) => path.replace(/-\w{8}\.js$/, "")).sort();
        assert.deepEqual(names(filesIn(installed)), names(expected));
        assertCredits(readFileSync(join(installed, notices), "utf8"), packages);

        const cart = copyExample("cart");
        const command = join(prefix, global ? (WINDOWS ? "" : "bin") : "node_modules/.bin", "tally");
        const tally = (...args: string[]) => exec(cart, command, ...args);
        assert.equal(await tally("--version"), manifest.version);
        assert.match(await tally("--help"), /^Usage:/);
        const skills = JSON.parse(await tally("skills", "--json"));
        assert.deepEqual(
          skills
            .flatMap(({ name, path, loaded }) => (loaded && path.startsWith(installed) ? name : []))
            .sort(),
          readdirSync("skills").sort(),
        );

        const server = await startModelServer([
          calls(call("use_skill", { name: "fix-failing-test" })),
          ...CART_TASK,
        ]);
        onCleanup(server.close);
        const transcript = join(prefix, "chat.jsonl");
        await tally(
          "run",
          "Fix it.",
          "--base-url",
          server.url,
          "--approve",
          "all",
          "--transcript",
          transcript,
        );
        assert.match(server.requests[1].raw, /flaky\.md/);
        assert.match(server.requests.at(-1).block, /check "npm test": passed/);
        assert.match(await tally("audit", transcript), /^Clean: 7 turns/);
      });
    }
  }

  it("is not built by installing a clone's dependencies, which works when the build would not", async () => {
    const broken = join(scratch, "broken");
    for (const name of ["package.json", "package-lock.json", "scripts"])
      cpSync(join(clone, name), join(broken, name), { recursive: true });
    for (const command of ["ci", "install"]) assert.match(await exec(broken, "npm", command), /prepare/);
    await assert.rejects(exec(broken, "npm", "pack"), /npm ended with exit code 1/);
  });

  it("is not built with a package that has no licence text", async () => {
    writeFiles(clone, {
      "node_modules/bare/package.json": `{ "version": "1.0.0", "license": "MIT" }`,
      "node_modules/bare/index.js": "console.log(1);",
      "src/cli/main.ts": `import "bare";`,
    });
    onCleanup(() => exec(clone, "git", "checkout", "."));
    await assert.rejects(
      exec(clone, process.execPath, "esbuild.js"),
      /No licence text was found for bare 1\.0\.0/,
    );
  });
});
