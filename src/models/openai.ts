import OpenAI, { type APIError, type APIPromise } from "openai";
import { CLIENT_OPTIONS, PLACEHOLDER_KEY, withoutHeadersIn } from "./client-options";
import { type HttpEndpoint, OPENAI_URL } from "./endpoint";
import { explainError, notAModelServer } from "./errors";
import type { Provider } from "./model";
import { readModelList } from "./model-list";
import { readReply } from "./openai-reply";
import { protocolOf } from "./quirks";
import { readResponse } from "./responses-reply";
import { DEPLOYMENT } from "./responses-request";
import { wireBody } from "./wire";

type ChatRequest = OpenAI.ChatCompletionCreateParamsStreaming;
type ResponsesRequest = OpenAI.Responses.ResponseCreateParamsStreaming;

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
  // A deployment's own address has no Responses API. The resource's has, and takes no version.
  const isMoved = protocolOf(endpoint) === "openai-responses" && DEPLOYMENT.test(url);
  const [base = "", version] = (isMoved ? url.replace(/\/deployments\/.*/, "/v1") : url).split(
    "?api-version=",
  );
  // Where there is a version, Azure takes a key in a header of its own, and only an Entra token as a bearer.
  const azureKey = url.includes("?api-version=") && !key.startsWith("eyJ") && { "api-key": key };
  return new Client({
    ...CLIENT_OPTIONS,
    baseURL: base.replace(/\/chat\/completions$/, ""),
    defaultQuery: { "api-version": version },
    apiKey: key,
    // Each of these would be read from the environment.
    adminAPIKey: null,
    organization: null,
    project: null,
    defaultHeaders:
      url === OPENAI_URL
        ? undefined
        : { ...withoutHeadersIn("OPENAI_CUSTOM_HEADERS"), authorization: `Bearer ${key}`, ...azureKey },
  });
}

export function openAiProvider(endpoint: HttpEndpoint): Provider {
  return {
    async streamReply(body, signal, onDelta) {
      let response: Response | undefined;
      // The SDK never removes its listener, which would pile up on the task's signal and keep each request alive.
      const attempt = new AbortController();
      const stop = (): void => attempt.abort();
      signal.addEventListener("abort", stop);
      try {
        signal.throwIfAborted();
        const [client, request, options] = [
          connect(endpoint),
          wireBody(body, endpoint),
          { signal: attempt.signal },
        ];
        const opened = async <Data>(call: APIPromise<Data>): Promise<Data> => {
          const answer = await call.withResponse();
          response = answer.response;
          return answer.data;
        };
        const reply = await (protocolOf(endpoint) === "openai-responses"
          ? readResponse(await opened(client.responses.create(request as ResponsesRequest, options)), onDelta)
          : readReply(
              await opened(client.chat.completions.create(request as ChatRequest, options)),
              onDelta,
            ));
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
