import { Agent, type Dispatcher, EnvHttpProxyAgent, fetch, type RequestInit } from "undici";
import { ModelError } from "../models/model";

/** To a proxy these would mean its own machine, so they need no entry in NO_PROXY. */
const THIS_MACHINE = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/;

const direct = new Agent();
let proxied: Dispatcher | undefined;

/** The command's `fetch`. Unlike that of Node 20, it follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY. */
export async function fetchThroughProxy(to: unknown, init?: object): Promise<Response> {
  const url = new URL(to as string | URL);
  let dispatcher = THIS_MACHINE.test(url.hostname)
    ? direct
    : (proxied ??= new EnvHttpProxyAgent({
        httpProxy: proxyIn("HTTP_PROXY"),
        httpsProxy: proxyIn("HTTPS_PROXY"),
      }));
  const send = (): Promise<Response> =>
    fetch(url, { ...(init as RequestInit), dispatcher }) as Promise<Response>;
  return send().catch((error: Error) => {
    if ((error.cause as Error | undefined)?.message !== "bad port") throw error;
    // `fetch` bars the ports that browsers do, such as 6000, but a user's server may listen on any.
    const { origin } = url;
    url.port = "";
    dispatcher = dispatcher.compose((next) => (request, handler) => next({ ...request, origin }, handler));
    return send();
  });
}

/** As with curl, the scheme may be left out. */
function proxyIn(variable: string): string {
  const value = (process.env[variable.toLowerCase()] || process.env[variable] || "").trim();
  const url = value.includes("://") ? value : `http://${value}`;
  if (!value || (/^(https?|socks5?):/i.test(url) && URL.canParse(url))) return value && url;
  // Without the value, which may hold a password.
  throw new ModelError("fatal", `${variable} is not the address of a proxy. Write it as http://HOST:PORT.`);
}
