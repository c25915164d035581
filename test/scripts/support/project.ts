import { spawn } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { testEnvironment, withoutVariables } from "../../../scripts/system/environment";
import { makeScratchFolder, PROJECT_ROOT, removeFolder } from "../../../scripts/system/paths";
import { findProgram } from "../../../scripts/system/programs";

/**
 * The stand-in programs are scripts with a #! line, which Windows cannot run. Mocha gives each file a `describe` of its
 * own, and one worker loads this module once for many files, so `describe` is looked up at each call.
 */
export function describeOnPosix(title: string, body: (this: Mocha.Suite) => void) {
  (process.platform === "win32" ? describe.skip : describe)(title, body);
}

export type Project = ReturnType<typeof createProject>;

/** A small clone with the real scripts/, in which PATH, the cache and every URL are the test's own. */
export function createProject() {
  const scratch = makeScratchFolder("project");
  const root = join(scratch, "the clone");
  const bin = join(scratch, "bin");
  const cache = join(scratch, "cache");
  const cleanups: (() => unknown)[] = [];

  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  const addProgram = (name: string, source: string, folder = bin) => {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, name), `#!/usr/bin/env node\n${source}`, { mode: 0o755 });
  };

  const { scripts, engines } = JSON.parse(readFileSync(join(PROJECT_ROOT, "package.json"), "utf8"));
  const manifest = { name: "tally", publisher: "tally", version: "0.0.1", engines, scripts };
  write("package.json", JSON.stringify(manifest));
  // With nothing locked, the bootstrap never installs into the node_modules that is linked here.
  write("package-lock.json", JSON.stringify({ packages: {} }));
  symlinkSync(join(PROJECT_ROOT, "node_modules"), join(root, "node_modules"));
  write(".vscodeignore", "**\n!package.json\n");
  write("README.md", "# Tally");
  write("esbuild.js", `require("fs").writeFileSync("built", "")`);
  write("examples/cart/cart.js", "// cart");
  for (const path of [
    "scripts",
    "src",
    "test/support/language-models",
    "test/support/recovery.ts",
    ".mocharc.json",
  ]) {
    cpSync(join(PROJECT_ROOT, path), join(root, path), { recursive: true });
  }
  mkdirSync(bin);
  symlinkSync(process.execPath, join(bin, "node"));
  symlinkSync("/bin/sh", join(bin, "sh"));

  const baseEnv = {
    ...withoutVariables(
      testEnvironment(join(scratch, "home")),
      /^(TALLY_|npm_|CI$|INIT_CWD$|SSH_|.*DISPLAY$)/,
    ),
    PATH: bin,
    TALLY_CACHE_DIR: cache,
    TALLY_EDITOR: "code-server",
    TALLY_LOCAL_SERVERS: "",
    // fetch refuses these without opening a connection.
    HF_ENDPOINT: "nowhere://hub",
    TALLY_MICROMAMBA_RELEASE: "nowhere://release",
  };

  const runProgram = (program: string, args: string[], env: NodeJS.ProcessEnv = {}) => {
    const child = spawn(program, args, { cwd: root, env: { ...baseEnv, ...env } });
    let output = "";
    child.stdout.on("data", (chunk) => (output += chunk));
    child.stderr.on("data", (chunk) => (output += chunk));
    const ended = new Promise<{ code: number | null; output: string; lastLine?: string }>((resolve) =>
      child.on("close", (code) => resolve({ code, output, lastLine: output.trim().split("\n").at(-1) })),
    );
    const printed = (pattern: RegExp) =>
      new Promise<RegExpExecArray>((resolve, reject) => {
        const check = () => {
          const match = pattern.exec(output);
          if (match) resolve(match);
        };
        child.stdout.on("data", check);
        check();
        void ended.then(() => reject(new Error(`It ended without printing ${pattern}:\n${output}`)));
      });
    const stop = (signal: NodeJS.Signals = "SIGTERM") => (child.kill(signal), ended);
    cleanups.push(stop);
    return { ended, printed, stop, type: (text: string) => child.stdin.write(text) };
  };

  return {
    scratch,
    root,
    cache,
    manifest,
    write,
    addProgram,
    runProgram,
    run: (args: string[], env?: NodeJS.ProcessEnv) =>
      runProgram(process.execPath, ["scripts/bootstrap.mjs", ...args], env),
    /** PATH for a test that needs the machine's own programs as well. */
    fullPath: [bin, process.env.PATH].join(delimiter),
    npm: findProgram(["npm"])!,
    onClose: (cleanup: () => unknown) => cleanups.push(cleanup),
    async close() {
      await Promise.all(cleanups.map((cleanup) => cleanup()));
      removeFolder(scratch);
    },
  };
}
