import { quote } from "../text/quote";
import type { Failure } from "../transcript/facts";

/** Why a page could not be had, for the model to act on. */
export class WebError extends Error {
  constructor(
    readonly kind: Failure,
    message: string,
    readonly fix: string,
    /** The same call may work later. */
    readonly isPassing = kind === "timeout",
  ) {
    super(message);
  }
}

const PASSING_STATUSES = [408, 429, 502, 503, 504];
export const TRY_LATER = "Try again later, or use another source.";

export function statusError(status: number, detail: string): WebError {
  const message = `The server answered HTTP ${status}.${detail && `\n${detail}`}`;
  if (status === 404 || status === 410)
    return new WebError("not_found", message, "Check the address, or follow a link from a page that exists.");
  if (status === 401 || status === 403)
    return new WebError("permission", message, "No login is sent. Use another source, or ask the user.");
  return PASSING_STATUSES.includes(status)
    ? new WebError("io", message, TRY_LATER, true)
    : new WebError("io", message, "Check the address, or use another source.");
}

export function proxyError(cause: string): WebError {
  return new WebError(
    "io",
    `The proxy ${cause}.`,
    "Ask the user to check its address and login (http.proxy, or HTTPS_PROXY).",
  );
}

export function connectionError(error: NodeJS.ErrnoException, { host }: URL): WebError {
  const code = error.code ?? quote(error.message);
  const name = quote(host);
  if (code === "ENOTFOUND")
    return new WebError("not_found", `No address was found for ${name}.`, "Check its spelling.");
  if (["ECONNRESET", "ETIMEDOUT", "EAI_AGAIN"].includes(code))
    return new WebError("io", `The connection broke off (${code}).`, TRY_LATER, true);
  const fix = /CERT|SIGNATURE/.test(code)
    ? "Its certificate is not trusted. Tell the user, and do not go around the check."
    : "Check the scheme and the port, and that the server and any proxy are running.";
  return new WebError("io", `Nothing could be read from ${name} (${code}).`, fix);
}
