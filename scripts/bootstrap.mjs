// Runs on a fresh clone, and on a Node that may be too old: no dependencies, and no recent syntax.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const COMMANDS = ["start", "test", "package", "prepare", "bench", "eval"];
const root = join(dirname(fileURLToPath(import.meta.url)), "..");

function readJson(path) {
  return JSON.parse(readFileSync(join(root, path), "utf8"));
}

function fail(message, exitCode = 1) {
  console.error(message);
  process.exit(exitCode);
}

function checkNodeVersion() {
  const oldest = readJson("package.json").engines.node.replace(">=", "");
  if (process.versions.node.localeCompare(oldest, "en", { numeric: true }) < 0) {
    fail(
      `Tally needs Node ${oldest} or newer, and this is Node ${process.versions.node}. Install a newer one.`,
    );
  }
}

function reasonToInstall() {
  // npm writes its record last, so an install that was interrupted has none.
  if (!existsSync(join(root, "node_modules/.package-lock.json"))) return "The dependencies are not installed";
  for (const [path, locked] of Object.entries(readJson("package-lock.json").packages)) {
    if (path === "") continue;
    const name = path.split("node_modules/").pop();
    const manifest = join(path, "package.json");
    if (!existsSync(join(root, manifest))) {
      if (locked.optional) continue;
      return `${name} is not installed`;
    }
    // The record's own versions would not do: `npm install --package-lock-only` rewrites them.
    const version = readJson(manifest).version.replace(/^v|\+.*/g, "");
    if (version !== locked.version)
      return `${name} is at ${version}, and package-lock.json has ${locked.version}`;
  }
  return undefined;
}

function install(reason) {
  console.log(`${reason}. Running npm ci.`);
  // No install script is needed, and those for vsce's signing and keychain want a compiler or a download.
  const args = ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
  // On Node 20 it would warn at length about the packages behind ESLint's cache, which is not used.
  args.push("--loglevel=error");
  // Under `npm install --global` or `npm pack --dry-run`, those settings are in the environment.
  args.push("--global=false", "--location=project", "--dry-run=false");
  // So is --allow-scripts, which npm 11 recommends for a global install and refuses for any other.
  delete process.env.npm_config_allow_scripts;
  const npm = spawnSync("npm", args, { cwd: root, stdio: "inherit", shell: process.platform === "win32" });
  if (npm.error) fail(`npm could not be started (${npm.error.message}). Put it on PATH.`);
  if (npm.status !== 0) fail("npm ci failed. Correct what it reports above, and run the command again.");
}

// npm also runs `prepare` after installing a clone's dependencies, which should neither wait for a build nor need one.
function onlyInstallsDependencies() {
  const { npm_command: command, npm_package_resolved: isDependency } = process.env;
  return ["ci", "install"].includes(command) && !isDependency;
}

// npm passes a signal on to its shell only, and some shells then end without passing it further.
function endWithNpm() {
  const shell = process.ppid;
  const watch = setInterval(() => {
    if (process.ppid === shell) return;
    clearInterval(watch);
    process.kill(process.pid, "SIGTERM");
  }, 250).unref();
}

async function main([command, ...args]) {
  if (!COMMANDS.includes(command)) fail(`Usage: node scripts/bootstrap.mjs ${COMMANDS.join("|")}`, 2);
  if (command === "prepare" && onlyInstallsDependencies()) return;
  checkNodeVersion();
  if (process.env.npm_lifecycle_event) endWithNpm();
  const reason = reasonToInstall();
  if (reason) install(reason);

  // In this process rather than a child, so that signals reach the code that cleans up.
  const require = createRequire(import.meta.url);
  require("tsx/cjs");
  // The model clients are loaded by import(), which the loader for require does not see.
  if (["start", "eval"].includes(command)) (await import("tsx/esm/api")).register();
  process.exit(await require(`./${command}.ts`).main(args));
}

main(process.argv.slice(2)).catch((error) => fail(error.message, error.exitCode));
