/** For either SDK's client. */
export const CLIENT_OPTIONS = {
  // The agent retries, so that the wait is visible and can be stopped.
  maxRetries: 0,
  // A redirect would carry the key to another server.
  fetchOptions: { redirect: "manual" },
  logLevel: "off",
} as const;

/** With no key of ours, an SDK would look for one in the environment and in profile files. */
export const PLACEHOLDER_KEY = "no-key";

/** An SDK adds the headers in its variable to every request, though they are meant for the vendor and may hold credentials. */
export function withoutHeadersIn(variable: string): Record<string, null> {
  const names = (process.env[variable] ?? "").match(/^[^:\n]+(?=:)/gm) ?? [];
  return Object.fromEntries(names.map((name) => [name.trim(), null]));
}
