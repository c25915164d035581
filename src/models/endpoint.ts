import type { Provider } from "./model";

export const ANTHROPIC_URL = "https://api.anthropic.com";
export const OPENAI_URL = "https://api.openai.com/v1";
export const DEFAULT_MODEL = "claude-sonnet-5-6";

export const HTTP_PROVIDERS = ["anthropic", "openai", "openai-responses"] as const;
export type HttpProviderName = (typeof HTTP_PROVIDERS)[number];

export interface HttpEndpoint {
  /** Anthropic's, if missing. */
  provider?: HttpProviderName;
  url: string;
  /** Missing for a server that needs none. */
  key?: string;
  /** For an Anthropic key that is good for several workspaces. */
  workspaceId?: string;
  quirks?: readonly string[];
}

/** The editor's own models. Only the editor can reach them, so it brings the code. */
export interface EditorEndpoint {
  provider: "editor";
  /** Names their source in the transcript. Nothing connects to it. */
  url: string;
  key?: undefined;
  quirks?: readonly string[];
  implementation: Provider;
}

export type Endpoint = HttpEndpoint | EditorEndpoint;

export class SetupError extends Error {}

const OPENAI = { url: OPENAI_URL, urlVariable: "OPENAI_BASE_URL", keyVariable: "OPENAI_API_KEY" } as const;
export const VENDORS = {
  anthropic: { url: ANTHROPIC_URL, urlVariable: "ANTHROPIC_BASE_URL", keyVariable: "ANTHROPIC_API_KEY" },
  openai: OPENAI,
  "openai-responses": OPENAI,
} as const;

/** Accepts the forms that people paste: with or without a trailing slash, `/v1`, or the whole path of a request. */
export function normalizeBaseUrl(text: string, provider: HttpProviderName = "anthropic"): string {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  // Azure's addresses have this one.
  const isVersion = provider !== "anthropic" && /^\?api-version=[\w.-]+$/.test(url?.search ?? "");
  if (url?.username || url?.password || (url?.search && !isVersion)) {
    throw new SetupError(
      "The base URL must not hold a password, or a query other than Azure's api-version. Give the key separately.",
    );
  }
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new SetupError("The base URL must start with http:// or https://, as in http://127.0.0.1:8080.");
  }
  const path = url.pathname.replace(/\/+$/, "");
  if (provider === "anthropic") return url.origin + path.replace(/\/v1(\/messages)?$/, "");
  // Gateways have paths of their own, so only a bare host gets /v1. A host that serves /chat/completions
  // at its root keeps that, or it would get /v1 the next time that the URL is read.
  const root = /\.azure\.(com|us|cn)$/.test(url.hostname) ? (isVersion ? "/openai" : "/openai/v1") : "/v1";
  return url.origin + (path.replace(/(?<=.)\/(chat\/completions|responses)$/, "") || root) + url.search;
}

/** A vendor's key goes only to that vendor, or to the URL in that vendor's own variable. */
export function resolveEndpoint(
  baseUrl: string | undefined,
  env: NodeJS.ProcessEnv,
  provider: HttpProviderName = "anthropic",
): HttpEndpoint {
  const vendor = VENDORS[provider];
  const url = normalizeBaseUrl(baseUrl?.trim() || env[vendor.urlVariable] || vendor.url, provider);
  const vendorKey = env[vendor.keyVariable]?.trim() || undefined;
  const otherKey = env.TALLY_API_KEY?.trim() || undefined;
  const isTrusted = isSameUrl(url, env[vendor.urlVariable], provider);
  const key = url === vendor.url ? vendorKey : isTrusted ? (vendorKey ?? otherKey) : otherKey;
  if (provider !== "anthropic") return { provider, url, key };
  const workspaceId = env.ANTHROPIC_WORKSPACE_ID?.trim();
  return { url, key, ...(workspaceId && { workspaceId }) };
}

function isSameUrl(url: string, text: string | undefined, provider: HttpProviderName): boolean {
  try {
    return url === normalizeBaseUrl(text ?? "", provider);
  } catch {
    return false;
  }
}

export function isVendor({ url }: Endpoint): boolean {
  return url === ANTHROPIC_URL || url === OPENAI_URL;
}

export function isSetUp(endpoint: Endpoint): boolean {
  return !isVendor(endpoint) || endpoint.key !== undefined;
}
