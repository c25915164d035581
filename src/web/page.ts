import type { IncomingMessage } from "node:http";
import { MIMEType } from "node:util";
import sniffEncoding from "html-encoding-sniffer";
import { quote } from "../text/quote";
import { decodeText } from "../workspace/encoding";
import { readBody } from "./body";
import { proxyError, statusError, WebError } from "./errors";
import { toMarkdown } from "./markdown";
import { follow, type Journey } from "./redirects";

const MAX_BYTES = 5_000_000;
const HTML = /^(text\/html|application\/xhtml\+xml)$/;
const TEXT =
  /^text\/|[/+](json|xml|yaml)$|^application\/(x-)?(javascript|ecmascript|typescript|ndjson|jsonl|yaml|toml|sh|sql|graphql)$/;
/** What servers call any file that they do not know, source code included. */
const UNKNOWN = "application/octet-stream";

export interface WebPage {
  /** Where the redirects ended. */
  url: string;
  text: string;
  /** It went on past the limit of size. */
  isCut: boolean;
}

/** `explain` turns the text of an error page into what its error shows. */
export function fetchPage(start: URL, journey: Journey, explain: (text: string) => string): Promise<WebPage> {
  return follow(start, journey, async (response, url, signal) => {
    const { statusCode: status = 0 } = response;
    if (status >= 200 && status < 300) return readPage(response, url, signal);
    if (status === 407) throw proxyError("wants a login (407)");
    const page = await readPage(response, url, signal).catch(() => undefined);
    throw statusError(status, explain(page?.text ?? ""));
  });
}

async function readPage(response: IncomingMessage, url: URL, signal: AbortSignal): Promise<WebPage> {
  const { essence, params } = typeOf(response);
  if (essence !== UNKNOWN && !TEXT.test(essence)) throw notText(essence);
  const { bytes, isCut } = await readBody(response, MAX_BYTES);
  const text =
    essence === UNKNOWN
      ? (await decodeText(bytes, undefined, isCut ? "part" : "file"))?.text
      : await decode(bytes, params.get("charset") ?? undefined, HTML.test(essence));
  if (text === undefined) throw notText(essence);
  if (!HTML.test(essence)) return { url: url.href, text, isCut };
  const markdown = await toMarkdown(text, url, MAX_BYTES, signal);
  return { url: url.href, text: markdown.text, isCut: isCut || markdown.isCut };
}

function typeOf({ headers }: IncomingMessage): MIMEType {
  try {
    return new MIMEType(headers["content-type"] ?? UNKNOWN);
  } catch {
    return new MIMEType(UNKNOWN);
  }
}

async function decode(bytes: Buffer, charset: string | undefined, isHtml: boolean): Promise<string> {
  // `xml` only keeps it from looking for a meta tag.
  const hints = { transportLayerEncodingLabel: charset, defaultEncoding: "UTF-8", xml: !isHtml };
  const encoding = sniffEncoding(bytes, hints);
  if (encoding === "UTF-8") return new TextDecoder().decode(bytes);
  // Node's own decoder takes windows-1252 for Latin-1 in some versions.
  const iconv = (await import("iconv-lite")).default;
  return iconv.decode(bytes, iconv.encodingExists(encoding) ? encoding : "utf-8");
}

function notText(type: string): WebError {
  return new WebError(
    "unsupported",
    `It is ${quote(type)}, which is not text.`,
    "Look for a version in HTML or text, or download it with run_command.",
  );
}
