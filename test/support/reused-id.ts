// Run as the first process of a namespace. A command leaves a daemon, and the user's next shell gets its shell's id.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createKeys } from "../../src/transcript/secrets";
import { currentShell } from "../../src/workspace/processes/shell";
import { startShell } from "../../src/workspace/processes/shell-process";
import { DAEMON } from "./commands";
import { isRunning } from "./processes";
import { until } from "./scratch";

const [root, role] = process.argv.slice(2);
const idIn = (name) => Number(readFileSync(join(root, name), "utf8"));

async function beTally() {
  const line = `echo $$ > shell; ${DAEMON}; until [ -s pid ]; do sleep 0.01; done`;
  const { signal } = new AbortController();
  const command = await startShell({
    shell: currentShell(),
    line,
    cwd: root,
    env: process.env,
    signal,
    keys: createKeys({ secrets: () => [] }),
    onOutput() {},
  });
  await command.exited;
  process.on("message", () => void command.kill()).send("ready");
}

async function beUser() {
  const tally = spawn(process.execPath, [...process.execArgv, __filename, root, "tally"], {
    stdio: ["ignore", "inherit", "inherit", "ipc"],
  });
  await once(tally, "message");
  const shell = await until(() => {
    writeFileSync("/proc/sys/kernel/ns_last_pid", String(idIn("shell") - 1));
    const { pid } = spawn("sleep", ["600"], { detached: true, stdio: "ignore" });
    return pid === idIn("shell") && pid;
  });
  if (role === "killed") tally.kill("SIGKILL");
  else tally.send("stop");
  await until(() => !isRunning(idIn("pid")), 10_000);
  // Both would be signalled in one go.
  await sleep(100);
  console.log(`ended the daemon, ${isRunning(shell) ? "left" : "ended"} the user's shell`);
  process.exit();
}

void (role === "tally" ? beTally() : beUser());
