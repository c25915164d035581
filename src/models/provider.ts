import type { ToolSpec } from "../transcript/events";
import type { Endpoint, HttpEndpoint } from "./endpoint";
import { explainListFailure, type ServerFailure } from "./errors";
import {
  type Delta,
  ModelError,
  type ModelInfo,
  type ModelReply,
  type Provider,
  QuirkError,
  type RequestBody,
  sideRequest,
} from "./model";
import { findModel } from "./model-list";
import { withQuirks } from "./quirks";
import { sortingThinkTags, withoutThinkTags } from "./think-tags";

const TEST_TIMEOUT_MS = 30_000;
const LIST_TIMEOUT_MS = 5000;
const TEST_TOOL: ToolSpec = {
  name: "connection_test",
  description: "Does nothing.",
  input_schema: { type: "object", properties: { note: { type: "string" } } },
};

let anthropic: Promise<typeof import("./anthropic")> | undefined;
let openAi: Promise<typeof import("./openai")> | undefined;

/** Each SDK takes a while to load, so only the one in use is. */
export async function providerOf(endpoint: Endpoint): Promise<Provider> {
  if (endpoint.provider === "editor") return endpoint.implementation;
  const server = endpoint.quirks ? endpoint : withQuirks(endpoint, "");
  if ((server.provider ?? "anthropic") !== "anthropic")
    return (await (openAi ??= import("./openai"))).openAiProvider(server);
  return (await (anthropic ??= import("./anthropic"))).anthropicProvider(server);
}

/** One attempt, in the form that the endpoint's quirks give. Rejects with a `ModelError`, or with anything once `signal` has aborted. */
export async function streamReply(
  endpoint: Endpoint,
  body: RequestBody,
  signal: AbortSignal,
  onDelta: (delta: Delta) => void = () => undefined,
): Promise<ModelReply> {
  requireWellFormedKey(endpoint);
  const reply = await (await providerOf(endpoint)).streamReply(body, signal, sortingThinkTags(onDelta));
  return { ...reply, content: withoutThinkTags(reply.content) };
}

/** For a request that is no turn of a chat. Its form need not be on record, so it adapts to the server by itself. */
export async function askAside(
  endpoint: Endpoint,
  body: RequestBody,
  signal: AbortSignal,
): Promise<ModelReply> {
  const known = withQuirks(endpoint, body.model);
  return streamReply(known, body, signal).catch((error: unknown) => {
    if (error instanceof QuirkError)
      return askAside(withQuirks(known, body.model, [error.quirk]), body, signal);
    throw error;
  });
}

function requireWellFormedKey({ key = "" }: Endpoint): void {
  if (/[^\x21-\x7e]/.test(key))
    throw new ModelError("fatal", "The key holds spaces or characters that no key has. Enter it again.");
}

/** Asks for the list of models, which shows a wrong address or key before a model is chosen. */
export async function probeServer(
  endpoint: HttpEndpoint,
): Promise<{ models: ModelInfo[]; failure?: ServerFailure }> {
  const provider = await providerOf(endpoint);
  const signal = AbortSignal.timeout(LIST_TIMEOUT_MS);
  try {
    requireWellFormedKey(endpoint);
    return { models: await provider.listModels(signal) };
  } catch (error) {
    return { models: [], failure: explainListFailure(error as Error, endpoint, signal.aborted) };
  }
}

/** Empty when the server has no list to give. */
export async function listModels(
  endpoint: Endpoint,
  timeoutMs = LIST_TIMEOUT_MS,
  signal?: AbortSignal,
  inDetail?: string,
): Promise<ModelInfo[]> {
  const provider = await providerOf(endpoint);
  const limit = new AbortController();
  const giveUp = (): void => limit.abort();
  const timer = setTimeout(giveUp, timeoutMs);
  signal?.addEventListener("abort", giveUp);
  try {
    return signal?.aborted ? [] : await provider.listModels(limit.signal, inDetail);
  } catch {
    return [];
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  }
}

export async function describeModel(
  endpoint: Endpoint,
  model: string,
  signal: AbortSignal,
): Promise<ModelInfo | undefined> {
  const models = await listModels(endpoint, LIST_TIMEOUT_MS, signal, model);
  const [only, ...others] = models;
  // llama.cpp serves its one model under any id.
  return findModel(models, model) ?? (others.length === 0 && !only?.loader ? only : undefined);
}

/** The smallest real request. It also makes a local server load the model. */
export async function pingModel(
  endpoint: Endpoint,
  model: string,
  signal: AbortSignal,
  tools?: ToolSpec[],
): Promise<void> {
  await askAside(
    endpoint,
    sideRequest(model, "This is a connection test.", "Say OK.", { tools, max_tokens: 16 }),
    signal,
  );
}

/** Proves the URL, the key and the model id together, and that the model can be offered tools. */
export async function testConnection(endpoint: Endpoint, model: string): Promise<void> {
  const signal = AbortSignal.timeout(TEST_TIMEOUT_MS);
  await pingModel(endpoint, model, signal, [TEST_TOOL]).catch((error: unknown) => {
    throw signal.aborted ? new ModelError("passing", `${endpoint.url} did not answer in time.`) : error;
  });
}
