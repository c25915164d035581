import { InputError } from "../agent/input-error";
import { type AgentSettings, DEFAULT_SETTINGS } from "../agent/settings";
import { HTTP_PROVIDERS, type HttpEndpoint, isSetUp, OPENAI_URL, resolveEndpoint } from "../models/endpoint";
import { EFFORTS } from "../models/profile";
import { oneOf, TEXT } from "./flags";

export const MODEL_FLAGS = {
  provider: TEXT,
  model: TEXT,
  "base-url": TEXT,
  effort: TEXT,
  "context-window": TEXT,
};

export function modelSettings(
  values: Partial<Record<keyof typeof MODEL_FLAGS, string>>,
): Pick<AgentSettings, "endpoint" | "model" | "effort" | "profile"> {
  const contextWindow = tokenCount(values["context-window"]);
  const effort = oneOf("effort", values.effort, EFFORTS);
  const endpoint = endpointFor(values["base-url"], values.provider);
  const model = values.model?.trim();
  if (!model && endpoint.url === OPENAI_URL) throw new InputError("Name the model with --model.");
  const profile = contextWindow === undefined ? undefined : { contextWindow };
  return { endpoint, model: model || DEFAULT_SETTINGS.model, effort, profile };
}

function tokenCount(value: string | undefined): number | undefined {
  if (value === undefined) return undefined;
  const [, digits, unit = ""] =
    /^([1-9]\d{0,8})([km]?)$/.exec(value.toLowerCase().replace(/[,_](?=\d{3})/g, "")) ?? [];
  if (!digits) throw new InputError("--context-window takes a number of tokens, such as 16384 or 200k.");
  return Number(digits) * (unit === "m" ? 1e6 : unit === "k" ? 1e3 : 1);
}

function endpointFor(baseUrl: string | undefined, providerName: string | undefined): HttpEndpoint {
  const provider = oneOf("provider", providerName, HTTP_PROVIDERS);
  let endpoint: HttpEndpoint;
  try {
    endpoint = resolveEndpoint(baseUrl, process.env, provider);
  } catch (error) {
    throw new InputError((error as Error).message);
  }
  // Some versions of Node take a proxy only for `fetch`.
  const hasProxy = Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name));
  if (isSetUp(endpoint)) return { ...endpoint, direct: !hasProxy };
  throw new InputError(
    provider === "openai"
      ? "No model is set up. Set OPENAI_API_KEY, or give --base-url for a server with /chat/completions."
      : "No model is set up. Set ANTHROPIC_API_KEY, or give --base-url and --model for a server with /v1/messages.",
  );
}
