import type { Socket } from "node:net";
import { parse } from "node:path";
import { startProgram } from "./launch";

export interface Watched {
  change(entry: string): void;
  release(): void;
}

/**
 * Keeps a process informed of what to end if Tally dies. Each line of its input is the whole list, and that
 * input closes however Tally ends, `kill -9` included. Returns the function that adds an entry.
 */
export function createWatchdog(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv,
): (entry: string) => Watched {
  const entries = new Map<Watched, string>();
  let pipe: Socket | undefined;

  function report(): void {
    if (!pipe) {
      const watchdog = startProgram(program, args, {
        cwd: parse(program).root,
        env,
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
      });
      // Not its successor's pipe: that one would be left with a list that grows stale.
      const forget = (): void => {
        if (pipe === watchdog.stdin) pipe = undefined;
      };
      watchdog.on("error", forget).on("exit", forget).unref();
      pipe = (watchdog.stdin as Socket).on("error", forget).unref();
    }
    pipe.write(`${[...entries.values()].join(" ")}\n`);
  }

  return (entry) => {
    const watched: Watched = {
      change(next) {
        if ((entries.get(watched) ?? next) === next) return;
        entries.set(watched, next);
        report();
      },
      release() {
        if (entries.delete(watched)) report();
      },
    };
    entries.set(watched, entry);
    report();
    return watched;
  };
}
