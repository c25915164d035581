import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onCleanup, until } from "./scratch";

/** A shell command that writes its process id to the file `name`, and then sleeps. */
export const sleeper = (name) => `sh -c 'echo $$ > ${name}; exec sleep 600'`;

/** A process that has ended but was never collected is not running. */
export function isRunning(pid) {
  if (!existsSync("/proc/self/stat"))
    return /^\s*[^Z\s]/.test(
      spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout,
    );
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Waits for a `sleeper` to start. It is ended after the test, should the test fail to. */
export async function sleeperId(root, name) {
  const file = join(root, name);
  const pid = await until(() => existsSync(file) && Number(readFileSync(file, "utf8")));
  onCleanup(() => isRunning(pid) && process.kill(pid, "SIGKILL"));
  return pid;
}
