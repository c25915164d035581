import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { testEnvironment } from "../scripts/system/environment";
import { startInstantServer } from "./instant-server";
import type { Agent } from "./turn-agents";

export interface TimedTask {
  /** For each call, from the end of its reply to the arrival of the next whole request. */
  gaps: number[];
  launch: number;
  promptBytes: number;
  megabytes: number;
  lastRequest: string;
}

export function commitAll(root: string): void {
  const settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"];
  for (const args of [["init"], ["add", "."], [...settings, "commit", "-m", "Add the parts"]])
    execFileSync("git", args, { cwd: root, stdio: "ignore" });
}

/** Only Linux tells one process the peak of another. */
function peakMegabytes(pid: number | undefined): number {
  if (process.platform !== "linux") return NaN;
  return Number(/VmHWM:\s*(\d+) kB/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

/** Runs the agent's own program in `cwd`, against a model that makes these calls at once, one a turn. */
export async function timeTask(
  agent: Pick<Agent, "name" | "prepare">,
  cwd: string,
  home: string,
  calls: { name: string; input: object }[],
): Promise<TimedTask> {
  const run = { gaps: [] as number[], launch: NaN, promptBytes: NaN, megabytes: NaN };
  let last: Buffer[] = [];
  const server = await startInstantServer(({ chunks, at, lastReplyAt }) => {
    if (last.length > 0) run.gaps.push(at - lastReplyAt);
    else [run.launch, run.promptBytes] = [at - launchedAt, Buffer.concat(chunks).length];
    last = chunks;
    const call = calls[run.gaps.length];
    if (call) return { type: "tool_use", id: `call_${run.gaps.length + 1}`, ...call };
    run.megabytes = peakMegabytes(child.pid);
    return { type: "text", text: "All is done." };
  });
  const args = agent.prepare(server.url, home);
  const env = { ...testEnvironment(home), TALLY_API_KEY: "made-up-key-for-the-benchmark", TMPDIR: home };
  const launchedAt = performance.now();
  const child = spawn(process.execPath, args, { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
  const [complaints] = await Promise.all([text(child.stderr), once(child, "exit")]);
  server.close();
  if (child.exitCode !== 0 || run.gaps.length !== calls.length)
    throw new Error(`${agent.name} ended after ${run.gaps.length} turns: ${complaints.slice(-2000)}`);
  return { ...run, lastRequest: Buffer.concat(last).toString() };
}
