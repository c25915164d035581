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

/**
 * Those that list a chat model. No key is sent. `TALLY_LOCAL_SERVERS` names other URLs to look at, with commas, and
 * `warn` hears of each that is not valid.
 */
export async function findLocalServers(
  warn: (message: string) => void,
  env: NodeJS.ProcessEnv = process.env,
): Promise<LocalServer[]> {
  const named = env.TALLY_LOCAL_SERVERS?.split(",").filter((url) => url.trim());
  const candidates: { name?: string; url: string }[] = named?.map((url) => ({ url })) ?? USUAL_SERVERS;
  const servers = await Promise.all(
    candidates.map(async ({ name, url }): Promise<LocalServer[]> => {
      let endpoint: HttpEndpoint;
      try {
        endpoint = { provider: "openai", url: normalizeBaseUrl(url, "openai") };
      } catch (error) {
        // A password or a query may be a key.
        const shown = url
          .trim()
          .replace(/^(\w+:\/\/)?.*@/, "$1…@")
          .replace(/\?.*/, "?…");
        warn(`Skipping ${JSON.stringify(shown)} in TALLY_LOCAL_SERVERS. ${(error as Error).message}`);
        return [];
      }
      const models = await listModels(endpoint, PROBE_TIMEOUT_MS);
      if (models.length === 0) return [];
      return [{ name: models[0]?.loader ?? name ?? new URL(endpoint.url).host, endpoint, models }];
    }),
  );
  return servers.flat();
}
