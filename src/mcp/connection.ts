import {
  type Client,
  ProtocolError,
  ProtocolErrorCode,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  type Tool,
} from "@modelcontextprotocol/client";
import * as z from "zod";
import { formatDuration } from "../text/time";
import { ToolError } from "../tools/tool";
import { shakeHands } from "./handshake";
import { explainHttp, httpTransport } from "./http";
import type { Json } from "./schema";
import { stdioTransport } from "./stdio";
import { watchToolChanges } from "./tool-changes";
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
  /** Whether the server may have changed its tools since they were listed. */
  hasNewTools(): boolean;
  /** Gives nothing if the server is lost meanwhile. */
  call(tool: ListedTool, input: Json, timeoutMs: number, signal: AbortSignal): Promise<Json | undefined>;
  close(): Promise<void>;
}

/** Loading this module loads the SDK. `startMs` is how long the server may take for the handshake, and to list its tools. */
export function createConnection(launch: Launch, link: Link, startMs: number): Connection {
  const transport = "url" in launch ? httpTransport(launch, link) : stdioTransport(launch, link);
  const close = transport.close.bind(transport);
  const changes = watchToolChanges();
  // Set by `open`, which comes before any other use.
  let client: Client;
  let isChecking = false;
  let closing: Promise<void> | undefined;
  const isModern = (): boolean => client.getProtocolEra() === "modern";

  function explain(error: Error): string {
    if (isTimeout(error)) return `It did not answer within ${formatDuration(startMs)}.`;
    if (error.name.endsWith("ZodError") || error instanceof SyntaxError || isInvalid(error))
      return "Its answer is not valid MCP.";
    return explainHttp(error, link) ?? messageOf(error);
  }
  const explained = (error: Error): never => {
    throw new Error(explain(error));
  };

  /** Pings the server, or since 2026-07-28, which has no ping, asks what it is. Any answer, an error too, shows that it is alive. */
  async function checkOn(isSilenceFatal: boolean): Promise<void> {
    if (isChecking || closing) return;
    isChecking = true;
    const options = { timeout: PING_MS };
    await (isModern() ? client.discover(options) : client.ping(options)).catch((error: Error) => {
      if (!(error instanceof ProtocolError || isTimeout(error) || isInvalid(error)))
        link.lose(explain(error));
      else if (isSilenceFatal && isTimeout(error)) link.lose("It stopped answering.");
    });
    isChecking = false;
  }

  function send({ name, inputSchema }: ListedTool, input: Json, options: RequestOptions): Promise<Json> {
    const params = { name, arguments: input };
    // Only `callTool` repeats in headers the arguments that a schema marks for it, without which the call is refused.
    return isModern()
      ? client.callTool(params, { ...options, toolDefinition: { name, inputSchema } as Tool })
      : client.request({ method: "tools/call", params }, resultSchema, options);
  }

  const onNotification: Client["fallbackNotificationHandler"] = ({ method, params }) => {
    changes.isStale ||= method === "notifications/tools/list_changed";
    const data = method === "notifications/message" ? params?.data : undefined;
    if (data !== undefined) link.log(typeof data === "string" ? data : JSON.stringify(data));
    return Promise.resolve();
  };

  return {
    hasNewTools: () => changes.isStale,
    close: () => (closing ??= close()),

    async open() {
      client = await shakeHands(transport, startMs, onNotification).catch(explained);
      // This hands the list to `pageSchema` unchecked, as the SDK does anyway for older servers.
      if (isModern()) client.acceptResultType("tools/list", "complete");
      // A broken stream is the only sign that a remote server has gone, and the SDK leaves its calls waiting.
      if ("url" in launch) client.onerror = () => void checkOn(false);
    },

    async listTools() {
      changes.renew(client);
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

    async call(tool, input, timeoutMs, signal) {
      // The SDK sends the reason to the server, and the task's own is not meant for it.
      const own = new AbortController();
      const cancel = (): void => own.abort("The user stopped it.");
      signal.addEventListener("abort", cancel);
      try {
        signal.throwIfAborted();
        return await send(tool, input, {
          timeout: timeoutMs,
          maxTotalTimeout: timeoutMs,
          signal: own.signal,
        });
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
        if (asksForInput(error))
          throw new ToolError(
            "tool_failed",
            "The tool asked for more input from the user or the model, which Tally cannot give to a server. It may have done part of its work.",
            "Put what it needs in its arguments, or go on without it and tell the user.",
          );
        if (
          error instanceof ProtocolError ||
          isInvalid(error) ||
          hasCode(error, SdkErrorCode.InputRequiredRoundsExceeded)
        )
          throw new ToolError("tool_failed", messageOf(error as Error));
        link.lose(explain(error as Error));
        return undefined;
      } finally {
        signal.removeEventListener("abort", cancel);
      }
    },
  };
}

function hasCode(error: unknown, ...codes: SdkErrorCode[]): boolean {
  return error instanceof SdkError && codes.includes(error.code);
}

function isTimeout(error: unknown): boolean {
  return hasCode(error, SdkErrorCode.RequestTimeout);
}

function isInvalid(error: unknown): boolean {
  return hasCode(error, SdkErrorCode.InvalidResult, SdkErrorCode.UnsupportedResultType);
}

/** A server may notice that Tally offers no capabilities and refuse, or ask all the same. */
function asksForInput(error: unknown): boolean {
  return error instanceof ProtocolError
    ? error.code === Number(ProtocolErrorCode.MissingRequiredClientCapability)
    : hasCode(error, SdkErrorCode.CapabilityNotSupported);
}

function messageOf(error: Error): string {
  return error instanceof ProtocolError ? `MCP error ${error.code}: ${error.message}` : error.message;
}
