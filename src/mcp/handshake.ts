import {
  Client,
  type JSONRPCMessage,
  LATEST_PROTOCOL_VERSION,
  ProtocolError,
  ProtocolErrorCode,
  type Transport,
} from "@modelcontextprotocol/client";
import * as z from "zod";
import { quote } from "../text/quote";
import { errorInBody } from "./http";
import { isObject } from "./schema";

/** The first version with no `initialize`. The SDK calls it modern, and those before it legacy. */
const MODERN = "2026-07-28";
const HEADER_MISMATCH = -32020;
/** No server that has `initialize` answers it with one of these. */
const NO_INITIALIZE: number[] = [
  ProtocolErrorCode.UnsupportedProtocolVersion,
  ProtocolErrorCode.MethodNotFound,
  HEADER_MISMATCH,
];
const versionsSchema = z.object({ supported: z.array(z.string()).min(1) });

/**
 * Asks the old way first. The SDK's own negotiation begins with `server/discover`, on which some older servers exit
 * or hang, whereas a newer one refuses `initialize` and goes on listening. The caller closes the transport, also
 * after a failure.
 */
export async function shakeHands(
  transport: Transport,
  timeout: number,
  onNotification: Client["fallbackNotificationHandler"],
): Promise<Client> {
  // A client starts its transport, and closes it when it is refused. Both tries must reach the same process.
  const start = transport.start.bind(transport);
  let started: Promise<void> | undefined;
  transport.start = () => (started ??= start());
  transport.close = () => Promise.resolve();

  async function connect(mode: "legacy" | { pin: string }): Promise<Client> {
    // No capabilities: a server can ask neither the model nor the user for anything.
    const client = new Client({ name: "tally", version: "1" }, { versionNegotiation: { mode } });
    client.fallbackNotificationHandler = onNotification;
    // A client first calls the handlers that it finds here, which must not be those of the refused one.
    transport.onmessage = mode === "legacy" ? dropUnusedCapabilities : undefined;
    transport.onerror = transport.onclose = undefined;
    await client.connect(transport, { timeout });
    return client;
  }

  return connect("legacy").catch((error: Error) => {
    const refusal = error instanceof ProtocolError ? error : errorInBody(error);
    if (!refusal || !NO_INITIALIZE.includes(refusal.code)) {
      const version = /protocol version is not supported: (.*)/.exec(error.message)?.[1];
      throw version === undefined ? error : noCommonVersion([version]);
    }
    const versions = versionsIn(refusal);
    if (versions && !versions.includes(MODERN)) throw noCommonVersion(versions);
    return connect({ pin: MODERN }).catch((second: Error) => {
      const named = second instanceof ProtocolError ? versionsIn(second) : undefined;
      // A server that never named the new version may be no MCP server at all, which its first answer shows best.
      throw named ? noCommonVersion(named) : versions ? second : error;
    });
  });
}

/** The SDK would refuse a server for a capability that Tally never reads, such as `"logging": []`, PHP's empty object. */
function dropUnusedCapabilities(message: JSONRPCMessage): void {
  const result = "result" in message ? message.result : undefined;
  if (result?.protocolVersion && isObject(result.capabilities))
    result.capabilities = { tools: result.capabilities.tools };
}

function versionsIn({ data }: { data?: unknown }): string[] | undefined {
  return versionsSchema.safeParse(data).data?.supported;
}

function noCommonVersion(versions: string[]): Error {
  return new Error(
    `It takes only MCP ${quote(versions.join(", "), 100)}, and Tally asks for ${LATEST_PROTOCOL_VERSION} or ${MODERN}. ` +
      "Update Tally, or use a release of the server that takes one of these.",
  );
}
