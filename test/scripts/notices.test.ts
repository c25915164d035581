import assert from "node:assert/strict";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { thirdPartyNotices } from "../../scripts/build/notices";
import { cleanUp, scratchFolder } from "../support/scratch";

describe("the third-party notices", () => {
  afterEach(cleanUp);

  /** For a program that imports the package `one`, which has these files. */
  function noticesFor(files: Record<string, string>) {
    const inPackage = { "package.json": `{ "version": "1.0.0" }`, "index.js": "console.log(1);", ...files };
    const root = scratchFolder({
      "main.js": `import "one";`,
      ...Object.fromEntries(
        Object.entries(inPackage).map(([name, text]) => [`node_modules/one/${name}`, text]),
      ),
    });
    const options = { entryPoints: [join(root, "main.js")], bundle: true, write: false };
    return thirdPartyNotices([buildSync({ ...options, metafile: true }).metafile]);
  }

  it("hold every licence and notice file, under any usual name", () => {
    const names = ["LICENSE", "LICENCE.md", "LICENSE-MIT.txt", "COPYING", "NOTICE", "ThirdPartyNotices.txt"];
    const notices = noticesFor(Object.fromEntries(names.map((name) => [name, `<${name}>`])));
    for (const name of names) assert.ok(notices.includes(`<${name}>`), name);
  });

  it("name a nested package and a part with its own licence, and nothing that left no byte", () => {
    const notices = noticesFor({
      LICENSE: "Outer terms",
      "index.js": `import "two"; import "./lib/part/a"; import "./lib/unused/a"; console.log(1);`,
      "lib/part/a.js": "console.log(2);",
      "src/lib/part/LICENSE": "Part's terms",
      "lib/unused/a.js": "export const a = 1;",
      "lib/unused/LICENSE": "Unused terms",
      "node_modules/two/package.json": `{ "version": "2.0.0", "license": "ISC", "author": "A <a@example.com>" }`,
      "node_modules/two/index.js": "console.log(3);",
      "node_modules/two/license": "Inner\r\nterms",
    });
    assert.match(notices, /^one 1\.0\.0\n\nOuter terms$/m);
    assert.match(notices, /^one 1\.0\.0, the code in lib\/part\n\nPart's terms$/m);
    assert.match(notices, /^two 2\.0\.0\nLicence: ISC\nAuthor: A\n\nInner\nterms$/m);
    assert.doesNotMatch(notices, /Unused/);
  });

  const vendoring = {
    LICENSE: "Terms",
    "index.js": `import "./_vendor/x/a";`,
    "_vendor/x/a.js": "console.log(1);",
  };
  for (const [problem, files, what] of [
    ["an empty licence file", { LICENSE: "\n" }, "one 1.0.0"],
    ["only code of that name", { "license.js": "x", "LICENSE/a.js": "x" }, "one 1.0.0"],
    ["vendored code with none of its own", vendoring, "one 1.0.0, the code in _vendor/x"],
  ] as const) {
    it(`are refused for a package with ${problem}`, () =>
      assert.throws(() => noticesFor(files), new RegExp(`found for ${what}, which is bundled.*LICENSE\\.$`)));
  }
});
