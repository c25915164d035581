import { ToolError } from "../tools/tool";
import { within } from "../tools/within";
import { childEnvironment } from "../workspace/processes/environment";
import { questionAbout, recordAnswer, verdictOn } from "./approvals";
import type { Connection, ListedTool } from "./connection";
import type { Definition } from "./definitions";
import type { McpHost } from "./host";
import type { Keyring } from "./keyring";
import type { Json } from "./schema";
import { createServerLog } from "./server-log";
import type { Launch } from "./transport";

export type ServerState =
  "needs approval" | "declined" | "needs input" | "not started" | "starting" | "running" | "failed";

export interface McpServer {
  /** It may be replaced by one with the same fingerprint. */
  definition: Definition;
  state: ServerState;
  /** Why it failed. */
  problem?: string;
  /** As last listed. They are kept after a failure, so that the requests do not change. */
  tools?: ListedTool[];
  /** Updates `state` from the user's stored answer, and stops a server that has lost its approval. */
  checkApproval(): Promise<void>;
  /** Asks for the approval and the inputs that it lacks: once, unless the user wants to be asked `again`. */
  admit(again?: "if lacking" | "for inputs"): Promise<void>;
  /** Starts it if it is admitted and not running, or lists its tools if they changed. Never rejects. */
  start(): Promise<void>;
  /** Starts it again if it has died, and gives the function that calls it. Throws a `ToolError`. */
  reach(signal: AbortSignal): Promise<(tool: ListedTool, input: Json) => Promise<Json>>;
  restart(): Promise<void>;
  /** Stops it, and no later call starts it again. */
  close(): Promise<void>;
}

interface Attempt {
  connection?: Connection;
  started: Promise<void>;
}

export const START_WAIT_MS = 15_000;
/** The first run of npx or uvx downloads the server. */
const START_LIMIT_MS = 120_000;
/** The count begins again with each message of the user, and each call that the server answers. */
const MAX_RESTARTS = 2;

export function isApproved({ state }: McpServer): boolean {
  return state !== "needs approval" && state !== "declined";
}

/** Whether it has its approval and its inputs, and so may start. */
export function isAdmitted(server: McpServer): boolean {
  return isApproved(server) && server.state !== "needs input";
}

export function createServer(definition: Definition, host: McpHost, keyring: Keyring): McpServer {
  let launch: Launch | undefined;
  let attempt: Attempt | undefined;
  let stopping: Promise<unknown> = Promise.resolve();
  let admitting: Promise<void> | undefined;
  let hasAsked = false;
  let isClosed = false;
  let restarts = 0;
  const note = (line: string): void => host.log(definition.id, line);

  async function halt(state: ServerState, problem?: string): Promise<void> {
    const connection = attempt?.connection;
    attempt = undefined;
    Object.assign(server, { state, problem });
    await (stopping = Promise.allSettled([stopping, connection?.close()]));
  }

  async function ask(again?: "if lacking" | "for inputs"): Promise<void> {
    await server.checkApproval();
    const mayAsk = again !== undefined || !hasAsked;
    if (mayAsk && (server.state === "needs approval" || (again && server.state === "declined"))) {
      hasAsked = true;
      const allowed = await host.confirm?.(
        questionAbout(definition, await verdictOn(definition)),
        definition,
      );
      if (allowed !== undefined) await recordAnswer(definition, allowed);
      await server.checkApproval();
    }
    if (!isApproved(server)) return;
    if (launch && again !== "for inputs") return;
    const answers = new Map<string, string>();
    for (const input of definition.inputs) {
      hasAsked = true;
      const answer = mayAsk ? await host.askFor?.(input, definition, again === "for inputs") : undefined;
      if (answer === undefined) return launch ? undefined : halt("needs input");
      answers.set(input.id, answer);
    }
    keyring.hide(definition.secrets(answers));
    launch = definition.launch(answers);
    await halt("not started");
  }

  function begin(): Attempt | undefined {
    if (!launch || isClosed || !isAdmitted(server)) return undefined;
    const chosen = launch;
    const log = createServerLog(note, keyring.redact);
    function lose(why: string): void {
      // An attempt that was given up may still report its end while the next one runs.
      if (attempt !== own) return;
      const problem = keyring.redact(why).slice(0, 500);
      note(problem);
      void halt("failed", problem + log.lastWords());
    }
    const timer = setTimeout(() => lose("It did not start within 2 minutes."), START_LIMIT_MS).unref();
    async function connect(): Promise<void> {
      const [{ createConnection }] = await Promise.all([import("./connection"), stopping]);
      if (attempt !== own) return;
      if (keyring.holdsModelKey(JSON.stringify(chosen)))
        throw new Error(
          "Its definition holds a model's key, which Tally gives to no server. Give it a key of its own.",
        );
      const environment = childEnvironment(keyring.holdsModelKey);
      own.connection = createConnection(chosen, { environment, log: log.write, lose }, START_LIMIT_MS);
      await own.connection.open();
      const tools = await own.connection.listTools();
      if (attempt !== own) return;
      Object.assign(server, { state: "running", problem: undefined, tools });
      note("It is running.");
    }
    const own: Attempt = {
      started: connect()
        .catch((error: Error) => lose(error.message))
        .finally(() => clearTimeout(timer)),
    };
    server.state = "starting";
    return own;
  }

  function unavailable(more = ""): ToolError {
    const why = server.state === "failed" ? server.problem : `Its state is "${server.state}".`;
    return new ToolError(
      "unavailable",
      `The MCP server "${definition.id}" is not running. ${why}${more}`,
      "Go on without it, and tell the user.",
    );
  }

  const server: McpServer = {
    definition,
    state: "not started",
    admit: (again) => (admitting ??= ask(again).finally(() => (admitting = undefined))),

    async checkApproval() {
      const verdict = await verdictOn(definition).catch(async (error: unknown) => {
        await halt("needs approval");
        throw error;
      });
      if (verdict !== "approved") return halt(verdict === "declined" ? "declined" : "needs approval");
      keyring.hide(definition.secrets());
      if (!isApproved(server)) {
        server.state = "not started";
        hasAsked = false;
      }
    },

    async start() {
      restarts = 0;
      attempt ??= begin();
      await attempt?.started;
      const connection = attempt?.connection;
      if (connection?.hasNewTools()) server.tools = await connection.listTools().catch(() => server.tools);
    },

    async restart() {
      if (isAdmitted(server)) await halt("not started");
      await server.start();
    },

    close() {
      isClosed = true;
      return halt("not started");
    },

    async reach(signal) {
      await server.checkApproval();
      if (!attempt && restarts++ < MAX_RESTARTS) attempt = begin();
      if (attempt) await within(attempt.started, host.startWaitMs ?? START_WAIT_MS, signal);
      signal.throwIfAborted();
      if (server.state !== "running") throw unavailable();
      return async (tool, input) => {
        // The approval or the server may have ended while the user was asked about the call.
        await server.checkApproval();
        const connection = server.state === "running" ? attempt?.connection : undefined;
        if (!connection) throw unavailable();
        const result = await connection.call(tool, input, server.definition.timeoutMs, signal);
        if (!result) throw unavailable(" The call was sent, and its effects are unknown.");
        restarts = 0;
        return result;
      };
    },
  };
  return server;
}
