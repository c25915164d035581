import { TEST_KEY } from "../support/agent";
import { startModelServer } from "../support/model-server";
import { describeWithEachFetch } from "../support/network";
import { providerContract } from "../support/provider-contract";
import { onCleanup } from "../support/scratch";

for (const [provider, path, model] of [
  ["anthropic", "", "claude-sonnet-5-6"],
  ["openai", "/v1", "gpt-5"],
  ["openai-responses", "/v1", "gpt-5.6-sol"],
]) {
  describeWithEachFetch(`the provider contract, on ${provider}`, () =>
    providerContract(async () => {
      const server = await startModelServer([], { key: TEST_KEY });
      onCleanup(server.close);
      return {
        server,
        settings: { endpoint: { provider, url: server.url + path, key: TEST_KEY }, model },
      };
    }),
  );
}
