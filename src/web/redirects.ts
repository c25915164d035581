import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { redirectTarget } from "./address";
import { connectionError, WebError } from "./errors";
import { hostOf, isPrivateHost, isThisMachine } from "./private-hosts";
import { request, type Resolved } from "./request";
import type { Timed } from "./time-limit";

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const LOOPBACK = [
  { address: "127.0.0.1", family: 4 },
  { address: "::1", family: 6 },
];

export interface Visit {
  url: URL;
  isPrivate: boolean;
  from?: URL;
}

export interface Journey {
  /** Throws unless the visit is allowed. */
  admit: (visit: Visit) => Promise<void>;
  timed: Timed;
  resolve?: (name: string) => Promise<LookupAddress[]>;
}

/** Follows redirects, with leave for each new origin, and gives the last answer to `read`. */
export async function follow<Page>(
  start: URL,
  journey: Journey,
  read: (response: IncomingMessage, url: URL, signal: AbortSignal) => Promise<Page>,
): Promise<Page> {
  let url = start;
  let resolved = await approach(url, undefined, journey);
  for (let redirects = 0; ; redirects++) {
    const answer = await journey.timed(async (signal) => {
      let response: IncomingMessage | undefined;
      try {
        response = await request(url, resolved, signal);
        const location = REDIRECTS.includes(response.statusCode ?? 0) && response.headers.location;
        // Node reads a header as Latin-1, and servers write this one in UTF-8.
        if (location) return { next: redirectTarget(Buffer.from(location, "latin1").toString(), url) };
        return { page: await read(response, url, signal) };
      } catch (error) {
        throw error instanceof WebError ? error : connectionError(error as Error, url);
      } finally {
        response?.destroy();
      }
    });
    if (!answer.next) return answer.page;
    if (redirects === MAX_REDIRECTS)
      throw new WebError(
        "io",
        `It redirects more than ${MAX_REDIRECTS} times.`,
        "It may need cookies, which are not kept. Use another source.",
      );
    if (answer.next.origin !== url.origin) resolved = await approach(answer.next, url, journey);
    url = answer.next;
  }
}

/** Nothing is looked up before it is allowed, since a name can carry data too. */
async function approach(url: URL, from: URL | undefined, journey: Journey): Promise<Resolved> {
  const { admit, timed, resolve = (name) => lookup(name, { all: true }) } = journey;
  const host = hostOf(url);
  const isPrivate = isPrivateHost(host);
  await admit({ url, isPrivate, from });
  if (isIP(host)) return [{ address: host, family: isIP(host) }];
  if (isThisMachine(host)) return LOOPBACK;
  const resolved = await timed(() => resolve(host).catch((error: Error) => error));
  if (!isPrivate && !(resolved instanceof Error) && resolved.some(({ address }) => isPrivateHost(address)))
    await admit({ url, isPrivate: true, from });
  return resolved;
}
