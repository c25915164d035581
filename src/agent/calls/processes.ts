import { resolve } from "node:path";
import type { Processes } from "../../tools/tool";
import { folderBeside } from "../../transcript/companions";
import { createKeys } from "../../transcript/secrets";
import { outputFilesIn } from "../../workspace/output/files";
import { childEnvironment } from "../../workspace/processes/environment";
import { stopJob } from "../../workspace/processes/jobs";
import { createLiveCommands } from "../../workspace/processes/live-commands";
import type { Session } from "../session";

/** `onEffect` is called when a job may have changed something. */
export function createProcesses(
  { host, log, state, pending }: Pick<Session, "host" | "log" | "state" | "pending">,
  onEffect: () => void,
): Processes {
  const processes: Processes = {
    jobs: new Map(),
    live: createLiveCommands(),
    keys: createKeys(log),
    newOutputFile: outputFilesIn(resolve(folderBeside(log.file, "outputs"))),
    nextJobId: () => Math.max(state.facts.jobs.lastId, ...processes.jobs.keys()) + 1,
    environment() {
      // A token that an MCP server uses, such as GITHUB_TOKEN, is one that commands need too.
      const shared = host.mcp?.secrets() ?? [];
      const keys = [...log.secrets()].filter((secret) => !shared.includes(secret));
      return childEnvironment((value) => keys.some((key) => value.includes(key)));
    },
    onJobEnd(end) {
      pending.push({ kind: "job_end", ...end });
      onEffect();
    },
  };
  return processes;
}

export async function endProcesses({ jobs, sandbox }: Processes): Promise<void> {
  await Promise.all([...jobs.values()].map(stopJob));
  await (await sandbox)?.close();
}
