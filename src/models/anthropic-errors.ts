import { APIConnectionError, APIError } from "@anthropic-ai/sdk";
import { ANTHROPIC_URL, type Endpoint } from "./endpoint";
import { ModelError } from "./model";

export const CHECK_URL = "Check the base URL (tally.baseUrl, or --base-url)";

const OVERFLOW =
  /prompt is too long|exceed context limit|exceed_context_size|greater than the context length|maximum context length is|exceeded model token limit/i;
const SPEND_CAP = /\bspend|usage limit|credit balance|billing|insufficient.quota/i;
const UNREACHABLE = /ECONNREFUSED|ENOTFOUND|EHOSTUNREACH|ERR_SSL|ERR_TLS|CERT|UNABLE_TO_VERIFY|bad port/;
const FATAL_IN_STREAM = /invalid_request_error|authentication_error|permission_error|not_found_error/;

export function explainError(error: unknown, endpoint: Endpoint, model: string): ModelError {
  if (error instanceof ModelError) return error;
  if (error instanceof APIConnectionError) return explainConnection(error, endpoint);
  if (!(error instanceof APIError)) return new ModelError("passing", "The reply was cut off or malformed.");

  const { status, headers, message } = error as APIError;
  const said = serverMessage(error as APIError);
  const fatal = (fix: string): ModelError => new ModelError("fatal", `${fix} The server said: ${said}`);
  if (status === 413 || OVERFLOW.test(message))
    return new ModelError("overflow", said, undefined, windowIn(message));
  if (/bound to a different conversation|invalid .?signature.? in .?thinking/i.test(message)) {
    return new ModelError("thinking_unbound", `The server rejected earlier thinking: ${said}`);
  }
  if (status === 401 || status === 403) return fatal(keyAdvice(endpoint, status));
  if ((status === 404 || status === 400) && namesUnknownModel(said)) {
    return fatal(`The server has no model "${model}". Check the model id (tally.model, or --model).`);
  }
  if (status === 404 || status === 405 || (status && status < 400)) {
    return fatal(`${endpoint.url} does not serve /v1/messages. ${CHECK_URL}.`);
  }
  const retryAfterMs = retryAfter(headers);
  if (status === 402 || ((status ?? 0) < 500 && retryAfterMs === undefined && SPEND_CAP.test(said))) {
    return fatal("The account is at its spending limit. Raise the limit or add credit.");
  }
  const passing = status ? status >= 500 || [408, 409, 429].includes(status) : !FATAL_IN_STREAM.test(message);
  if (!passing) return fatal("The server refused the request.");
  const cause =
    status === 429 ? "Rate limited" : status === 529 ? "The server is overloaded" : "Server error";
  return new ModelError("passing", `${cause}: ${said}`, retryAfterMs);
}

const WINDOW =
  /(?:n_ctx\W+|\d(?: tokens)? > |context (?:size|length)(?: is| of)? \(?|token limit\W+)(\d[\d,]{3,})/i;

function windowIn(message: string): number | undefined {
  const digits = WINDOW.exec(message)?.[1];
  return digits === undefined ? undefined : Number(digits.replaceAll(",", ""));
}

function namesUnknownModel(said: string): boolean {
  return /model: |\bmodel\b.*(not found|not exist|not valid)|(unknown|invalid|no such|valid) model/i.test(
    said,
  );
}

function keyAdvice({ url, key }: Endpoint, status: number): string {
  const problem = !key ? "needs a key" : status === 401 ? "rejected the key" : "does not let this key in";
  const isVendorKey = url === ANTHROPIC_URL || (!!key && key === process.env.ANTHROPIC_API_KEY?.trim());
  const variable = isVendorKey ? "ANTHROPIC_API_KEY" : "TALLY_API_KEY";
  return `${url} ${problem}. Run "Tally: Set API Key" in the editor, or set ${variable}.`;
}

function explainConnection(error: Error, { url }: Endpoint): ModelError {
  let root: NodeJS.ErrnoException = error;
  while (root.cause instanceof Error) root = root.cause;
  const cause = root.code ?? root.message;
  return UNREACHABLE.test(cause)
    ? new ModelError("fatal", `Cannot reach ${url} (${cause}). ${CHECK_URL}, and that the server is running.`)
    : new ModelError("passing", `The connection to ${url} failed (${cause}).`);
}

type ErrorBody = Record<string, { message?: unknown } | undefined>;

function serverMessage({ status, error, message }: APIError): string {
  const inner = (error as ErrorBody | undefined)?.error?.message;
  const text = typeof inner === "string" ? `${status ?? ""} ${inner}` : message;
  return text.replace(/\s+/g, " ").trim().slice(0, 400);
}

function retryAfter(headers: Headers | undefined): number | undefined {
  const value = headers?.get("retry-after");
  if (!value) return undefined;
  const ms = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}
