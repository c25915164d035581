import OpenAI, { type APIError } from "openai";
import { CLIENT_OPTIONS, PLACEHOLDER_KEY, withoutHeadersIn } from "./client-options";
import { type HttpEndpoint, OPENAI_URL } from "./endpoint";
import { explainError, notAModelServer } from "./errors";
import type { Provider } from "./model";
import { readModelList } from "./model-list";
import { readReply } from "./openai-reply";
import { toChatCompletion } from "./openai-request";

class Client extends OpenAI {
  /** The SDK keeps only a body's `error` field, and other servers give their reason without one. */
  protected override makeStatusError(
    status: number,
    body: { error?: unknown } | undefined,
    message: string | undefined,
    headers: Headers,
  ): APIError {
    return super.makeStatusError(status, { error: body?.error ?? body }, message, headers);
  }
}

function connect(endpoint: HttpEndpoint): Client {
  const { url, key = PLACEHOLDER_KEY } = endpoint;
  return new Client({
    ...CLIENT_OPTIONS,
    baseURL: url.replace(/\/chat\/completions$/, ""),
    apiKey: key,
    // Each of these would be read from the environment.
    adminAPIKey: null,
    organization: null,
    project: null,
    defaultHeaders:
      url === OPENAI_URL
        ? undefined
        : { ...withoutHeadersIn("OPENAI_CUSTOM_HEADERS"), authorization: `Bearer ${key}` },
  });
}

export function openAiProvider(endpoint: HttpEndpoint): Provider {
  return {
    async streamReply(body, signal, onDelta) {
      const request = toChatCompletion(body, endpoint.url) as OpenAI.ChatCompletionCreateParamsStreaming;
      let response: Response | undefined;
      // The SDK never removes its listener, which would pile up on the task's signal and keep each request alive.
      const attempt = new AbortController();
      const stop = (): void => attempt.abort();
      signal.addEventListener("abort", stop);
      try {
        signal.throwIfAborted();
        const answer = await connect(endpoint)
          .chat.completions.create(request, { signal: attempt.signal })
          .withResponse();
        response = answer.response;
        const reply = await readReply(answer.data, onDelta);
        // The SDK ends a stopped stream as if it were whole.
        signal.throwIfAborted();
        return reply;
      } catch (error) {
        throw notAModelServer(response, endpoint.url) ?? explainError(error, OpenAI, endpoint, body.model);
      } finally {
        signal.removeEventListener("abort", stop);
      }
    },

    listModels(signal, inDetail) {
      const client = connect(endpoint);
      return readModelList(`${client.baseURL}/models`, inDetail, (url, body) =>
        body ? client.post(url, { body, signal }) : client.get(url, { signal }),
      );
    },
  };
}
