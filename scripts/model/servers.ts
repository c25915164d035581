// Ollama, LM Studio and llama.cpp.
const USUAL_SERVERS = "http://127.0.0.1:11434,http://127.0.0.1:1234,http://127.0.0.1:8080";
const PROBE_TIMEOUT_MS = 3000;

export interface ServedModel {
  baseUrl: string;
  model: string;
}

interface ListedModel {
  id?: unknown;
  owned_by?: unknown;
}

/** The first local server that has a chat model and speaks the Messages API. */
export async function findRunningServer(): Promise<ServedModel | undefined> {
  const urls = (process.env.TALLY_LOCAL_SERVERS ?? USUAL_SERVERS).split(",").map(toBaseUrl).filter(Boolean);
  const models = await Promise.all(urls.map(firstChatModel));
  for (const [index, baseUrl] of urls.entries()) {
    const listed = models[index];
    if (!listed) continue;
    if (!(await speaksMessages(baseUrl))) {
      console.log(`The server at ${baseUrl} has no /v1/messages. Update it to use it with Tally.`);
      continue;
    }
    // Ollama names its registry's namespace as the owner.
    if (listed.owned_by === "library") {
      console.log("Ollama drops old messages silently. Start it with OLLAMA_CONTEXT_LENGTH=16384 or more.");
    }
    return { baseUrl, model: String(listed.id) };
  }
  return undefined;
}

export function toBaseUrl(url: string): string {
  return url.trim().replace(/(\/v1)?\/*$/, "");
}

export async function firstChatModel(baseUrl: string): Promise<ListedModel | undefined> {
  try {
    const response = await fetch(`${baseUrl}/v1/models`, { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
    const { data } = (await response.json()) as { data: ListedModel[] };
    return data.find(({ id }) => typeof id === "string" && !/embed|rerank/i.test(id));
  } catch {
    // Nothing listens there, or something that is not a model server.
    return undefined;
  }
}

/** An empty request loads no model: a server refuses it as invalid, or does not know the path. */
export async function speaksMessages(baseUrl: string): Promise<boolean> {
  try {
    const response = await fetch(`${baseUrl}/v1/messages`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: "{}",
      signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
    });
    await response.body?.cancel();
    return response.status !== 404 && response.status !== 405;
  } catch {
    return false;
  }
}
