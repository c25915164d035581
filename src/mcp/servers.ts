import { once } from "node:events";
import { within } from "../tools/within";
import { type Definition, type Problem, readDefinitions } from "./definitions";
import type { McpHost } from "./host";
import { createKeyring } from "./keyring";
import { createServer, type McpServer, START_WAIT_MS } from "./server";

/** The servers of a window, or of one `tally run`. Its chats share them. */
export interface McpServers {
  all: McpServer[];
  /** What is wrong with the files. */
  problems: Problem[];
  secrets(): string[];
  /** Reads the definitions and approvals again, and stops each server that lost either. It starts nothing. */
  refresh(): Promise<void>;
  /** Before a task: refreshes, asks the user for what is lacking, and starts the servers. The wait is bounded. */
  prepare(signal: AbortSignal, onWait: () => void): Promise<void>;
  close(): Promise<void>;
}

/** A server that has failed before is tried again at each task, and is not worth a full wait each time. */
const RETRY_WAIT_MS = 3000;

export function createServers(host: McpHost): McpServers {
  const keyring = createKeyring();
  const waitedFor = new WeakSet<McpServer>();
  let refreshed: Promise<unknown> = Promise.resolve();
  let isClosed = false;

  async function reread(): Promise<void> {
    const workspace = host.workspace();
    const isOn = workspace?.trusted && !isClosed;
    const { definitions, problems } = isOn
      ? await readDefinitions(workspace, host.setting?.())
      : { definitions: [], problems: [] };
    if (definitions.length > 0) keyring.addModelKey(await host.modelKey());
    const earlier = servers.all;
    // A syntax error in a file that is being edited must not stop its servers or drop their tools.
    const kept = earlier.filter(
      ({ definition: { file, id } }) =>
        problems.some((problem) => problem.file === file && problem.isWholeFile) &&
        !definitions.some((other) => other.id === id),
    );
    servers.all = [...definitions.map((definition) => serverFor(definition, earlier)), ...kept];
    await Promise.all(
      earlier.filter((server) => !servers.all.includes(server)).map((server) => server.close()),
    );
    servers.problems = problems;
    await Promise.all(servers.all.map((server) => server.checkApproval().catch(report)));
  }

  function serverFor(definition: Definition, earlier: McpServer[]): McpServer {
    const same = earlier.find(
      ({ definition: { id, fingerprint } }) => id === definition.id && fingerprint === definition.fingerprint,
    );
    return same ? Object.assign(same, { definition }) : createServer(definition, host, keyring);
  }

  function report({ message }: Error): void {
    if (!servers.problems.some((problem) => problem.message === message)) servers.problems.push({ message });
  }

  const servers: McpServers = {
    all: [],
    problems: [],
    secrets: () => keyring.secrets(),

    refresh() {
      const next = refreshed.then(reread);
      refreshed = next.catch(() => undefined);
      return next;
    },

    async prepare(signal, onWait) {
      await servers.refresh();
      const stopped = once(signal, "abort");
      const starts: { started: Promise<void>; deadline: number }[] = [];
      for (const server of servers.all) {
        // A dialog cannot be closed from code, so Stop leaves it open, and its answer still counts.
        if (!signal.aborted) await Promise.race([server.admit().catch(report), stopped]);
        if (signal.aborted) return;
        const waitMs = Math.min(
          host.startWaitMs ?? START_WAIT_MS,
          waitedFor.has(server) ? RETRY_WAIT_MS : Infinity,
        );
        starts.push({ started: server.start(), deadline: performance.now() + waitMs });
        if (server.state === "starting") waitedFor.add(server);
      }
      if (servers.all.some(({ state }) => state === "starting")) onWait();
      for (const { started, deadline } of starts)
        await within(started, Math.max(deadline - performance.now(), 0), signal);
    },

    async close() {
      isClosed = true;
      await refreshed;
      await Promise.all(servers.all.splice(0).map((server) => server.close()));
    },
  };
  return servers;
}
