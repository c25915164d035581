export const ANTHROPIC_URL = "https://api.anthropic.com";
export const DEFAULT_MODEL = "claude-sonnet-5-6";

export interface Endpoint {
  url: string;
  /** Missing for a server that needs none. */
  key?: string;
}

export class SetupError extends Error {}

/** Accepts the forms that people paste: with a trailing slash, `/v1` or `/v1/messages`. */
export function normalizeBaseUrl(text: string): string {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (url?.username || url?.password || url?.search) {
    throw new SetupError("The base URL must not hold a password or a query. Give the key separately.");
  }
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new SetupError("The base URL must start with http:// or https://, as in http://127.0.0.1:8080.");
  }
  return url.origin + url.pathname.replace(/\/+$/, "").replace(/\/v1(\/messages)?$/, "");
}

/** The vendor's key goes only to the vendor, or to the URL in the vendor's own variable. */
export function resolveEndpoint(baseUrl: string | undefined, env: NodeJS.ProcessEnv): Endpoint {
  const url = normalizeBaseUrl(baseUrl?.trim() || env.ANTHROPIC_BASE_URL || ANTHROPIC_URL);
  const vendorKey = env.ANTHROPIC_API_KEY?.trim() || undefined;
  const otherKey = env.TALLY_API_KEY?.trim() || undefined;
  if (url === ANTHROPIC_URL) return { url, key: vendorKey };
  return { url, key: isVendorVariable(url, env) ? (vendorKey ?? otherKey) : otherKey };
}

function isVendorVariable(url: string, env: NodeJS.ProcessEnv): boolean {
  try {
    return url === normalizeBaseUrl(env.ANTHROPIC_BASE_URL ?? "");
  } catch {
    return false;
  }
}

export function isSetUp({ url, key }: Endpoint): boolean {
  return url !== ANTHROPIC_URL || key !== undefined;
}
