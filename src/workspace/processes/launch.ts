import {
  type ChildProcess,
  execFile,
  type ExecFileOptions,
  spawn,
  type SpawnOptions,
} from "node:child_process";

// Every process that Tally starts comes through this file, and ESLint refuses any other way.

export type { ChildProcess };

/** There is no default: Tally's own environment may hold a model key. */
interface Environment {
  env: NodeJS.ProcessEnv;
}

export interface Finished {
  exit: number;
  stdout: string;
  stderr: string;
}

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** Starts a program that may run for long. It leads a session of its own, so that all it starts can be found. */
export function startProgram(
  program: string,
  args: string[],
  options: SpawnOptions & Environment,
  start: (program: string, args: string[], options: SpawnOptions) => ChildProcess = spawn,
): ChildProcess {
  return start(program, args, { detached: process.platform !== "win32", windowsHide: true, ...options });
}

/** Runs a helper program to its end, whatever its exit code. Rejects if it could not start, or had to be ended. */
export function runProgram(
  program: string,
  args: string[],
  { input = "", ...options }: ExecFileOptions & Environment & { input?: string },
): Promise<Finished> {
  const all = { maxBuffer: MAX_OUTPUT_BYTES, windowsHide: true, ...options, encoding: "utf8" } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, all, (error, stdout, stderr) => {
      if (!error) resolve({ exit: 0, stdout, stderr });
      else if (typeof error.code === "number") resolve({ exit: error.code, stdout, stderr });
      else reject(Object.assign(new Error(error.message), { code: error.code }));
    });
    child.stdin?.on("error", () => undefined).end(input);
  });
}

/** What a helper program prints. Rejects unless it succeeds. */
export async function outputOf(...launch: Parameters<typeof runProgram>): Promise<string> {
  const { exit, stdout, stderr } = await runProgram(...launch);
  if (exit === 0) return stdout;
  throw Object.assign(new Error(`${launch[0]} ended with exit code ${exit}: ${stderr}`), {
    code: exit,
    stderr,
  });
}
