import { type HttpEndpoint, resolveEndpoint } from "../../src/models/endpoint";
import { findLocalServers } from "../../src/models/local-servers";
import { listModels } from "../../src/models/provider";
import type { Settings } from "../editor/profile";

export interface ServedModel {
  endpoint: HttpEndpoint;
  model: string;
}

export interface ModelChoice {
  description: string;
  settings: Settings;
}

/** A model that needs no download and no server of ours. What the user names outranks what is found. */
export async function findReadyModel(): Promise<ModelChoice | undefined> {
  const { TALLY_BASE_URL, TALLY_MODEL, TALLY_GGUF, TALLY_API_KEY, ANTHROPIC_API_KEY } = process.env;
  if (TALLY_BASE_URL) {
    const endpoint = resolveEndpoint(TALLY_BASE_URL, process.env);
    const model = TALLY_MODEL || (await listModels(endpoint))[0]?.id;
    if (!model) {
      throw new Error(
        `${endpoint.url} lists no model. Check TALLY_BASE_URL, or name the model in TALLY_MODEL.`,
      );
    }
    return choiceOf({ endpoint, model });
  }
  if (TALLY_GGUF) return undefined;
  if (ANTHROPIC_API_KEY) {
    return {
      description: `${TALLY_MODEL || "Claude"}, with the key in ANTHROPIC_API_KEY`,
      settings: TALLY_MODEL ? { "tally.model": TALLY_MODEL } : {},
    };
  }
  const [running] = await findLocalServers(console.error);
  const listed = running?.models[0];
  if (listed) return choiceOf({ endpoint: running.endpoint, model: TALLY_MODEL || listed.id });
  if (TALLY_API_KEY)
    console.log("TALLY_API_KEY is set, but TALLY_BASE_URL does not say which server it is for.");
  return undefined;
}

export function choiceOf({ endpoint: { provider, url }, model }: ServedModel): ModelChoice {
  return {
    description: `${model} at ${url}`,
    settings: { ...(provider && { "tally.provider": provider }), "tally.baseUrl": url, "tally.model": model },
  };
}
