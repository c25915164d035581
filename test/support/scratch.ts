import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const cleanups = [];

export function onCleanup(action) {
  cleanups.push(action);
}

/** For `afterEach`. */
export async function cleanUp() {
  const errors = [];
  while (cleanups.length > 0)
    await Promise.resolve()
      .then(cleanups.pop())
      .catch((error) => errors.push(error));
  if (errors.length > 0) throw errors[0];
}

/** Until the end of the test. */
export function setVariables(variables) {
  for (const [name, value] of Object.entries(variables)) {
    const before = process.env[name];
    onCleanup(() => (before === undefined ? delete process.env[name] : (process.env[name] = before)));
    process.env[name] = value;
  }
}

export function writeFiles(root, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}

export function scratchFolder(files = {}) {
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), "tally-test-")));
  onCleanup(() => rmSync(root, { recursive: true, force: true }));
  writeFiles(root, files);
  return root;
}

/** Gives this process a home folder with these files, until the test is cleaned up. */
export function scratchHome(files = {}) {
  const home = scratchFolder(files);
  setVariables({ HOME: home, USERPROFILE: home });
  return home;
}

export function copyExample(name) {
  const root = scratchFolder();
  cpSync(join(process.cwd(), "examples", name), root, { recursive: true });
  return root;
}

/** Polls until `condition` gives something. The test's own timeout is the usual limit. */
export async function until(condition, limitMs = 60_000) {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline; await sleep(10)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Never came true: ${condition}`);
}
