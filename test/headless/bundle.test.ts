import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const SDKS = ["@anthropic-ai/sdk", "openai", "@modelcontextprotocol/client"];
const ACTIVATION_BYTES = 50_000;

describe("the built files", () => {
  let outputs;
  before(() => ({ outputs } = JSON.parse(readFileSync("dist/meta.json", "utf8"))));

  /** What is read when this module is loaded, before any `import()` runs. */
  function loadedWith(source) {
    const files = new Set([Object.keys(outputs).find((file) => outputs[file].entryPoint === source)]);
    for (const file of files)
      for (const { path, kind, external } of outputs[file].imports)
        if (kind === "import-statement" && !external) files.add(path);
    const sources = [...files].flatMap((file) => Object.keys(outputs[file].inputs));
    return {
      bytes: [...files].reduce((sum, file) => sum + outputs[file].bytes, 0),
      packages: [
        ...new Set(sources.flatMap((path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? [])),
      ],
      sources,
    };
  }

  it("activate the extension with no library and none of the agent", () => {
    const { bytes, packages, sources } = loadedWith("src/extension.ts");
    assert.deepEqual(packages, []);
    assert.deepEqual(
      sources.filter((path) => /^src\/(agent|tools|status|context|transcript)\//.test(path)),
      [],
    );
    assert.ok(bytes < ACTIVATION_BYTES, `${bytes} bytes: move what can wait to src/editor/features.ts`);
  });

  it("start the command with no library", () => assert.deepEqual(loadedWith("src/cli/main.ts").packages, []));

  for (const source of ["src/editor/features.ts", "src/cli/run.ts", "src/cli/audit.ts"]) {
    it(`load no SDK or optional parser with ${source}`, () => {
      const { packages } = loadedWith(source);
      const heavy = [
        ...SDKS,
        "yaml",
        "iconv-lite",
        "markdown-it",
        "jsonc-parser",
        "cross-spawn",
        "undici",
        "@mdream/js",
      ];
      assert.ok(packages.includes("zod"));
      assert.deepEqual(
        packages.filter((name) => heavy.includes(name)),
        [],
      );
    });
  }
});
