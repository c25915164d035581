import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { parse } from "node:path";

/**
 * Keeps a process informed of what to end if Tally dies. Each line of its input is the whole list, and that
 * input closes however Tally ends, `kill -9` included. Adding an entry returns the function that removes it.
 */
export function createWatchdog(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv,
): (entry: string) => () => void {
  const entries = new Set<string>();
  let pipe: Socket | undefined;

  function report(): void {
    if (!pipe) {
      const watchdog = spawn(program, args, {
        cwd: parse(program).root,
        env,
        detached: true,
        windowsHide: true,
        stdio: ["pipe", "ignore", "ignore"],
      });
      const forget = (): void => (pipe = undefined);
      watchdog.on("error", forget).on("exit", forget).unref();
      pipe = (watchdog.stdin as Socket).on("error", forget).unref();
    }
    pipe.write(`${[...entries].join(" ")}\n`);
  }

  return (entry) => {
    entries.add(entry);
    report();
    return () => {
      if (entries.delete(entry)) report();
    };
  };
}
