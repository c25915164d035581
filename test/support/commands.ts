import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { isRunning, sleeper, sleeperId } from "./processes";
import { onCleanup } from "./scratch";

/** Forks twice, as daemons do, and writes its process id to the file `pid`. For Linux. */
export const DAEMON = `(setsid ${sleeper("pid")} > /dev/null 2>&1 &)`;

/** What the user may start in a window that a command opened. Each writes the file `theirs` once it runs. */
export const IN_USERS_WINDOW = [
  ["the window", `${sleeper("theirs")}; true`],
  ["a terminal in it", `setsid -w ${sleeper("theirs")}; true`],
  ["a daemon started there", `sleep 600 & (setsid ${sleeper("theirs")} &); wait`],
];

/** Like an editor that opens a window for `code .`: it runs `start` with the value in the file `mark`. */
export async function startUsersProgram(root, start) {
  const script = `echo $$ > user; until [ -s mark ]; do sleep 0.01; done; export TALLY_COMMAND=$(cat mark); ${start}`;
  spawn("sh", ["-c", script], { cwd: root, detached: true, stdio: "ignore" });
  const pid = await sleeperId(root, "user");
  onCleanup(() => isRunning(pid) && process.kill(-pid, "SIGKILL"));
  // Processes' start times are kept in hundredths of a second.
  await sleep(20);
  return pid;
}
