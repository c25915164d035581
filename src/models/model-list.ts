import type { ModelInfo } from "./model";
import type { Price } from "./catalogue";
import { type Effort, EFFORTS } from "./profile";

/** A GET, or a POST of `body`. */
type Ask = (url: string, body?: object) => Promise<unknown>;

/** Anthropic's, llama.cpp's, vLLM's, OpenRouter's, Groq's and Mistral's name for it. */
const WINDOW_FIELDS = [
  "max_input_tokens",
  "meta.n_ctx",
  "max_model_len",
  "context_length",
  "context_window",
  "max_context_length",
];
const COMMON_EFFORTS: Effort[] = ["low", "medium", "high"];
const NOT_FOR_CHAT = /embed|rerank|whisper|dall-e|moderation|(^|-)tts\b/i;

/** The chat models in the list at `url`, whichever server's it is. */
export async function readModelList(
  url: string,
  inDetail: string | undefined,
  ask: Ask,
): Promise<ModelInfo[]> {
  const list = await ask(url);
  const entries = listAt(list, "data").filter((entry) => textAt(entry, "id"));
  const models = entries.map((entry) => describe(entry, list)).filter(({ id }) => !NOT_FOR_CHAT.test(id));
  const loader = loaderOf(entries);
  if (!loader) return models;

  const askOwnApi: Ask = (path, body) =>
    ask(url.replace(/(\/v1)?\/models$/, path), body).catch(() => undefined);
  const state = await askOwnApi(loader === "Ollama" ? "/api/ps" : "/api/v0/models");
  if (!state) return models;
  const chosen = loader === "Ollama" && inDetail ? findModel(models, inDetail) : undefined;
  const abilities = listAt(chosen && (await askOwnApi("/api/show", { model: chosen.id })), "capabilities");
  return models.map((model) => {
    const own = [...listAt(state, "models"), ...listAt(state, "data")].find((each) =>
      [at(each, "name"), at(each, "id")].includes(model.id),
    );
    return {
      ...model,
      loader,
      contextWindow: countAt(own, ["loaded_context_length", "context_length"]),
      ...(at(own, "type") === "vlm" && { images: true }),
      ...(model === chosen && abilities.length > 0 && ollamaFacts(abilities)),
    };
  });
}

/** Ollama adds a tag to the id. */
export function findModel(models: ModelInfo[], name: string): ModelInfo | undefined {
  return models.find(({ id }) => id === name || id === `${name}:latest`);
}

function ollamaFacts(abilities: unknown[]): Partial<ModelInfo> {
  return {
    images: abilities.includes("vision"),
    efforts: abilities.includes("thinking") ? COMMON_EFFORTS : [],
  };
}

/** Ollama's ids all have a tag, and it names their namespace as the owner. */
function loaderOf(entries: unknown[]): ModelInfo["loader"] {
  const owners = entries.map((entry) => textAt(entry, "owned_by"));
  if (owners.includes("organization_owner")) return "LM Studio";
  const isTagged = (entry: unknown): boolean =>
    !!textAt(entry, "id")?.includes(":") && !countAt(entry, WINDOW_FIELDS);
  return owners.includes("library") || (entries.length > 0 && entries.every(isTagged)) ? "Ollama" : undefined;
}

function describe(entry: unknown, list: unknown): ModelInfo {
  const id = textAt(entry, "id") ?? "";
  const facts: Partial<ModelInfo> = {
    name: textAt(entry, "display_name") ?? textAt(entry, "name"),
    contextWindow: countAt(entry, WINDOW_FIELDS),
    maxOutputTokens: countAt(entry, [
      "max_tokens",
      "max_completion_tokens",
      "max_output_tokens",
      "top_provider.max_completion_tokens",
    ]),
    images: takesImages(
      entry,
      listAt(list, "models").find((each) => at(each, "model") === id),
    ),
    efforts: effortsOf(entry),
    price: priceIn(entry),
  };
  return { id, ...Object.fromEntries(Object.entries(facts).filter(([, value]) => value !== undefined)) };
}

/** llama.cpp lists each model twice, and only the `twin` says what it can do. */
function takesImages(entry: unknown, twin: unknown): boolean | undefined {
  const stated = at(entry, "capabilities.image_input.supported");
  if (typeof stated === "boolean") return stated;
  const abilities = [...listAt(entry, "architecture.input_modalities"), ...listAt(twin, "capabilities")];
  return abilities.length > 0 ? abilities.includes("image") || abilities.includes("multimodal") : undefined;
}

/** OpenRouter's is in dollars for one token, as text, and -1 where it varies. */
function priceIn(entry: unknown): Price | undefined {
  const [input, output, cacheRead, cacheWrite] = [
    "prompt",
    "completion",
    "input_cache_read",
    "input_cache_write",
  ]
    .map((name) => Number(textAt(entry, `pricing.${name}`)))
    .map((each) => (each >= 0 && each < 1 ? Number((each * 1e6).toPrecision(6)) : undefined));
  return input === undefined || output === undefined ? undefined : { input, output, cacheRead, cacheWrite };
}

function effortsOf(entry: unknown): Effort[] | undefined {
  if (at(entry, "capabilities.effort"))
    return EFFORTS.filter((level) => at(entry, `capabilities.effort.${level}.supported`) === true);
  const parameters = listAt(entry, "supported_parameters");
  if (parameters.length === 0) return undefined;
  return parameters.some((name) => name === "reasoning" || name === "reasoning_effort") ? COMMON_EFFORTS : [];
}

function at(value: unknown, path: string): unknown {
  return path.split(".").reduce((inner, key) => (inner as Record<string, unknown> | undefined)?.[key], value);
}

function listAt(value: unknown, path: string): unknown[] {
  const found = at(value, path);
  return Array.isArray(found) ? found : [];
}

function textAt(value: unknown, path: string): string | undefined {
  const found = at(value, path);
  return typeof found === "string" && found ? found : undefined;
}

/** Servers write 0 or null for what they do not know. */
function countAt(value: unknown, paths: string[]): number | undefined {
  return paths
    .map((path) => at(value, path))
    .find((found): found is number => Number.isSafeInteger(found) && (found as number) > 0);
}
