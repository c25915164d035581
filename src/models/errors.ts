import { oneLine, startOf } from "../text/clip";
import { type HttpEndpoint, VENDORS } from "./endpoint";
import { ModelError, QuirkError } from "./model";
import { protocolOf, quirkIn } from "./quirks";

const CHECK_URL = "Check the base URL (tally.baseUrl, or --base-url)";
const CHECK_PROXY = "Check its address and login (http.proxy, or HTTPS_PROXY)";

const OVERFLOW =
  /prompt is too long|exceed context limit|exceed_context_size|context_length_exceeded|greater than the context length|context length of only|maximum (context|prompt) length is|exceeds the (context window|maximum number of tokens)|exceeded model token limit/i;
const WINDOW =
  /(?:n_ctx\W+|\d(?: tokens)? > |(?:context|prompt) (?:size|length)(?: is| of(?: only)?)? \(?|token limit\W+|configured limit of |tokens allowed \(?)(\d[\d,]{3,})/i;
const THINKING_REJECTED =
  /bound to a different conversation|invalid .?signature.? in .?thinking|invalid_encrypted_content|encrypted content.{0,80}could not be|corrupted thought signature|thought signature is not valid/i;
const SPEND_CAP = /\bspend|usage limit|credit balance|billing|insufficient.quota/i;
/** A rate limit's text may well link to the billing page. */
const NAMES_A_WAIT = /(try again|retry) in \d/i;
const UNREACHABLE =
  /ECONNREFUSED|ENOTFOUND|EHOSTUNREACH|EPROTO|ERR_SSL|ERR_TLS|CERT|UNABLE_TO_VERIFY|bad port/;
const PROXY_REFUSAL = /^Proxy response \((4\d\d)\)/;
const FATAL_IN_STREAM = /invalid_request_error|authentication_error|permission_error|not_found_error/;

/** What a model cannot do. Local servers report some of these as their own errors, which no retry would cure. */
const INABILITIES: [RegExp, string][] = [
  [
    /does not support tools|tools param requires --jinja|enable-auto-tool-choice|support tool use/i,
    "Tally needs tool calls. Choose a model that has them, or turn them on in the server.",
  ],
  [
    /reasoning.effort|does not support thinking|invalid (think|reasoning) value/i,
    "The model does not take this thinking effort. Choose another, or the default (tally.effort, or --effort).",
  ],
  [
    /image input is not supported|does not support image|image_url is only supported/i,
    'The model cannot look at images. Set "images": false in tally.modelProfile.',
  ],
  [
    /roles must alternate/i,
    "The model's chat template refuses the order of roles that tool calls need. Choose another model or template.",
  ],
  [
    /anthropic-workspace-id/i,
    "This key needs the id of a workspace. Set tally.workspaceId, or ANTHROPIC_WORKSPACE_ID.",
  ],
  [
    /max_(completion_|output_)?tokens.{0,40}(too large|less than or equal)|valid range of max_tokens/i,
    "The model cannot write as many tokens as Tally asked for. Lower the limit (maxOutputTokens in tally.modelProfile, or --max-output-tokens).",
  ],
];

interface Refusal extends Error {
  /** Missing for an error in the stream. */
  status?: number;
  headers?: Headers;
  /** The answer's body, or a part of it. */
  error?: unknown;
}

/** Both SDKs have these classes. */
interface Sdk {
  APIError: new (...args: never[]) => Refusal;
  APIConnectionError: new (...args: never[]) => Error;
}

export function explainError(error: unknown, sdk: Sdk, endpoint: HttpEndpoint, model: string): ModelError {
  if (error instanceof ModelError) return error;
  if (error instanceof sdk.APIConnectionError) return explainConnection(error, endpoint);
  if (error instanceof sdk.APIError) return explainRefusal(error, endpoint, model);
  return new ModelError("passing", "The reply was cut off or malformed.");
}

export interface ServerFailure {
  of: "connection" | "key";
  message: string;
}

/** Nothing for other failures, as a server that keeps no list, or keeps it from this key (403), may still chat. */
export function explainListFailure(
  error: Refusal,
  endpoint: HttpEndpoint,
  isLate: boolean,
): ServerFailure | undefined {
  const { url, key } = endpoint;
  if (error instanceof ModelError) return { of: "key", message: error.message };
  if (error.status === 401 && !quirkIn(error.message, endpoint))
    return { of: "key", message: `${url} ${key ? "rejected the key" : "needs a key"}.` };
  if (error.status === 407) return { of: "connection", message: proxyAdvice(endpoint, 407) };
  if (isLate) return { of: "connection", message: `${url} did not answer in time.` };
  return error.cause ? { of: "connection", message: explainConnection(error, endpoint).message } : undefined;
}

/** For an answer that is no stream, such as a web page. */
export function notAModelServer(response: Response | null | undefined, url: string): ModelError | undefined {
  const type = response?.headers.get("content-type");
  return type && !type.includes("event-stream")
    ? new ModelError("fatal", `${url} did not answer as a model server does. ${CHECK_URL}.`)
    : undefined;
}

function explainRefusal(refusal: Refusal, endpoint: HttpEndpoint, model: string): ModelError {
  const status = refusal.status ?? statusInStream(refusal);
  const whole = `${refusal.message} ${JSON.stringify(refusal.error ?? "")}`;
  const said = serverMessage(refusal);
  const fatal = (fix: string): ModelError => new ModelError("fatal", `${fix} The server said: ${said}`);
  if (status === 413 || OVERFLOW.test(whole))
    return new ModelError("overflow", said, undefined, windowIn(whole));
  const quirk = quirkIn(whole, endpoint);
  if (quirk) return new QuirkError(quirk, `The server refused the request. It said: ${said}`);
  if (THINKING_REJECTED.test(whole)) {
    return new ModelError("thinking_unbound", `The server rejected earlier thinking: ${said}`);
  }
  const inability = INABILITIES.find(([pattern]) => pattern.test(said));
  if (inability) return fatal(inability[1]);
  if (status === 401 || status === 403) return fatal(keyAdvice(endpoint, status));
  if (status === 407) return fatal(proxyAdvice(endpoint, status));
  if ((status === 404 || status === 400) && namesUnknownModel(said)) {
    return fatal(`The server has no model "${model}". Check the model id (tally.model, or --model).`);
  }
  if (status === 404 || status === 405 || (status && status < 400)) return fatal(pathAdvice(endpoint));
  const retryAfterMs = retryAfter(refusal.headers);
  const clears = retryAfterMs !== undefined || NAMES_A_WAIT.test(said);
  if (status === 402 || ((status ?? 0) < 500 && !clears && SPEND_CAP.test(said))) {
    return fatal("The account is at its spending limit. Raise the limit or add credit.");
  }
  const passing = status ? status >= 500 || [408, 409, 429].includes(status) : !FATAL_IN_STREAM.test(whole);
  if (!passing) return fatal("The server refused the request.");
  const cause =
    status === 429 ? "Rate limited" : status === 529 ? "The server is overloaded" : "Server error";
  return new ModelError("passing", `${cause}: ${said}`, retryAfterMs);
}

/** A gateway that has begun its answer can only pass on another server's status inside it. */
function statusInStream({ error }: Refusal): number | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === "number" && code >= 400 && code < 600 ? code : undefined;
}

function windowIn(message: string): number | undefined {
  const digits = WINDOW.exec(message)?.[1];
  return digits === undefined ? undefined : Number(digits.replaceAll(",", ""));
}

function namesUnknownModel(said: string): boolean {
  return /model: |\bmodel\b.*(not found|not exist|not valid)|(unknown|invalid|no such|valid) model/i.test(
    said,
  );
}

function pathAdvice(endpoint: HttpEndpoint): string {
  const other = 'or try the provider "openai" (tally.provider, or --provider)';
  const protocol = protocolOf(endpoint);
  if (protocol === "openai")
    return `${endpoint.url} does not serve /chat/completions. ${CHECK_URL}: most end in /v1.`;
  const path = protocol === "anthropic" ? "/v1/messages" : "/responses";
  return `${endpoint.url} does not serve ${path}. ${CHECK_URL}${protocol === endpoint.provider || protocol === "anthropic" ? `, ${other}` : ""}.`;
}

function keyAdvice({ url, key, provider = "anthropic" }: HttpEndpoint, status: number): string {
  const vendor = VENDORS[provider];
  const problem = !key ? "needs a key" : status === 401 ? "rejected the key" : "does not let this key in";
  const isVendorKey = url === vendor.url || (!!key && key === process.env[vendor.keyVariable]?.trim());
  const variable = isVendorKey ? vendor.keyVariable : "TALLY_API_KEY";
  return `${url} ${problem}. Run "Tally: Set API Key" in the editor, or set ${variable}.`;
}

function proxyAdvice({ url }: HttpEndpoint, status: number | string): string {
  return `The proxy refused to connect to ${url} (${status}). ${CHECK_PROXY}.`;
}

function explainConnection(error: Error, endpoint: HttpEndpoint): ModelError {
  const { url } = endpoint;
  let root: NodeJS.ErrnoException = error;
  while (root.cause instanceof Error) root = root.cause;
  if (root instanceof ModelError) return root;
  const proxyStatus = PROXY_REFUSAL.exec(root.message)?.[1];
  if (proxyStatus) return new ModelError("fatal", proxyAdvice(endpoint, proxyStatus));
  const cause = root.code ?? root.message;
  if (UNREACHABLE.test(cause) && isOtherHost(root, url))
    return new ModelError("fatal", `Cannot reach the proxy for ${url} (${cause}). ${CHECK_PROXY}.`);
  const named = cause === "ECONNREFUSED" ? `connection refused, ${cause}` : cause;
  return UNREACHABLE.test(cause)
    ? new ModelError("fatal", `Cannot reach ${url} (${named}). ${CHECK_URL}, and that the server is running.`)
    : new ModelError("passing", `The connection to ${url} failed (${cause}).`);
}

/** A failed connection names where it was going, which is the only sign of a proxy. */
function isOtherHost(failure: Error, url: string): boolean {
  const first: unknown = failure instanceof AggregateError ? failure.errors[0] : failure;
  const { hostname, port } = (first ?? {}) as { hostname?: string; port?: number };
  const server = new URL(url);
  const serverPort = Number(server.port) || (server.protocol === "https:" ? 443 : 80);
  return (hostname ?? server.hostname) !== server.hostname || (port ?? serverPort) !== serverPort;
}

type ErrorBody = Record<string, { message?: unknown } | undefined>;

function serverMessage({ status, error, message }: Refusal): string {
  const inner = (error as ErrorBody | undefined)?.error?.message;
  const text = typeof inner === "string" ? `${status ?? ""} ${inner}` : message;
  return startOf(oneLine(text), 400);
}

function retryAfter(headers: Headers | undefined): number | undefined {
  const value = headers?.get("retry-after");
  if (!value) return undefined;
  const ms = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}
