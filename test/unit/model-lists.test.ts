import assert from "node:assert/strict";
import { normalizeBaseUrl } from "../../src/models/endpoint";
import { findLocalServers } from "../../src/models/local-servers";
import { describeModel, listModels, probeServer } from "../../src/models/provider";
import { startModelServer } from "../support/model-server";
import { cleanUp, onCleanup } from "../support/scratch";

const list = (...data) => ({ "/v1/models": { object: "list", data } });
const yes = { supported: true };
const OLLAMA = {
  ...list(
    ...["qwen3:8b", "gemma3:latest", "nomic-embed-text:latest"].map((id) => ({ id, owned_by: "library" })),
  ),
  "/api/ps": { models: [{ name: "qwen3:8b", context_length: 4096 }] },
  "/api/show": { capabilities: ["completion", "vision"] },
};

async function serve(pages, options = {}) {
  const server = await startModelServer([], { pages, ...options });
  onCleanup(server.close);
  return server;
}

for (const provider of ["anthropic", "openai"]) {
  describe(`a first look at a server, as ${provider}`, () => {
    afterEach(cleanUp);
    const probe = ({ url }, key) => probeServer({ provider, url: normalizeBaseUrl(url, provider), key });

    it("names a refused connection", async () => {
      const server = await serve({});
      await server.close();
      const { failure } = await probe(server);
      assert.equal(failure.of, "connection");
      assert.match(failure.message, /connection refused/);
    });

    it("names a missing, wrong or malformed key without repeating it", async () => {
      const server = await serve({}, { key: "right" });
      for (const [key, cause] of [
        [undefined, /needs a key\.$/],
        ["made-up", /rejected the key\.$/],
        ["made-up 密钥", /^The key holds spaces/],
      ]) {
        const { failure } = await probe(server, key);
        assert.equal(failure.of, "key");
        assert.match(failure.message, cause);
        assert.doesNotMatch(failure.message, /made-up/);
      }
      assert.deepEqual(await probe(server, "right"), { models: [{ id: "scripted" }] });
    });

    it("finds no fault with a server that keeps no list", async () => {
      assert.deepEqual(await probe(await serve({ "/v1/models": undefined })), {
        models: [],
        failure: undefined,
      });
    });
  });
}

describe("lists of models", () => {
  afterEach(cleanUp);

  for (const [name, pages, models] of [
    [
      "Anthropic",
      list(
        {
          id: "claude-new",
          display_name: "Claude New",
          max_input_tokens: 500_000,
          max_tokens: 128_000,
          capabilities: {
            image_input: yes,
            effort: { ...yes, low: yes, high: yes, max: { supported: false } },
          },
        },
        { id: "claude-old", max_input_tokens: null, max_tokens: 0, capabilities: null },
      ),
      [
        {
          id: "claude-new",
          name: "Claude New",
          contextWindow: 500_000,
          maxOutputTokens: 128_000,
          images: true,
          efforts: ["low", "high"],
        },
        { id: "claude-old" },
      ],
    ],
    ["OpenAI", list({ id: "gpt-5" }, { id: "text-embedding-3-small" }, { id: "tts-1" }), [{ id: "gpt-5" }]],
    [
      "llama.cpp",
      {
        "/v1/models": {
          models: [{ model: "a.gguf", capabilities: ["completion"] }],
          data: [{ id: "a.gguf", owned_by: "llamacpp", meta: { n_ctx: 8192, n_ctx_train: 131_072 } }],
        },
      },
      [{ id: "a.gguf", contextWindow: 8192, images: false }],
    ],
    ["vLLM", list({ id: "org/m", max_model_len: 32_768 }), [{ id: "org/m", contextWindow: 32_768 }]],
    [
      "OpenRouter",
      list({
        id: "org/m:free",
        context_length: 65_536,
        architecture: { input_modalities: ["text", "image"] },
        supported_parameters: ["tools"],
      }),
      [{ id: "org/m:free", contextWindow: 65_536, images: true, efforts: [] }],
    ],
    [
      "Ollama",
      OLLAMA,
      [
        { id: "qwen3:8b", loader: "Ollama", contextWindow: 4096 },
        { id: "gemma3:latest", loader: "Ollama", contextWindow: undefined },
      ],
    ],
    [
      "LM Studio",
      {
        ...list({ id: "m", owned_by: "organization_owner" }),
        "/api/v0/models": {
          data: [{ id: "m", type: "vlm", max_context_length: 131_072, loaded_context_length: 8192 }],
        },
      },
      [{ id: "m", loader: "LM Studio", contextWindow: 8192, images: true }],
    ],
    ["a server with odd entries", list(null, 7, { id: 7 }, { id: "m", context_length: "8k" }), [{ id: "m" }]],
    ["a server with no list", { "/v1/models": undefined }, []],
  ]) {
    it(`reads that of ${name}, through either provider`, async () => {
      const { url } = await serve(pages);
      for (const provider of ["anthropic", "openai"])
        assert.deepEqual(await listModels({ provider, url: normalizeBaseUrl(url, provider) }), models);
    });
  }

  it("asks Ollama what the chosen model can do, under its name without the tag", async () => {
    const { url } = await serve(OLLAMA);
    const { id, images, efforts } = await describeModel({ url }, "gemma3", new AbortController().signal);
    assert.deepEqual([id, images, efforts], ["gemma3:latest", true, []]);
  });

  it("gives up on a server that never answers", async () => {
    const { url } = await serve({ "/v1/models": () => new Promise(() => undefined) });
    assert.deepEqual(await listModels({ provider: "openai", url: `${url}/v1` }, 20), []);
  });

  it("finds the local servers that have a chat model, and gives them no key", async () => {
    const [ollama, other, empty, gone] = await Promise.all(
      [OLLAMA, {}, list(), {}].map((pages) => serve(pages)),
    );
    const locked = await serve({}, { key: "made-up-key" });
    await gone.close();
    const found = await findLocalServers(assert.fail, {
      TALLY_LOCAL_SERVERS: [ollama, other, empty, gone, locked].map(({ url }) => url).join(", "),
      TALLY_API_KEY: "made-up-key",
    });
    assert.deepEqual(
      found.map(({ name, endpoint, models }) => [name, endpoint, models.length]),
      [
        ["Ollama", { provider: "openai", url: `${ollama.url}/v1` }, 2],
        [new URL(other.url).host, { provider: "openai", url: `${other.url}/v1` }, 1],
      ],
    );
  });

  it("names and skips a malformed URL among the local servers, and shows no key in it", async () => {
    const { url } = await serve(OLLAMA);
    const { host } = new URL(url);
    const malformed = [
      ["http://", "http://"],
      [`${url}x`, `${url}x`],
      [host, host],
      [`ftp://${host}`, `ftp://${host}`],
      [`http://me:made-up-key@${host}`, `http://…@${host}`],
      [`${url}/?key=made-up-key`, `${url}/?…`],
    ];
    const warnings = [];
    const found = await findLocalServers((message) => warnings.push(message), {
      TALLY_LOCAL_SERVERS: [...malformed.map(([typed]) => typed), url, ""].join(", "),
    });
    assert.deepEqual(
      found.map(({ endpoint }) => endpoint.url),
      [`${url}/v1`],
    );
    assert.deepEqual(
      warnings.map(
        (message) => /^Skipping "(.*)" in TALLY_LOCAL_SERVERS\. The base URL must/.exec(message)[1],
      ),
      malformed.map(([, shown]) => shown),
    );
  });
});
