import type { Endpoint } from "./endpoint";
import {
  type Delta,
  ModelError,
  type ModelInfo,
  type ModelReply,
  type Provider,
  type RequestBody,
} from "./model";

const TEST_TIMEOUT_MS = 30_000;
const LIST_TIMEOUT_MS = 5000;

/** Each SDK takes a while to load, so only the one in use is. */
async function providerOf(endpoint: Endpoint): Promise<Provider> {
  if (endpoint.provider === "editor") return endpoint.implementation;
  return (await import("./anthropic")).anthropicProvider(endpoint);
}

/** One attempt. Rejects with a `ModelError`, or with anything at all once `signal` has aborted. */
export async function streamReply(
  endpoint: Endpoint,
  body: RequestBody,
  signal: AbortSignal,
  onDelta: (delta: Delta) => void = () => undefined,
): Promise<ModelReply> {
  if (/[^\x21-\x7e]/.test(endpoint.key ?? "")) {
    throw new ModelError("fatal", "The key holds spaces or characters that no key has. Enter it again.");
  }
  return (await providerOf(endpoint)).streamReply(body, signal, onDelta);
}

/** Empty when the server has no list to give. */
export async function listModels(endpoint: Endpoint, timeoutMs = LIST_TIMEOUT_MS): Promise<ModelInfo[]> {
  const provider = await providerOf(endpoint);
  return provider.listModels(AbortSignal.timeout(timeoutMs)).catch(() => []);
}

/** Proves the URL, the key and the model id together, with the smallest real request. */
export async function testConnection(endpoint: Endpoint, model: string): Promise<void> {
  const body: RequestBody = {
    model,
    system: [{ type: "text", text: "This is a connection test." }],
    messages: [{ role: "user", content: [{ type: "text", text: "Say OK." }] }],
    max_tokens: 16,
  };
  const signal = AbortSignal.timeout(TEST_TIMEOUT_MS);
  await streamReply(endpoint, body, signal).catch((error: unknown) => {
    throw signal.aborted ? new ModelError("passing", `${endpoint.url} did not answer in time.`) : error;
  });
}
