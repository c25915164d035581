import { setTimeout as sleep } from "node:timers/promises";
import { childEnvironment, windowsProgram } from "./environment";
import { type ChildProcess, outputOf } from "./launch";
import type { ProcessTree } from "./process-tree";
import { POWERSHELL_FLAGS } from "./shell";
import { createWatchdog } from "./watchdog";

/**
 * Ends the descendants of shells that have ended, which `taskkill /t` cannot. A process keeps its dead parent's
 * id, and ids are used again, so a child must have been created in its parent's lifetime. Each entry is
 * `pid:from:until`, in Unix milliseconds.
 */
const SWEEP = `
$all = @(Get-CimInstance Win32_Process | Where-Object CreationDate)
function Stop-Children([long]$parent, [long]$from, [long]$until) {
  foreach ($child in @($all | Where-Object { $_.ParentProcessId -eq $parent -and $_.ProcessId -ne $parent })) {
    $created = ([DateTimeOffset]$child.CreationDate).ToUnixTimeMilliseconds()
    if ($created -lt $from -or $created -gt $until) { continue }
    Stop-Process -Id $child.ProcessId -Force -ErrorAction SilentlyContinue
    Stop-Children $child.ProcessId $created ([long]::MaxValue)
  }
}
foreach ($entry in -split $env:TALLY_SHELLS) { $parts = $entry -split ':'; Stop-Children @parts }`;

/** Node waits, as PowerShell needs a console and is large. Its arguments are the sweep's command line. */
const WATCHDOG = `
let entries = "";
require("readline").createInterface({ input: process.stdin }).on("line", (line) => (entries = line)).on("close", () => {
  const env = { ...process.env, TALLY_SHELLS: entries.replaceAll("now", Date.now()) };
  if (entries) require("child_process").spawnSync(process.argv[1], process.argv.slice(2), { env });
});`;

const PATIENCE_MS = 10_000;
const CLOSE_WAIT_MS = 1000;
/** Windows' clock may move in steps of 16 ms. */
const CLOCK_STEP_MS = 20;

let endWithTally: ReturnType<typeof createWatchdog> | undefined;

/** `startedAt` is a time just before the shell was started. */
export function windowsTree(shell: ChildProcess, startedAt: number): ProcessTree {
  const powershell = windowsProgram("powershell");
  const sweep = [...POWERSHELL_FLAGS, SWEEP];
  const watch = (endWithTally ??= createWatchdog(process.execPath, ["-e", WATCHDOG, powershell, ...sweep], {
    ...childEnvironment(),
    ELECTRON_RUN_AS_NODE: "1",
  }));
  const entryUntil = (until: number | "now"): string => `${shell.pid}:${startedAt - CLOCK_STEP_MS}:${until}`;
  const watched = watch(entryUntil("now"));
  let exitedAt: number | undefined;
  let isClosed = false;
  const closed = new Promise((resolve) => shell.once("close", resolve)).then(() => (isClosed = true));
  const closesSoon = (): Promise<boolean> =>
    Promise.race([closed, sleep(CLOSE_WAIT_MS, false, { ref: false })]);
  shell.once("exit", () => {
    exitedAt = Date.now();
    watched.change(entryUntil(exitedAt));
  });

  async function run(program: string, args: string[], variables = {}): Promise<void> {
    const options = { env: { ...childEnvironment(), ...variables }, timeout: PATIENCE_MS };
    // Both fail when their target has just ended.
    await outputOf(program, args, options).catch(() => undefined);
  }

  return {
    release: () => watched.release(),
    // What the shell left behind is known only by the output that it holds open.
    isAlive: () => Promise.resolve(!isClosed),
    async end() {
      if (exitedAt === undefined) {
        await run(windowsProgram("taskkill"), ["/pid", String(shell.pid), "/t", "/f"]);
        shell.kill();
        if (await closesSoon()) return;
      }
      await run(powershell, sweep, { TALLY_SHELLS: entryUntil(exitedAt ?? Date.now()) });
      await closesSoon();
    },
  };
}
