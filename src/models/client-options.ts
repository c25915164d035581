import { sendDirectly } from "./direct-http";
import type { HttpEndpoint } from "./endpoint";

/** For either SDK's client. `body` is sent in place of the SDK's own, which it would serialise whole at every turn. */
export function clientOptions(
  { direct }: HttpEndpoint,
  body?: Buffer[],
): { maxRetries: number; logLevel: "off"; fetch: typeof fetch } {
  return {
    // The agent retries, so that the wait is visible and can be stopped.
    maxRetries: 0,
    logLevel: "off",
    fetch: (url, init = {}) =>
      direct
        ? sendDirectly(url as string, init, body ?? (init.body ? [Buffer.from(init.body as string)] : []))
        : // A redirect would carry the key to another server.
          fetch(url, { ...init, redirect: "manual", body: body ? Buffer.concat(body) : init.body }),
  };
}

/** With no key of ours, an SDK would look for one in the environment and in profile files. */
export const PLACEHOLDER_KEY = "no-key";

/** An SDK adds the headers in its variable to every request, though they are meant for the vendor and may hold credentials. */
export function withoutHeadersIn(variable: string): Record<string, null> {
  const names = (process.env[variable] ?? "").match(/^[^:\n]+(?=:)/gm) ?? [];
  return Object.fromEntries(names.map((name) => [name.trim(), null]));
}
