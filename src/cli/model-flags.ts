import { InputError } from "../agent/input-error";
import { type AgentSettings, SETTINGS } from "../agent/settings";
import {
  type HttpEndpoint,
  type HttpProviderName,
  isSetUp,
  OPENAI_URL,
  resolveEndpoint,
} from "../models/endpoint";
import { flagsOf, type Given, readFlag } from "./setting-flags";

const { provider, model, baseUrl, effort, profile } = SETTINGS;

export const MODEL_FLAGS = flagsOf([provider, model, baseUrl, effort, profile]);

export function modelSettings(
  values: Given,
): Pick<AgentSettings, "endpoint" | "model" | "effort" | "profile"> {
  const chosen = {
    model: readFlag(values, model),
    effort: readFlag(values, effort),
    profile: readFlag(values, profile),
  };
  // The flag's choices leave out the editor's own models.
  const endpoint = endpointFor(readFlag(values, baseUrl), readFlag(values, provider) as HttpProviderName);
  const isNamed = typeof values.model === "string" && values.model.trim() !== "";
  if (endpoint.url === OPENAI_URL && !isNamed) throw new InputError("Name the model with --model.");
  return { ...chosen, endpoint };
}

function endpointFor(baseUrl: string, provider: HttpProviderName): HttpEndpoint {
  let endpoint: HttpEndpoint;
  try {
    endpoint = resolveEndpoint(baseUrl, process.env, provider);
  } catch (error) {
    throw new InputError((error as Error).message);
  }
  if (isSetUp(endpoint)) return endpoint;
  throw new InputError(
    provider === "openai"
      ? "No model is set up. Set OPENAI_API_KEY, or give --base-url for a server with /chat/completions."
      : "No model is set up. Set ANTHROPIC_API_KEY, or give --base-url and --model for a server with /v1/messages.",
  );
}
