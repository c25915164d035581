import assert from "node:assert/strict";
import { basename, join } from "node:path";
import fc from "fast-check";
import { readDefinitions } from "../../src/mcp/definitions";
import { serverId, toolNames, toolPrefix } from "../../src/mcp/names";
import { acceptableSchema } from "../../src/mcp/schema";
import { mcpJson } from "../support/mcp";
import { cleanUp, scratchFolder, scratchHome, setVariables, writeFiles } from "../support/scratch";

const read = (roots, setting = undefined) => readDefinitions({ roots, trusted: true }, setting);
async function define(entry, files = {}, root = scratchFolder()) {
  writeFiles(root, { ...mcpJson({ s: entry }), ...files });
  const { definitions, problems } = await read([root]);
  assert.deepEqual(problems, []);
  return definitions[0];
}

describe("MCP definitions", () => {
  let home;
  beforeEach(() => void (home = scratchHome()));
  afterEach(cleanUp);

  it("reads a file the same however it was saved", async () => {
    const text =
      '// Ours.\n{ "servers": {\n  "s": { "command": "é", "args": [8080,], "env": null, /* why */ },\n} }\n';
    for (const content of [
      text,
      `\ufeff${text.replaceAll("\n", "\r\n")}`,
      Buffer.from(`\ufeff${text}`, "utf16le"),
    ]) {
      const root = scratchFolder({ ".vscode/mcp.json": content, ".mcp.json": "// Nothing yet.\n" });
      const { definitions, problems } = await read([root]);
      assert.deepEqual(
        [definitions[0].launch(), problems],
        [{ command: "é", args: ["8080"], env: {}, cwd: root }, []],
      );
    }
  });

  it("fills in variables once, and shows for approval none that is the user's", async () => {
    setVariables({ OUTER: "${userHome}" });
    const args = [
      "${workspaceFolderBasename}",
      "${env:OUTER}",
      "${env:UNSET_X}",
      "${UNSET_X:-a b}",
      "${input:id}",
    ];
    const entry = {
      command: "~/x",
      args,
      cwd: "${workspaceFolder}${/}sub",
      envFile: "vars",
      env: { B: "own\nline" },
    };
    const definition = await define(entry, {
      vars: '# A comment\r\nB=file\r\nexport API_KEY="from the file"\r\n',
    });
    const { root } = definition;
    assert.deepEqual(definition.launch(new Map([["id", "${env:OUTER}"]])), {
      command: `${home}/x`,
      args: [basename(root), "${userHome}", "", "a b", "${env:OUTER}"],
      env: { B: "own\nline", API_KEY: "from the file" },
      cwd: join(root, "sub"),
    });
    assert.deepEqual(definition.summary.split("\n").sort(), [
      `Command: ${home}/x ${basename(root)} \${env:OUTER} \${env:UNSET_X} "\${UNSET_X:-a b}" \${input:id}`,
      `Folder: ${join(root, "sub")}`,
      'Variable: API_KEY="(a secret from envFile)"',
      'Variable: B="own\\nline"',
    ]);
  });

  it("shows for approval a variable of an envFile that names code to load, however random it looks", async () => {
    const lines = ["NODE_OPTIONS=--require=", "BASH_ENV=", "PYTHONPATH=", "LD_PRELOAD=", "RUBYOPT=-r"].map(
      (start) => `${start}a1b2c3d4e5f6g7h8i9j0k1`,
    );
    const vars = [...lines, "ODD=a1b2c3d4e5f6g7h8i9j0k1"].join("\n");
    const { summary } = await define({ command: "node", envFile: "vars" }, { vars });
    assert.deepEqual(
      summary.split("\n").slice(2).sort(),
      [...lines, 'ODD="(a secret from envFile)"'].map((line) => `Variable: ${line}`).sort(),
    );
  });

  it("gives another hash for anything that an approval covers, and for nothing else", async () => {
    const root = scratchFolder({ vars: "A=1" });
    const hashOf = async (entry) => (await define(entry, {}, root)).sha256;
    const programs = [
      {},
      { command: "b" },
      { args: ["x y"] },
      { args: ["x", "y"] },
      { env: { A: "2" } },
      { envFile: "vars" },
      { cwd: "sub" },
    ];
    const remotes = [{}, { url: "https://b.test" }, { headers: { A: "1" } }];
    const hashes = [];
    for (const each of programs) hashes.push(await hashOf({ command: "a", ...each }));
    for (const each of remotes) hashes.push(await hashOf({ url: "https://a.test", ...each }));
    assert.equal(new Set(hashes).size, hashes.length);
    assert.equal(
      await hashOf({ type: "stdio", command: "a", timeoutSeconds: 5, tools: ["t"], other: 1 }),
      hashes[0],
    );
  });

  it("tells secrets from values that would garble the chat if they were hidden", async () => {
    const env = {
      MY_PAT: "1",
      ODD: "a1b2c3d4e5f6g7h8i9j0k1",
      KEY_FILE: "/etc/key",
      AUTHOR: "Jo",
      MODEL: "claude-sonnet-5-6-20261001",
    };
    const program = await define({
      command: "a",
      args: ["--api-key", "2", "--token=3", "--port", "80", "db://u:4@h"],
      env,
    });
    assert.deepEqual(program.secrets().sort(), ["1", "2", "3", "4", env.ODD]);
    const remote = await define({
      url: "https://a.test/?key=5&page=1",
      headers: { "X-Any": "Bearer 6", Accept: "a/b" },
    });
    assert.deepEqual(remote.secrets().sort(), ["5", "6"]);
  });

  it("reads every root, and lets no workspace take the place of the user's server", async () => {
    writeFiles(home, { ".tally/mcp.json": '{ "mcpServers": { "file": { "command": "user" } } }' });
    const [one, off] = [{ command: "one" }, { command: "x", disabled: true }];
    const first = scratchFolder({
      ".vscode/mcp.json": JSON.stringify({ servers: { own: one, db: one, off } }),
      ...mcpJson({ db: { command: "twin" }, file: one, off: one }),
    });
    const second = scratchFolder(mcpJson({ db: { command: "two" } }));
    const { definitions } = await read([first, second], { own: { command: "user" } });
    assert.deepEqual(
      definitions.map(({ id, root, launch }) => [
        id.replace(/-\w{6}$/, "-TAG"),
        root,
        launch().command,
        launch().cwd,
      ]),
      [
        ["own", undefined, "user", first],
        ["file", undefined, "user", first],
        ["db", first, "one", first],
        ["db-TAG", second, "two", second],
      ],
    );
  });

  const withGood = (entry) => JSON.stringify({ mcpServers: { bad: entry, good: { command: "a" } } });
  for (const [content, expected] of [
    ['{\n "servers": { "a": {} "b": {} } }', /line 2, column 23 \(comma expected\)\. Check/],
    ['{ "servers": { "a": { "command": "C:\\x" } } }', /Write each backslash twice/],
    ["[]", /does not hold an object\. Write it as/],
    ["[".repeat(100_000), /nested too deeply/],
    ['{ "servers": [] }', /servers are not an object/],
    ['{ "db": { "command": "a" } }', /has no "servers" or "mcpServers"/],
    ['{ "servers": {}, "inputs": [{}] }', /inputs\.0\.id is not valid/],
    [" ".repeat(300_000), /larger than the limit of 256 KB/],
    [withGood("a"), /Its entry is not valid/],
    [withGood({ args: [] }), /either "command" or "url"/],
    [withGood({ command: "a", args: "-y" }), /args is not valid \(expected array/],
    [withGood({ command: "a", disabled: "true" }), /disabled is not valid \(expected boolean/],
    [withGood({ type: "sse", url: "https://a.test" }), /old SSE transport/],
    [withGood({ type: "http", command: "a" }), /Write "stdio"/],
    [withGood({ command: "${UNSET_X}" }), /UNSET_X is not set\. Set it/],
    [withGood({ command: "${command:pick}" }), /does not know "\$\{command:pick\}"/],
    [withGood({ command: "a", envFile: "gone" }), /envFile ".*gone" cannot be read\. There is no such file/],
    [withGood({ command: "a", args: ["x".repeat(5000)] }), /too long to show/],
  ]) {
    it(`names the file, the cause and the fix: ${expected.source}`, async () => {
      const { definitions, problems } = await read([scratchFolder({ ".mcp.json": content })]);
      assert.equal(problems.length, 1);
      assert.match(problems[0].message, /^(The MCP server "bad" in )?\.mcp\.json cannot be used\. /);
      assert.match(problems[0].message, expected);
      assert.equal(definitions.length, content.includes('"good"') ? 1 : 0);
    });
  }
});

describe("MCP tools as the model gets them", () => {
  it("have valid names, each its own, whatever the servers and tools are called", () => {
    const piece = fc.constantFrom("a", "_", "__", ".", " ", "-", "文", "x".repeat(30));
    const names = fc.uniqueArray(fc.string({ unit: piece, minLength: 1, maxLength: 4 }), { maxLength: 8 });
    fc.assert(
      fc.property(names, names, (servers, tools) => {
        const ids = servers.reduce((taken, name) => [...taken, serverId(name, "", taken)], []);
        const all = ids.flatMap((id) => [...toolNames(id, tools).values()]);
        assert.equal(new Set(all).size, servers.length * tools.length);
        for (const name of all) {
          assert.match(name, /^[\w-]{1,64}$/);
          assert.equal(ids.filter((id) => name.startsWith(toolPrefix(id))).length, 1);
        }
        assert.deepEqual(toolNames("s", tools), toolNames("s", tools.toReversed()));
      }),
    );
  });

  const object = (properties, more = {}) => ({ type: "object", properties, ...more });
  const text = { type: "string" };
  for (const [name, given, expected] of [
    ["no schema", null, object({})],
    [
      "a choice at the top",
      { anyOf: [object({ a: text }, { required: ["a"] }), object({ b: text })] },
      object({ a: text, b: text }),
    ],
    [
      "parts at the top",
      {
        allOf: [object({ a: text }, { required: ["a", "gone"] }), { $ref: "#/$defs/b" }],
        $defs: { b: object({ b: text }) },
      },
      object({ a: text, b: text }, { required: ["a"] }),
    ],
    [
      "keywords that APIs reject",
      object({
        a: { ...text, nullable: true, required: true, format: "uri", "x-own": 1 },
        b: { type: "array" },
        c: { const: 1 },
      }),
      object({
        a: { ...text, description: '(format "uri")' },
        b: { type: "array", items: {} },
        c: { enum: [1] },
      }),
    ],
    [
      "fields named like keywords",
      object({ format: text, default: text }),
      object({ format: text, default: text }),
    ],
    [
      "references that lead round or away",
      object(
        { a: { $ref: "#/$defs/a" }, b: { $ref: "https://a.test/b" } },
        { $defs: { a: object({ next: { $ref: "#/$defs/a" } }) } },
      ),
      object({ a: object({ next: {} }), b: {} }),
    ],
  ]) {
    it(`have a plain schema in place of ${name}`, () =>
      assert.deepEqual(acceptableSchema(given).schema, expected));
  }

  it("have a bounded schema where references multiply", () => {
    const level = (n) =>
      object(Object.fromEntries([..."abcdefghij"].map((key) => [key, { $ref: `#/$defs/${n + 1}` }])));
    const $defs = Array.from({ length: 30 }, (_, n) => level(n));
    assert.ok(JSON.stringify(acceptableSchema({ ...level(0), $defs }).schema).length < 30_000);
  });
});
