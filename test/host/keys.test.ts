import assert from "node:assert/strict";
import { endpointFor, NO_KEY, secretName } from "../../src/editor/settings";
import { ANTHROPIC_URL, OPENAI_URL } from "../../src/models/endpoint";

// Nothing connects to these URLs.
describe("the key for a server", () => {
  const env = { TALLY_API_KEY: "made-up-key" };
  async function keyFor(provider, url, stored = {}) {
    const byName = new Map(Object.entries(stored).map(([each, key]) => [secretName(each), key]));
    return (await endpointFor({ get: async (name) => byName.get(name) }, { provider, url }, env)).key;
  }

  it("is the stored one, else the environment's", async () => {
    const url = "http://127.0.0.1:1";
    assert.equal(await keyFor("anthropic", `${url}/`, { [url]: "its-own" }), "its-own");
    assert.equal(await keyFor("anthropic", url, { [url]: NO_KEY }), undefined);
    assert.equal(await keyFor("openai", url), "made-up-key");
  });

  it("is none while the settings pair its URL with the other protocol", async () => {
    for (const [provider, url, vendor] of [
      ["anthropic", "http://127.0.0.1:1/v1", OPENAI_URL],
      ["openai", "http://127.0.0.1:1", ANTHROPIC_URL],
    ]) {
      for (const key of [NO_KEY, "its-own"])
        assert.equal(await keyFor(provider, url, { [url]: key }), undefined);
      assert.equal(await keyFor(provider, vendor), undefined);
    }
  });
});
