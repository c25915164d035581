import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "./environment";
import { createOutputBuffer } from "./output";
import { processTree } from "./process-tree";
import { endWithTally } from "./watchdog";

export interface Shell {
  name: string;
  program: string;
  args: string[];
}

export const SHELL_CHOICES = ["auto", "bash", "zsh", "powershell", "cmd"] as const;
export type ShellChoice = (typeof SHELL_CHOICES)[number];

let shell: Shell | undefined;

/** bash rather than the user's login shell: it is what models write, and what Tally can parse. */
export function currentShell(choice: ShellChoice = "auto"): Shell {
  if (choice !== "auto") throw new Error(`The shell ${choice} is not supported.`);
  if (shell) return shell;
  if (process.platform === "win32") {
    const program = findProgram("pwsh") ?? "powershell.exe";
    return (shell = { name: "powershell", program, args: ["-NoProfile", "-NonInteractive", "-Command"] });
  }
  const bash = findProgram("bash");
  return (shell = { name: bash ? "bash" : "sh", program: bash ?? "/bin/sh", args: ["-c"] });
}

export interface ShellProcess {
  /** The shell's exit code, once its output has been read. */
  exited: Promise<number>;
  /** Settles when the shell and all that it left running have ended. */
  gone: Promise<void>;
  isAlive(): boolean;
  takeOutput(): string;
  kill(): Promise<void>;
}

const DRAIN_MS = 100;
const GRACE_MS = 150;
const POLL_MS = 250;

export async function startShell(
  command: string,
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<ShellProcess> {
  const { program, args } = currentShell();
  const isWindows = process.platform === "win32";
  const child = spawn(program, [...args, command], {
    cwd,
    env,
    detached: !isWindows,
    stdio: ["ignore", "pipe", "pipe"],
    windowsHide: true,
  });
  const { pid } = child;
  if (pid === undefined) throw (await once(child, "error"))[0];
  const release = endWithTally(pid);
  const output = createOutputBuffer();
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => output.add(text));
  }
  const closed = once(child, "close");
  const exited = (async () => {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    // Something left in the background may hold the pipes open for ever.
    await Promise.race([closed, sleep(DRAIN_MS)]);
    return code ?? 128 + constants.signals[signal];
  })();

  let ended = false;
  const tree = processTree(pid);
  const isAlive = (): boolean => !ended && (isWindows ? child.exitCode === null : tree.isAlive());
  const killed = new AbortController();
  const gone = exited.then(async () => {
    while (isAlive() && !killed.signal.aborted) {
      await sleep(POLL_MS, undefined, { signal: killed.signal }).catch(() => undefined);
    }
    // The group's number may now be given to a process that is not ours.
    ended = true;
    release();
    child.stdout.destroy();
    child.stderr.destroy();
  });

  return {
    exited,
    gone,
    isAlive,
    takeOutput: () => output.take(),
    async kill() {
      if (isWindows) execFile("taskkill", ["/pid", String(pid), "/t", "/f"], () => undefined);
      else if (isAlive()) {
        tree.signal("SIGTERM");
        await Promise.race([closed, sleep(GRACE_MS)]);
        if (!ended) tree.signal("SIGKILL");
      }
      killed.abort();
      await gone;
    },
  };
}
