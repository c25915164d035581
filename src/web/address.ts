import { unescape } from "node:querystring";
import { quote } from "../text/quote";
import { REDACTED } from "../transcript/log";
import type { Keys } from "../transcript/secrets";
import { WebError } from "./errors";

/** The address that the model gave, if it may be sent. */
export function addressToFetch(given: string, keys: Keys): URL {
  if (!/^\s*https?:/i.test(given) || !URL.canParse(given))
    throw new WebError(
      "invalid_input",
      "That is not an http or https address.",
      "Give a whole one, such as https://example.com/page. For a file, use read_file.",
    );
  const url = new URL(given);
  // Parsing puts a host in lower case and drops line breaks, so a secret may show in only one of the two.
  const spellings = [given, url.href].flatMap((text) => [text, unescape(text)]);
  if (hasLogin(url) || spellings.some((text) => text.includes(REDACTED) || keys.find(text).length > 0))
    throw new WebError(
      "refused",
      "The address holds a login or a secret. Nothing was sent.",
      "Fetch it without that, or ask the user for the page.",
    );
  url.hash = "";
  return url;
}

/** A token in it is no objection: it is the server's own, as in a signed link to a download. */
export function redirectTarget(location: string, from: URL): URL {
  const url = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || hasLogin(url)) {
    const target = url && hasLogin(url) ? "an address with a login" : quote(url?.protocol ?? "no address");
    throw new WebError(
      "unsupported",
      `It redirects to ${target}, which is not followed.`,
      "Use another source.",
    );
  }
  url.hash = "";
  return url;
}

function hasLogin({ username, password }: URL): boolean {
  return !!(username || password);
}
