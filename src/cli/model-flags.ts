import { InputError } from "../agent/input-error";
import { type AgentSettings, SETTINGS } from "../agent/settings";
import {
  type HttpEndpoint,
  type HttpProviderName,
  isSetUp,
  OPENAI_URL,
  resolveEndpoint,
} from "../models/endpoint";
import type { ModelProfile } from "../models/profile";
import { TEXT } from "./flags";
import { flagsOf, type Given, readFlag } from "./setting-flags";

const { provider, model, baseUrl, effort } = SETTINGS;

export const MODEL_FLAGS = {
  ...flagsOf([provider, model, baseUrl, effort]),
  "context-window": TEXT,
  "max-output-tokens": TEXT,
};

export function modelSettings(
  values: Given,
): Pick<AgentSettings, "endpoint" | "model" | "effort" | "profile"> {
  const chosen = {
    model: readFlag(values, model),
    effort: readFlag(values, effort),
    profile: {
      ...limit(values, "context-window", "contextWindow"),
      ...limit(values, "max-output-tokens", "maxOutputTokens"),
    },
  };
  // The flag's choices leave out the editor's own models.
  const endpoint = endpointFor(readFlag(values, baseUrl), readFlag(values, provider) as HttpProviderName);
  const isNamed = typeof values.model === "string" && values.model.trim() !== "";
  if (endpoint.url === OPENAI_URL && !isNamed) throw new InputError("Name the model with --model.");
  return { ...chosen, endpoint };
}

/** The field of the model's profile that a flag sets, if it is given. */
function limit(values: Given, flag: string, field: keyof ModelProfile): Partial<ModelProfile> {
  const text = values[flag];
  if (typeof text !== "string") return {};
  const [, digits, unit] =
    /^([1-9]\d{0,8})([km]?)$/.exec(text.toLowerCase().replace(/[,_](?=\d{3})/g, "")) ?? [];
  if (!digits)
    throw new InputError(`--${flag} takes a number of tokens, such as 16384 or 200k. Got "${text}".`);
  return { [field]: Number(digits) * (unit === "m" ? 1e6 : unit === "k" ? 1e3 : 1) };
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
    provider !== "anthropic"
      ? "No model is set up. Set OPENAI_API_KEY, or give --base-url for a server with /chat/completions."
      : "No model is set up. Set ANTHROPIC_API_KEY, or give --base-url and --model for a server with /v1/messages.",
  );
}
