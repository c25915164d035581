import { setImmediate as nextTurn } from "node:timers/promises";
import {
  InsufficientScopeError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import * as z from "zod";
import { within } from "../tools/within";
import { type Link, MAX_MESSAGE_BYTES, type Remote, TOO_LARGE } from "./transport";

const GOODBYE_MS = 300;
const bodySchema = z.object({ error: z.object({ code: z.number(), data: z.unknown().optional() }) });

/** The SDK follows a redirect only within the URL's origin, so the headers go to no other. */
export function httpTransport({ url, headers }: Remote, link: Link): Transport {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new Error('Its "url" is not an address. Write one that starts with https:// or http://.');

  /** Limits a reply's size, since the SDK would buffer an endless one. */
  async function boundedFetch(to: string | URL, init?: RequestInit): Promise<Response> {
    const response = await fetch(to, init);
    let bytes = 0;
    const meter = new TransformStream<Uint8Array, Uint8Array>({
      async transform(piece, next) {
        if ((bytes += piece.length) > MAX_MESSAGE_BYTES) {
          // A GET is the stream of notifications, which the SDK reopens by itself.
          if (init?.method === "POST") link.lose(TOO_LARGE);
          throw new Error(TOO_LARGE);
        }
        next.enqueue(piece);
        await nextTurn();
      },
    });
    return new Response(response.body?.pipeThrough(meter), response);
  }

  const transport = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    fetch: boundedFetch,
  });
  const close = transport.close.bind(transport);
  return Object.assign(transport, {
    async close() {
      await within(transport.terminateSession(), GOODBYE_MS).catch(() => undefined);
      await close();
    },
  });
}

/** A sentence about the server, if the error is one of HTTP. */
export function explainHttp(error: Error, link: Link): string | undefined {
  if (error instanceof TypeError && error.cause instanceof Error)
    return `It cannot be reached (${(error.cause as NodeJS.ErrnoException).code ?? error.cause.message}). Check that it is running, and its "url".`;
  const code = statusOf(error);
  if (code === undefined) return undefined;
  // The reply's body often names the cause.
  if (code >= 400) link.log(bodyOf(error).replace(/\s+/g, " "));
  if (code === 401 || code === 403)
    return `It answered HTTP ${code}. Give it a valid token in "headers": Tally cannot sign in with OAuth.`;
  if (code >= 300 && code < 400)
    return 'It redirects to another address. If you trust that one, make it the "url".';
  return code >= 400
    ? `It answered HTTP ${code}. Check that its "url" is that of a streamable HTTP endpoint.`
    : 'Its answer is not streamable HTTP. Check its "url".';
}

/** The JSON-RPC error that came with an HTTP error, if any. */
export function errorInBody(error: Error): { code: number; data?: unknown } | undefined {
  try {
    return bodySchema.parse(JSON.parse(bodyOf(error))).error;
  } catch {
    return undefined;
  }
}

function statusOf(error: Error): number | undefined {
  if (error instanceof SdkHttpError) return error.status;
  if (error instanceof InsufficientScopeError) return 403;
  const isOtherContent = error instanceof SdkError && error.code === SdkErrorCode.ClientHttpUnexpectedContent;
  return isOtherContent ? 200 : undefined;
}

function bodyOf(error: Error): string {
  if (error instanceof InsufficientScopeError) return error.message;
  return error instanceof SdkHttpError && typeof error.data.text === "string" ? error.data.text : "";
}
