import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { makeScratchFolder, PROJECT_ROOT } from "../scripts/system/paths";
import { openChat } from "../src/agent/chat";
import { DEFAULT_SETTINGS } from "../src/agent/settings";
import { createTerminalText } from "../src/editor/terminal-text";
import { readTranscript } from "../src/transcript/read";
import { createKeys } from "../src/transcript/secrets";
import { currentShell } from "../src/workspace/processes/shell";
import { startShell } from "../src/workspace/processes/shell-process";
import { median, report } from "./figures";
import { type ModelServer, type Reply, startModelServer } from "./scripted-model";

const GIGABYTE = 1_000_000_000;
const STOPS = 20;
const TRIVIAL_RUNS = 48;
const KEY = "made-up-key-for-the-benchmark";

// The tests have no types.
const { isRunning, sleeper } = createRequire(__filename)("../test/support/processes") as {
  isRunning: (pid: number) => boolean;
  sleeper: (file: string) => string;
};

const run = (command: string): Reply => ({
  calls: [{ name: "run_command", input: { command, timeout_s: 600 } }],
});

const TREES: [name: string, command: string][] = [
  ["a shell and its child", `${sleeper("pid")}; true`],
  ["a tree that ignores SIGTERM", `trap '' TERM; (setsid ${sleeper("pid")} &); sleep 600 | sleep 600`],
  ["the same, printing at full speed", `trap '' TERM; (setsid ${sleeper("pid")} &); yes`],
  ["a shell printing random bytes", `${sleeper("pid")} & cat /dev/urandom`],
];

/**
 * In a fresh `tally run`, whose heap has yet to grow: this process would hide the figure in room left over from
 * compiling. The commands themselves ask Linux how much memory their parent has.
 */
async function measureFlood(scratch: string, server: ModelServer): Promise<void> {
  const line = String.raw`$'\e[32m✓\e[0m a line of a test run, of about the usual length (12 ms)'`;
  const print = (bytes: number, field: string): Reply =>
    run(`yes ${line} | head -c ${bytes}; echo; grep ${field} /proc/$PPID/status`);
  server.script.push(print(100_000, "VmRSS"), print(GIGABYTE, "VmHWM"), { text: "Done." });
  const file = join(scratch, "flood.jsonl");
  const flags = ["--approve", "all", "--base-url", server.url, "--transcript", file];
  await promisify(execFile)(
    process.execPath,
    [join(PROJECT_ROOT, "dist/cli.js"), "run", "Print.", ...flags],
    {
      cwd: join(scratch, "workspace"),
      env: { ...process.env, TALLY_API_KEY: KEY },
    },
  );
  const [small, flood] = readTranscript(file).events.filter((event) => event.type === "tool_result");
  const figure = (text = "", pattern = /(\d+) kB$/): number => Number(pattern.exec(text)?.[1]);
  if (!flood || !(figure(flood.text, /\[(\d+) characters left out/) > GIGABYTE / 2))
    throw new Error(`The output was not read: ${flood?.text}`);
  report(
    "1 GB of output, peak memory added",
    ((figure(flood.text) - figure(small?.text)) * 1024) / 1e6,
    50,
    "MB",
  );
  report("1 GB of output, time", flood.durationMs);
}

/** From Stop to the end of the task, by when the processes must be gone. */
async function measureStop(scratch: string, server: ModelServer): Promise<void> {
  const root = join(scratch, "workspace");
  const endpoint = { url: server.url, key: KEY };
  const chat = openChat(join(scratch, "stop.jsonl"), {
    workspace: { roots: [root], trusted: true },
    settings: () => Promise.resolve({ ...DEFAULT_SETTINGS, endpoint, approval: "all" }),
  });
  chat.processes.live.subscribe(createTerminalText(() => undefined));

  async function stop(command: string): Promise<number> {
    const file = join(root, "pid");
    rmSync(file, { force: true });
    server.script.push(run(command));
    const task = chat.send("Run.");
    do await sleep(100);
    while (!existsSync(file) || !readFileSync(file, "utf8"));
    // From when it was due, so that a busy event loop counts.
    const pressedAt = performance.now() + 20;
    await sleep(20);
    chat.stop();
    await task;
    const ms = performance.now() - pressedAt;
    if (isRunning(Number(readFileSync(file, "utf8")))) throw new Error(`Stop left a process of: ${command}`);
    return ms;
  }

  for (const [name, command] of TREES) {
    const times = [];
    for (let count = 0; count < STOPS; count++) times.push(await stop(command));
    report(`Stop, ${name}`, median(times), 200);
    report(`  the slowest of ${STOPS}`, Math.max(...times), 200);
  }
  await chat.close();
}

/** The mean, as some of the work is done once for several commands. */
async function measureTrivial(cwd: string): Promise<void> {
  const keys = createKeys({ secrets: () => [] });
  const { signal } = new AbortController();
  const request = { shell: currentShell(), line: "true", cwd, env: process.env, signal, keys, onOutput() {} };
  let addedMs = 0;
  for (let count = 0; count < TRIVIAL_RUNS; count++) {
    const begin = performance.now();
    await (
      await startShell(request)
    ).gone;
    const between = performance.now();
    await once(spawn(request.shell.program, ["-c", "true"]), "close");
    addedMs += between - begin - (performance.now() - between);
  }
  report("Running `true`, time added to a bare spawn", addedMs / TRIVIAL_RUNS);
}

async function main(): Promise<void> {
  const scratch = makeScratchFolder("commands");
  mkdirSync(join(scratch, "workspace"));
  const server = await startModelServer();
  await measureFlood(scratch, server);
  await measureStop(scratch, server);
  await measureTrivial(scratch);
  await server.close();
}

void main();
