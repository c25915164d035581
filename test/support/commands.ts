import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { sleeper, sleeperId } from "./processes";
import { onCleanup } from "./scratch";

/** Forks twice, as daemons do, and writes its process id to the file `pid`. For Linux. */
export const DAEMON = `(setsid ${sleeper("pid")} > /dev/null 2>&1 &)`;

/** Until the end of the test. */
export function setVariables(variables) {
  for (const [name, value] of Object.entries(variables)) {
    const before = process.env[name];
    onCleanup(() => (before === undefined ? delete process.env[name] : (process.env[name] = before)));
    process.env[name] = value;
  }
}

/** Like an editor that opens a window for `code .`: it starts the sleeper `window` with the value in the file `mark`. */
export async function startUsersProgram(root) {
  const script = `echo $$ > user; until [ -s mark ]; do sleep 0.01; done; TALLY_COMMAND=$(cat mark) ${sleeper("window")}; true`;
  spawn("sh", ["-c", script], { cwd: root, detached: true, stdio: "ignore" });
  const pid = await sleeperId(root, "user");
  // Processes' start times are kept in hundredths of a second.
  await sleep(20);
  return pid;
}
