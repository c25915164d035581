import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { contributes } from "../../package.json";
import english from "../../package.nls.json";
import { settingsManifest } from "../../scripts/settings-manifest";

describe("the manifest", () => {
  it("waits only for context keys that the source names", () => {
    const source = readdirSync("src/editor", { recursive: true })
      .filter((name) => name.endsWith(".ts"))
      .map((name) => readFileSync(join("src/editor", name), "utf8"))
      .join("\n");
    const conditions = JSON.stringify(contributes).match(/"when":"[^"]*|onContext:[^"]*/g);
    const used = conditions.join(" ").match(/(?<=(?<!== )tally\.)\w+/g);
    assert.ok(used.includes("hasModel"));
    assert.deepEqual(
      used.filter((key) => !source.includes(`"tally.${key}"`)),
      [],
    );
  });

  it("has the settings that src/agent/settings.ts declares", () => {
    assert.deepEqual(
      contributes.configuration,
      settingsManifest(),
      "Run: npx tsx scripts/settings-manifest.ts",
    );
    const keys = JSON.stringify(settingsManifest()).match(/(?<=%)setting\.[^%]+/g);
    assert.deepEqual(
      keys.filter((key) => !english[key]),
      [],
    );
  });

  it("describes every setting, and docs/editor.md lists it", () => {
    const page = readFileSync("docs/editor.md", "utf8");
    const lacking = Object.entries(contributes.configuration.properties).filter(
      ([name, { markdownDescription }]) => !markdownDescription || !page.includes(`| \`${name}\``),
    );
    assert.deepEqual(
      lacking.map(([name]) => name),
      [],
    );
  });
});
