import { spawn } from "node:child_process";
import type { Socket } from "node:net";

// The pipe closes however Tally ends, `kill -9` included; the last line read lists the groups to end.
// Each leads a session, and on Linux the other groups of that session are ended too.
const SCRIPT = `
while read -r line; do groups=$line; done
for g in $groups; do
  kill -s KILL -- "-$g"
  for file in /proc/[0-9]*/stat; do
    read -r stat < "$file" && set -- \${stat##*) } && [ "$4" = "$g" ] && kill -s KILL -- "-$3"
  done
done`;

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
