import { type HttpEndpoint, normalizeBaseUrl } from "./endpoint";
import type { ModelInfo } from "./model";
import { listModels } from "./provider";

const USUAL_SERVERS = [
  { name: "Ollama", url: "http://127.0.0.1:11434" },
  { name: "LM Studio", url: "http://127.0.0.1:1234" },
  { name: "llama.cpp", url: "http://127.0.0.1:8080" },
];
const PROBE_TIMEOUT_MS = 3000;

export interface LocalServer {
  name: string;
  /** Every version of these servers has chat completions. Only newer ones have `/v1/messages`. */
  endpoint: HttpEndpoint;
  models: ModelInfo[];
}

/** Those that list a chat model. No key is sent. `TALLY_LOCAL_SERVERS` names other URLs to look at, with commas. */
export async function findLocalServers(env: NodeJS.ProcessEnv = process.env): Promise<LocalServer[]> {
  const named = env.TALLY_LOCAL_SERVERS?.split(",").filter((url) => /^\s*https?:\/\//.test(url));
  const candidates: { name?: string; url: string }[] = named?.map((url) => ({ url })) ?? USUAL_SERVERS;
  const servers = await Promise.all(
    candidates.map(async ({ name, url }): Promise<LocalServer> => {
      const endpoint = { provider: "openai", url: normalizeBaseUrl(url, "openai") } as const;
      const models = await listModels(endpoint, PROBE_TIMEOUT_MS);
      return { name: models[0]?.loader ?? name ?? new URL(endpoint.url).host, endpoint, models };
    }),
  );
  return servers.filter(({ models }) => models.length > 0);
}
