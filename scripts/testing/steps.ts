import { delimiter, join } from "node:path";
import { writeVsix } from "../extension";
import { ensureBubblewrap } from "../install/bubblewrap";
import { ensureChromium } from "../install/chromium";
import { ensureCodeServer } from "../install/code-server";
import { ensureLanguages } from "../install/languages";
import { ensureShells } from "../install/shells";
import { ensureWindowsBash, ensureWindowsNode, ensureWine } from "../install/wine";
import { PROJECT_ROOT } from "../system/paths";
import { startProcess } from "../system/processes";
import { NO_TESTS, type Counts } from "./counts";
import { runHostSuite } from "./host-suite";
import { runNodeSuite } from "./node-suite";
import { prerequisite, type SuiteRun } from "./suite";

export interface Step {
  name: string;
  /** A check passes or fails as a whole; a suite has tests to count. */
  kind: "check" | "suite";
  quick?: boolean;
  /** It runs only when it is named. */
  onRequest?: boolean;
  needsBuild?: boolean;
  run(run: SuiteRun): Promise<Counts>;
}

export const STEPS: Step[] = [
  { name: "types", kind: "check", run: () => runNpmScript("typecheck") },
  { name: "lint", kind: "check", run: () => runNpmScript("lint") },
  { name: "unit", kind: "suite", quick: true, run: (run) => runNodeSuite("unit", run) },
  {
    name: "headless",
    kind: "suite",
    quick: true,
    needsBuild: true,
    run: (run) => runNodeSuite("headless", run),
  },
  { name: "soak", kind: "suite", needsBuild: true, run: (run) => runNodeSuite("soak", run) },
  { name: "shells", kind: "suite", run: runShellsSuite },
  { name: "proof", kind: "suite", run: runProofSuite },
  { name: "sandbox", kind: "suite", needsBuild: true, run: runSandboxSuite },
  { name: "host", kind: "suite", needsBuild: true, run: runHostSuite },
  { name: "browser", kind: "suite", needsBuild: true, run: runBrowserSuite },
  { name: "scripts", kind: "suite", run: (run) => runNodeSuite("scripts", run) },
  { name: "wine", kind: "suite", onRequest: true, needsBuild: true, run: runWineSuite },
];

async function runNpmScript(script: string): Promise<Counts> {
  const code = await startProcess("npm", ["run", "--silent", script], { cwd: PROJECT_ROOT, visible: true })
    .exited;
  if (code !== 0) throw new Error(`npm run ${script} ended with exit code ${code}.`);
  return NO_TESTS;
}

async function runShellsSuite(run: SuiteRun): Promise<Counts> {
  const PATH = [run.env.PATH, ...(await prerequisite(ensureShells()))].join(delimiter);
  return runNodeSuite("shells", { ...run, env: { ...run.env, PATH } });
}

async function runProofSuite(run: SuiteRun): Promise<Counts> {
  const PATH = [...(await prerequisite(ensureLanguages(run.env))), run.env.PATH].join(delimiter);
  return runNodeSuite("proof", { ...run, env: { ...run.env, PATH } });
}

async function runSandboxSuite(run: SuiteRun): Promise<Counts> {
  const folders = [
    ...(await prerequisite(ensureBubblewrap())),
    ...(await prerequisite(ensureLanguages(run.env))),
  ];
  return runNodeSuite("sandbox", {
    ...run,
    env: { ...run.env, PATH: [...folders, run.env.PATH].join(delimiter) },
  });
}

async function runWineSuite(run: SuiteRun): Promise<Counts> {
  await prerequisite(ensureWine());
  const TALLY_WINDOWS_NODE = await prerequisite(ensureWindowsNode());
  const TALLY_WINDOWS_BASH = await prerequisite(ensureWindowsBash());
  return runNodeSuite("wine", { ...run, env: { ...run.env, TALLY_WINDOWS_NODE, TALLY_WINDOWS_BASH } });
}

async function runBrowserSuite(run: SuiteRun): Promise<Counts> {
  await prerequisite(ensureChromium());
  await prerequisite(ensureCodeServer());
  const vsix = join(run.scratch, "tally.vsix");
  await writeVsix(vsix);
  const PATH = [...(await ensureBubblewrap().catch(() => [])), run.env.PATH].join(delimiter);
  return runNodeSuite("browser", { ...run, env: { ...run.env, PATH, TALLY_VSIX: vsix } });
}
