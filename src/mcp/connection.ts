import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { formatDuration } from "../text/time";
import { ToolError } from "../tools/tool";
import { explainHttp, httpTransport } from "./http";
import type { Json } from "./schema";
import { stdioTransport } from "./stdio";
import type { Launch, Link } from "./transport";

const PING_MS = 5000;
const MAX_LISTED = { tools: 2000, pages: 100 };

// The SDK's own schemas would reject a whole list for one odd tool, and a whole result for one odd part.
const toolSchema = z.object({
  name: z.string().min(1).max(1000),
  description: z.string().catch(""),
  inputSchema: z.unknown().optional(),
  execution: z.object({ taskSupport: z.string().optional() }).optional().catch(undefined),
});
const pageSchema = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });
const resultSchema = z.looseObject({});
export type ListedTool = z.infer<typeof toolSchema>;

export interface Connection {
  /** Rejects with a sentence about the server. So does `listTools`. */
  open(): Promise<void>;
  listTools(): Promise<ListedTool[]>;
  /** Whether the server has said that its tools changed since they were listed. */
  hasNewTools(): boolean;
  /** Gives nothing if the server is lost meanwhile. */
  call(name: string, input: Json, timeoutMs: number, signal: AbortSignal): Promise<Json | undefined>;
  close(): Promise<void>;
}

/** Loading this module loads the SDK. `startMs` is how long the server may take for the handshake, and to list its tools. */
export function createConnection(launch: Launch, link: Link, startMs: number): Connection {
  const transport = "url" in launch ? httpTransport(launch, link) : stdioTransport(launch, link);
  // No capabilities: a server can ask neither the model nor the user for anything.
  const client = new Client({ name: "tally", version: "1" });
  let hasNewTools = false;
  let isChecking = false;
  let closing: Promise<void> | undefined;
  const close = transport.close.bind(transport);
  // The client closes it too, when the handshake fails.
  transport.close = () => (closing ??= close());

  function explain(error: Error): string {
    if (isTimeout(error)) return `It did not answer within ${formatDuration(startMs)}.`;
    if (error.name.endsWith("ZodError") || error instanceof SyntaxError)
      return "Its answer is not valid MCP.";
    return explainHttp(error, link) ?? error.message;
  }
  const explained = (error: Error): never => {
    throw new Error(explain(error));
  };

  /** Pings the server. Any answer, an error too, shows that it is alive. */
  async function checkOn(isSilenceFatal: boolean): Promise<void> {
    if (isChecking || closing) return;
    isChecking = true;
    await client.ping({ timeout: PING_MS }).catch((error: Error) => {
      if (!(error instanceof McpError)) link.lose(explain(error));
      else if (isSilenceFatal && isTimeout(error)) link.lose("It stopped answering.");
    });
    isChecking = false;
  }

  client.fallbackNotificationHandler = ({ method, params }) => {
    hasNewTools ||= method === "notifications/tools/list_changed";
    const data = method === "notifications/message" ? params?.data : undefined;
    if (data !== undefined) link.log(typeof data === "string" ? data : JSON.stringify(data));
    return Promise.resolve();
  };

  return {
    hasNewTools: () => hasNewTools,
    close: () => transport.close(),

    async open() {
      await client.connect(transport, { timeout: startMs }).catch(explained);
      // A broken stream is the only sign that a remote server has gone, and the SDK leaves its calls waiting.
      if ("url" in launch) client.onerror = () => void checkOn(false);
    },

    async listTools() {
      hasNewTools = false;
      const listed: unknown[] = [];
      let cursor: string | undefined;
      for (let pages = 0; client.getServerCapabilities()?.tools && pages < MAX_LISTED.pages; pages++) {
        const page = await client
          .request({ method: "tools/list", params: { cursor } }, pageSchema, { timeout: startMs })
          .catch(explained);
        listed.push(...page.tools.slice(0, MAX_LISTED.tools - listed.length));
        if (!page.nextCursor || page.nextCursor === cursor || listed.length === MAX_LISTED.tools) break;
        cursor = page.nextCursor;
      }
      return listed
        .flatMap((tool) => toolSchema.safeParse(tool).data ?? [])
        .filter(({ execution }) => execution?.taskSupport !== "required");
    },

    async call(name, input, timeoutMs, signal) {
      // The SDK never removes its listener from a signal, so the task's own signal would cancel this call again at the end of the task.
      const own = new AbortController();
      const cancel = (): void => own.abort("The user stopped it.");
      signal.addEventListener("abort", cancel);
      try {
        signal.throwIfAborted();
        const request = { method: "tools/call", params: { name, arguments: input } };
        return await client.request(request, resultSchema, { timeout: timeoutMs, signal: own.signal });
      } catch (error) {
        if (signal.aborted)
          throw new ToolError("interrupted", "The user stopped it. The server may have done part of it.");
        if (closing) return undefined;
        if (isTimeout(error)) {
          void checkOn(true);
          throw new ToolError(
            "timeout",
            `The server did not answer within ${formatDuration(timeoutMs)}. It may have done part of it.`,
            'Ask for less at once. The user can raise the server\'s "timeoutSeconds".',
          );
        }
        if (error instanceof McpError) throw new ToolError("tool_failed", error.message);
        link.lose(explain(error as Error));
        return undefined;
      } finally {
        signal.removeEventListener("abort", cancel);
      }
    },
  };
}

function isTimeout(error: unknown): boolean {
  return error instanceof McpError && error.code === Number(ErrorCode.RequestTimeout);
}
