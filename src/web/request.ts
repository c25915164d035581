import type { LookupAddress } from "node:dns";
import http from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";
import { proxyError } from "./errors";
import { hostOf, isThisMachine } from "./private-hosts";

/** What a host's one lookup gave. A failure only counts if there is no proxy, which may know the name. */
export type Resolved = LookupAddress[] | Error;

const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Tally)",
  accept: "text/markdown, text/html;q=0.9, */*;q=0.8",
  "accept-encoding": "gzip, br",
  // A connection that is kept could serve a later call, for which its address was not approved.
  connection: "close",
};

/**
 * One GET, to the addresses that were judged and no others. It does not use `fetch`, because the editor's drops a
 * request's own lookup. The editor's `http` keeps that, and puts its proxy and certificates in place of the agent.
 */
export function request(url: URL, resolved: Resolved, signal: AbortSignal): Promise<http.IncomingMessage> {
  const options = { headers: HEADERS, lookup: answerWith(resolved), signal, ...wayTo(url, resolved) };
  return new Promise((resolve, reject) => {
    const sent = (url.protocol === "https:" ? https : http).get(url, options, resolve).on("error", reject);
    // Its refusal would otherwise pass for the site's answer.
    sent.on("proxyConnect", ({ statusCode }: { statusCode: number }) => {
      if (statusCode !== 200) reject(proxyError(`refused to connect (${statusCode})`));
    });
  });
}

function answerWith(resolved: Resolved): LookupFunction {
  return (_, { all }, answer) =>
    // A socket that fails before its request listens to it would crash the process.
    void setImmediate(() => {
      if (resolved instanceof Error) answer(resolved, []);
      else if (all) answer(null, resolved);
      else answer(null, resolved[0]?.address ?? "", resolved[0]?.family);
    });
}

function wayTo(url: URL, resolved: Resolved): http.RequestOptions {
  // To a proxy, such an address would mean its own machine.
  const hosts = resolved instanceof Error ? [hostOf(url)] : resolved.map(({ address }) => address);
  // As with curl, a proxy without a scheme speaks plain HTTP. The library would give it the scheme of the page.
  const found = hosts.every(isThisMachine) ? "" : getProxyForUrl(url.href);
  const proxy = isWrittenOut(found) ? found : found.replace(/^https:/, "http:");
  if (!proxy) return { agent: false };
  if (/^https?:/i.test(proxy) && URL.canParse(proxy))
    return { agent: url.protocol === "https:" ? new HttpsProxyAgent(proxy) : new HttpProxyAgent(proxy) };
  // Not thrown at once, since the editor can use other kinds.
  return {
    createConnection() {
      throw proxyError("is not an HTTP proxy, the only kind that pages are fetched through");
    },
  };
}

function isWrittenOut(proxy: string): boolean {
  return Object.entries(process.env).some(([name, value]) => /_proxy$/i.test(name) && value === proxy);
}
