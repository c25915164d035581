import { spawnSync, type ChildProcess, type StdioOptions } from "node:child_process";
import { constants } from "node:os";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import spawn from "cross-spawn";

const KEPT_OUTPUT_CHARS = 8000;
const GRACE_MS = 3000;
const WINDOWS = process.platform === "win32";

export interface ProcessOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** Shows the output on the terminal instead of keeping it. */
  visible?: boolean;
  /** A process that the program starts outside its group, and that has to end with it. */
  escapedPid?: () => number | undefined;
}

export interface RunningProcess {
  /** The end of what it printed, stdout and stderr together. */
  output(): string;
  /** Resolves with the exit code; 127 when the program could not be started. */
  exited: Promise<number>;
  hasExited(): boolean;
  /** Ends the process and everything that it started. */
  stop(): Promise<void>;
}

const running = new Map<ChildProcess, () => Promise<void>>();
let interrupted = false;

process.on("exit", () => {
  for (const child of running.keys()) signalGroup(child, "SIGKILL");
});

// Children have process groups of their own, so the terminal's Ctrl+C reaches only this process.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => {
    interrupted = true;
    const stops = [...running.values()].map((stop) => stop());
    void Promise.all(stops).then(() => process.exit(128 + constants.signals[signal]));
  });
}

export function startProcess(command: string, args: string[], options: ProcessOptions = {}): RunningProcess {
  const stdio: StdioOptions = options.visible ? ["ignore", "inherit", "inherit"] : ["ignore", "pipe", "pipe"];
  // Unlike Node's own, this spawn finds and quotes for Windows' batch files, such as npm and code.
  const child = spawn(command, args, { cwd: options.cwd, env: options.env, stdio, detached: !WINDOWS });

  let output = "";
  const keep = (text: string): void => {
    output = (output + text).slice(-KEPT_OUTPUT_CHARS);
  };
  child.stdout?.setEncoding("utf8").on("data", keep);
  child.stderr?.setEncoding("utf8").on("data", keep);

  let hasExited = false;
  let stopping = false;
  const closed = new Promise((resolve) => child.on("close", resolve));
  const ended = new Promise<number>((resolve) => {
    child.on("error", (error) => {
      keep(error.message);
      resolve(127);
    });
    child.on("exit", (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  }).then(async (code) => {
    // The last output arrives after "exit", but a grandchild can hold the pipes open for good.
    await Promise.race([closed, sleep(500, undefined, { ref: false })]);
    // Its own children may still be cleaning up, as mocha's do with the editors that they started.
    if (stopping && child.pid && !WINDOWS) await graceFor(-child.pid);
    signalGroup(child, "SIGKILL");
    await endProcess(options.escapedPid?.());
    running.delete(child);
    hasExited = true;
    return code;
  });

  const stop = async (): Promise<void> => {
    if (hasExited) return;
    stopping = true;
    signalGroup(child, "SIGTERM");
    const force = setTimeout(() => signalGroup(child, "SIGKILL"), GRACE_MS);
    await ended;
    clearTimeout(force);
  };
  running.set(child, stop);

  return {
    output: () => output.trim(),
    // After Ctrl+C nobody should take the exit for a failure, or go on to the next step.
    exited: ended.then((code) => (interrupted ? new Promise<number>(() => {}) : code)),
    hasExited: () => hasExited && !interrupted,
    stop,
  };
}

/** Runs a program to its end, and throws with the end of its output unless it succeeds. */
export async function runProcess(command: string, args: string[], options?: ProcessOptions): Promise<string> {
  const child = startProcess(command, args, options);
  const code = await child.exited;
  if (code !== 0) throw new Error(`${basename(command)} ended with exit code ${code}.${lastLines(child)}`);
  return child.output();
}

/** Polls until `check` gives a value. A server that ends or stays silent first is an error. */
export async function waitUntilReady<T>(
  name: string,
  server: RunningProcess,
  timeoutSeconds: number,
  check: () => T | undefined | Promise<T | undefined>,
): Promise<T> {
  const deadline = Date.now() + timeoutSeconds * 1000;
  while (Date.now() < deadline) {
    if (server.hasExited()) {
      throw new Error(`${name} ended with exit code ${await server.exited}.${lastLines(server)}`);
    }
    const value = await check();
    if (value !== undefined) return value;
    await sleep(100);
  }
  await server.stop();
  throw new Error(`${name} was not ready after ${timeoutSeconds} s.${lastLines(server)}`);
}

export function lastLines(child: RunningProcess): string {
  const lines = child.output().split("\n").filter(Boolean).slice(-12);
  return lines.map((line) => `\n  ${line}`).join("");
}

function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  if (child.pid === undefined) return;
  if (!WINDOWS) send(-child.pid, signal);
  else if (child.exitCode === null) spawnSync("taskkill", ["/pid", String(child.pid), "/t", "/f"]);
}

async function endProcess(pid: number | undefined): Promise<void> {
  if (!pid || !send(pid, "SIGTERM")) return;
  await graceFor(pid);
  send(pid, "SIGKILL");
}

async function graceFor(pid: number): Promise<void> {
  for (let waited = 0; waited < GRACE_MS && send(pid, 0); waited += 50) await sleep(50);
}

/** False when the process, or with a negative id the whole group, has ended. */
function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
