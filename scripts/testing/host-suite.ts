import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { launchBrowser } from "../editor/browser";
import { folderUrl, startCodeServer } from "../editor/code-server";
import { canUseDesktop, downloadDesktop, startDesktop, type Desktop } from "../editor/desktop";
import { addExtension, createProfile, type Profile } from "../editor/profile";
import { ensureChromium } from "../install/chromium";
import { ensureCodeServer } from "../install/code-server";
import { PROJECT_ROOT } from "../system/paths";
import { lastLines } from "../system/processes";
import { readCounts, type Counts } from "./counts";
import type { HostRequest } from "./host-entry";
import { prerequisite, testFiles, type SuiteRun } from "./suite";

// As deep as test/host, so that paths built from __dirname lead to the same places.
const BUNDLE_FOLDER = join(PROJECT_ROOT, "out", "host");
const ENTRY_POINT = join(BUNDLE_FOLDER, "index.js");
const TIME_LIMIT_MINUTES = 15;

interface HostSession {
  profile: Profile;
  workspace: string;
  env: NodeJS.ProcessEnv;
}

/** Runs test/host inside a real extension host, on an empty workspace folder. */
export async function runHostSuite({ scratch, env, grep }: SuiteRun): Promise<Counts> {
  await bundleTests();
  const request: HostRequest = {
    countsFile: join(scratch, "counts.json"),
    logFile: join(scratch, "mocha.log"),
    grep,
  };
  const session = {
    profile: createProfile(scratch),
    workspace: join(scratch, "workspace"),
    env: { ...env, TALLY_HOST_TESTS: JSON.stringify(request) },
  };
  mkdirSync(session.workspace);
  addExtension(session.profile, join(PROJECT_ROOT, "test", "support", "language-models"));

  const desktop = canUseDesktop() ? await downloadDesktop() : undefined;
  try {
    await (desktop ? runInDesktop(desktop, session) : runInCodeServer(session));
  } finally {
    if (existsSync(request.logFile)) console.log(readFileSync(request.logFile, "utf8"));
  }
  const counts = readCounts(request.countsFile);
  if (!counts) throw new Error("The extension host ended before its tests were over.");
  return counts;
}

async function bundleTests(): Promise<void> {
  const common = {
    bundle: true,
    platform: "node" as const,
    external: ["vscode", "mocha"],
    sourcemap: true,
    logLevel: "silent" as const,
  };
  // One bundle for all files, so that they share the state of the modules that they import.
  const imports = testFiles("host").map((file) => `import ${JSON.stringify(file)};`);
  const stdin = { contents: imports.join("\n"), resolveDir: PROJECT_ROOT };
  await build({ ...common, stdin, outfile: join(BUNDLE_FOLDER, "tests.js") });
  await build({ ...common, entryPoints: [join(__dirname, "host-entry.ts")], outfile: ENTRY_POINT });
}

// Not test-electron's runTests, which cannot end an editor that hangs.
async function runInDesktop(desktop: Desktop, { profile, workspace, env }: HostSession): Promise<void> {
  console.log(`Running in ${desktop.name}.`);
  const args = [
    `--extensionTestsPath=${ENTRY_POINT}`,
    "--disable-workspace-trust",
    // The keychain and the X server's cookie are both in the real home folder.
    "--use-inmemory-secretstorage",
    workspace,
  ];
  const editor = startDesktop(desktop, profile, args, { XAUTHORITY: join(homedir(), ".Xauthority"), ...env });
  try {
    const code = await withinTimeLimit(editor.exited);
    if (code !== 0) console.log(`The editor ended with exit code ${code}.${lastLines(editor)}`);
  } finally {
    await editor.stop();
  }
}

async function runInCodeServer({ profile, workspace, env }: HostSession): Promise<void> {
  await prerequisite(ensureChromium());
  await prerequisite(ensureCodeServer());
  console.log("Running in code-server.");
  const server = await startCodeServer({ profile, env, trustEveryFolder: true });
  const remote = (path: string): string => `vscode-remote://${new URL(server.origin).host}${encodeURI(path)}`;
  const payload = [
    ["extensionDevelopmentPath", remote(PROJECT_ROOT)],
    ["extensionTestsPath", remote(ENTRY_POINT)],
    ["skipWelcome", "true"],
  ];
  const url = `${folderUrl(server, workspace)}&payload=${encodeURIComponent(JSON.stringify(payload))}`;
  try {
    await withinTimeLimit(Promise.race([visitUntilHostEnds(url), server.exited]));
  } finally {
    await server.stop();
  }
}

async function visitUntilHostEnds(url: string): Promise<void> {
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    await new Promise((resolve, reject) => {
      page.on("crash", () => reject(new Error("The browser's page crashed.")));
      // The workbench calls this when run() settles, and when the host dies.
      page
        .exposeFunction("codeAutomationExit", resolve)
        .then(() => page.goto(url, { waitUntil: "commit" }))
        .catch(reject);
    });
  } finally {
    await browser.close();
  }
}

async function withinTimeLimit<T>(work: Promise<T>): Promise<T> {
  const limit = sleep(TIME_LIMIT_MINUTES * 60_000, undefined, { ref: false }).then(() => {
    throw new Error(`The extension host had not finished after ${TIME_LIMIT_MINUTES} minutes.`);
  });
  return Promise.race([work, limit]);
}
