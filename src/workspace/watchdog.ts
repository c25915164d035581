import { spawn } from "node:child_process";
import type { Socket } from "node:net";

// The pipe closes however Tally ends, `kill -9` included; the last line read lists the groups to end.
const SCRIPT = 'while read -r line; do groups=$line; done; for g in $groups; do kill -s KILL -- "-$g"; done';

const groups = new Set<number>();
let pipe: Socket | undefined;

/** Has the process group ended if Tally dies. Returns the function that calls this off. */
export function endWithTally(group: number): () => void {
  if (process.platform === "win32") return () => undefined;
  groups.add(group);
  report();
  return () => {
    groups.delete(group);
    report();
  };
}

function report(): void {
  if (!pipe) {
    const watchdog = spawn("/bin/sh", ["-c", SCRIPT], {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    const forget = (): void => (pipe = undefined);
    watchdog.on("error", forget).on("exit", forget).unref();
    pipe = (watchdog.stdin as Socket).on("error", forget).unref();
  }
  pipe.write(`${[...groups].join(" ")}\n`);
}
