const CLOSED = ["UND_ERR_SOCKET", "ECONNRESET", "EPIPE"];

/** The servers whose last request was answered, and to which a connection may have been kept. */
const answered = new Set<string>();

/** For either SDK's client. The agent does the retrying, so that the wait is visible and can be stopped. */
export const CLIENT_OPTIONS = { maxRetries: 0, logLevel: "off", fetch: send } as const;

/** Over the global `fetch`, which is where the editor and the command each apply their proxy. */
async function send(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  const { origin } = new URL(url as string);
  try {
    // A redirect would carry the key to another server.
    const response = await fetch(url, { ...init, redirect: "manual" });
    answered.add(origin);
    return response;
  } catch (error) {
    // Some servers close after each stream without saying so, and the next request can be out before that is seen.
    const { code = "" } = ((error as Error).cause ?? {}) as { code?: string };
    if (answered.delete(origin) && CLOSED.includes(code)) return send(url, init);
    throw error;
  }
}

/** With no key of ours, an SDK would look for one in the environment and in profile files. */
export const PLACEHOLDER_KEY = "no-key";

/** An SDK adds the headers in its variable to every request, though they are meant for the vendor and may hold credentials. */
export function withoutHeadersIn(variable: string): Record<string, null> {
  const names = (process.env[variable] ?? "").match(/^[^:\n]+(?=:)/gm) ?? [];
  return Object.fromEntries(names.map((name) => [name.trim(), null]));
}
