import assert from "node:assert/strict";
import { existsSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import fc from "fast-check";
import iconv from "iconv-lite";
import * as vscode from "vscode";
import { editorWorkspace } from "../../src/editor/workspace";
import { compilePattern } from "../../src/rules/pattern";
import { bytePattern } from "../../src/tools/byte-pattern";
import { ripgrepFiles } from "../../src/workspace/ripgrep";
import { startAgent } from "../support/agent";
import { call, calls } from "../support/model-server";
import { propertyRuns } from "../support/property-runs";
import { cleanUp, onCleanup, scratchFolder } from "../support/scratch";

const { ripgrep } = editorWorkspace(vscode.env.appRoot, undefined);
const search = (pattern, more = {}) => call("search", { pattern, ...more });

/** An untrusted workspace runs no program, so it gets the walker wherever there is a ripgrep. */
async function sameBothWays(roots, steps) {
  const bodies = [];
  for (const trusted of [true, false]) {
    const agent = await startAgent({
      workspace: { roots, trusted, ripgrep },
      settings: { profile: { contextWindow: 1e8 } },
    });
    await agent.task([calls(...steps.map((step) => call(step.name, step.input))), "Done."]);
    bodies.push(agent.results().map((result) => result.replace(/^.*\n/, "")));
  }
  steps.forEach(({ input }, index) =>
    assert.equal(bodies[0][index], bodies[1][index], JSON.stringify(input)),
  );
  return bodies[0];
}

/** Fails where the tools would quietly fall back to the walker. */
async function candidates(folder, pattern) {
  const workspace = { roots: [folder], trusted: true, ripgrep };
  const narrowing = { content: await bytePattern(pattern) };
  const files = await ripgrepFiles(workspace, folder, narrowing, new AbortController().signal);
  assert.ok(files, `ripgrep failed on ${pattern}`);
  return files.map((file) => relative(folder, file)).sort();
}

describe("the editor's ripgrep", function () {
  this.timeout(120_000);
  afterEach(cleanUp);

  it("is found, and rules out files with no match and those that the repository ignores", async () => {
    assert.ok(ripgrep.startsWith(vscode.env.appRoot));
    const repository = scratchFolder({
      ".git/HEAD": "",
      ".gitignore": "/app/dist\n",
      "app/dist/a": "café",
      "app/node_modules/a": "café",
      "app/latin": iconv.encode("CAFÉ", "windows-1252"),
      "app/other": "cafè",
      "app/-utf8": "café",
    });
    assert.deepEqual(await candidates(join(repository, "app"), "(?i)café"), ["-utf8", "latin"]);
  });

  it("reads no configuration, so it runs no preprocessor", async () => {
    const mark = join(scratchFolder(), "ran");
    const config = scratchFolder({ rc: "--pre=sh\n--glob=!a\n" });
    const root = scratchFolder({ a: "needle", b: `: > ${mark}` });
    process.env.RIPGREP_CONFIG_PATH = join(config, "rc");
    onCleanup(() => delete process.env.RIPGREP_CONFIG_PATH);
    assert.deepEqual([await candidates(root, "needle"), existsSync(mark)], [["a"], false]);
  });

  it("gives what the walker gives, whatever is ignored, linked or secret", async () => {
    const names = [
      ...["a.ts", "a/b.ts", "a-b/c.ts", "A.js", ".hidden/é 中.ts", "-x", ".env", "key.pem", "x.log", "mine"],
      ...["dist/a.ts", "node_modules/a.ts", "rg-only", "src/kept.log", "src/gen/a.ts", "src/deep/gen/a.ts"],
      ...["sub/a.log", "sub/b.ts", "closed/a.ts", "closed/a.log"],
    ];
    const outer = scratchFolder({
      ".gitignore": "*",
      ".ignore": "*",
      ...Object.fromEntries(names.map((name) => [`repo/${name}`, "needle\n"])),
      "repo/.git/info/exclude": "mine\n",
      "repo/.gitignore": "\ufeffdist/\r\n*.log\r\n/src/gen\r\nclosed/**\r\n",
      "repo/.rgignore": "rg-only",
      "repo/src/.gitignore": "!kept.log",
      "repo/sub/.git": "gitdir: ../.git/modules/sub",
      "repo/late-nul": `needle\n${"x\n".repeat(9000)}\0`,
    });
    const [root, second] = [join(outer, "repo"), scratchFolder({ "z.ts": "needle" })];
    symlinkSync("a.ts", join(root, "link.ts"));
    symlinkSync(".", join(root, "cycle"));
    const [all, ...others] = await sameBothWays(
      [root, second],
      [
        search("needle"),
        ...["src", "src/deep", "dist", "closed", "sub", "node_modules"].map((path) =>
          search("needle", { path }),
        ),
        ...["*.ts", "*.{js,log}", "src/**/*.ts", "a", "!*.ts"].map((glob) => search("needle", { glob })),
        ...["*", "*.ts", "**/gen/*", "src/", `${second}/*`].map((pattern) => call("find_files", { pattern })),
      ],
    );
    assert.deepEqual(all.replaceAll(":1: needle", "").split("\n"), [
      ...["-x", ".hidden/é 中.ts", "A.js", "a/b.ts", "a-b/c.ts", "a.ts", "src/deep/gen/a.ts", "src/kept.log"],
      ...["sub/b.ts", join(second, "z.ts")],
    ]);
    assert.match(others.at(-4), /\nlink\.ts\n/);
  });

  it("gives what the walker gives for any pattern, in any encoding", async () => {
    const lines = ["café <b> a{", "中文 Kb", "", "CAFÉ€ [a] &", "\ta😀b_1", "a\rb"];
    const files = ["utf-8", "utf-16le", "utf-16be", "windows-1252", "gbk"].flatMap((encoding) =>
      lines.map((line, index) => [
        `${encoding}-${index}`,
        iconv.encode(line + ["\r\n", "\n", ""][index % 3], encoding, {
          addBOM: index > 0 || encoding !== "utf-8",
        }),
      ]),
    );
    const root = scratchFolder(Object.fromEntries(files));
    const atoms = String.raw`a b f é É 中 文 € 😀 . .. \w \W \s \S \d \b \B ^ $ \A \z \pL \p{Han} \x{e9} \141 \r \< { ] [^a] [^\w\s] [à-ü] [a&&b] [[a] []a] [[:upper:]] \Q[a]\E (?i) (?-i) (?i:k) (?P<n>a|é) |`;
    const part = fc.tuple(
      fc.constantFrom(...atoms.split(" ")),
      fc.constantFrom("", "", "", "*", "+?", "{2}"),
    );
    const patterns = fc
      .array(part, { minLength: 1, maxLength: 3 })
      .map((parts) => parts.flat().join(""))
      .filter((pattern) => {
        try {
          return !!compilePattern(pattern);
        } catch {
          return false;
        }
      });
    const chosen = ["^caf. <b> a{$", "^中文", "^.. Kb$", "(?i)café€", "a.b_", "^$"];
    const sample = [...new Set([...chosen, ...fc.sample(patterns, propertyRuns(40))])];
    for (const pattern of sample) await candidates(root, pattern);
    const bodies = await sameBothWays(
      [root],
      sample.map((pattern) => search(pattern)),
    );
    assert.match(bodies[0], /utf-16be-0:1: café.*\nutf-16le-0.*\nutf-8-0.*\nwindows-1252-0:1: café/);
    assert.match(bodies[1], /^gbk-1:1: 中文 Kb\n/);
  });
});
