const { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { basename, dirname, join, resolve } = require("node:path");
const { parseArgs } = require("node:util");
const { build, context, transform } = require("esbuild");

const { watch, debug = watch } = parseArgs({
  options: { watch: { type: "boolean" }, debug: { type: "boolean" } },
}).values;
const PROGRAMS = { extension: "src/extension.ts", cli: "src/cli/main.ts" };
/** Each runs as a process of its own. */
const SCRIPTS = ["src/workspace/processes/watchdog.sh", "src/sandbox/holder.cjs"];
const workerBuilds = [];

/** gray-matter loads js-yaml at once, but never runs it: src/skills/parse.ts gives it another engine. */
const withoutJsYaml = {
  name: "without js-yaml",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^js-yaml$/ }, ({ path, importer }) =>
      importer.includes("gray-matter") ? { path, namespace: "left-out" } : undefined,
    );
    onLoad({ filter: /./, namespace: "left-out" }, () => ({
      contents: `exports.safeLoad = exports.safeDump = () => { throw new Error("js-yaml is not bundled."); };`,
    }));
  },
};
/**
 * The MCP client carries its own copy of Ajv, to check a result against a tool's output schema. src/mcp/connection.ts
 * gives it no such schema.
 */
const withoutAjv = {
  name: "without Ajv",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^@modelcontextprotocol\/client\/_shims$/ }, ({ path }) => ({
      path,
      namespace: "no-ajv",
    }));
    onLoad({ filter: /./, namespace: "no-ajv" }, () => ({
      contents: `export const CORS_IS_POSSIBLE = false;
        export class DefaultJsonSchemaValidator { getValidator() { throw new Error("Ajv is not bundled."); } }`,
    }));
  },
};
/** `import source from "worker:./file"` gives that file's bundle as text. */
const workersAsText = {
  name: "workers as text",
  setup({ onResolve, onLoad, initialOptions: { minify, target } }) {
    onResolve({ filter: /^worker:/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, `${path.slice("worker:".length)}.ts`),
      namespace: "worker",
    }));
    onLoad({ filter: /./, namespace: "worker" }, async ({ path }) => {
      const options = { entryPoints: [path], bundle: true, write: false, metafile: true, minify, target };
      const { outputFiles, metafile } = await build(options);
      workerBuilds.push(metafile);
      const watchFiles = Object.keys(metafile.inputs).map((input) => resolve(input));
      return { contents: outputFiles[0].text, loader: "text", watchFiles };
    });
  },
};

const common = { bundle: true, minify: !debug, sourcemap: debug, logLevel: watch ? "info" : "warning" };
const node = {
  ...common,
  outdir: "dist",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  external: ["vscode"],
  plugins: [withoutJsYaml, withoutAjv],
};
const pages = {
  ...common,
  entryPoints: Object.fromEntries(
    ["chat", "inspector", "audit"].map((page) => [page, `src/webview/${page}/page.tsx`]),
  ),
  outdir: "dist/webview",
  target: "chrome130",
  loader: { ".ttf": "file" },
  plugins: [workersAsText],
};

/**
 * Whatever is reached only through `import()` gets a file of its own, which is not read until then. esbuild splits
 * only ES modules and the editor wants CommonJS, so each file is converted afterwards. Every file's name begins with
 * the program's, which is what .vscodeignore and .npmignore go by.
 */
async function buildInChunks(program) {
  const { outputFiles, metafile } = await build({
    ...node,
    entryPoints: { [program]: PROGRAMS[program] },
    format: "esm",
    splitting: true,
    chunkNames: `${program}-[name]-[hash]`,
    metafile: true,
    write: false,
  });
  // esbuild also makes a file for an import() in code that it has shaken out.
  const used = new Set(outputFiles.filter(({ path }) => basename(path) === `${program}.js`));
  for (const { text } of used)
    for (const file of outputFiles) if (text.includes(`./${basename(file.path)}`)) used.add(file);
  for (const file of outputFiles) if (!used.has(file)) delete metafile.outputs[`dist/${basename(file.path)}`];

  const options = { format: "cjs", platform: "node", target: node.target, minify: true };
  const files = await Promise.all(
    [...used].map(async ({ path, text }) => {
      const { code } = await transform(text, { ...options, supported: { "dynamic-import": false } });
      return { path, text: code };
    }),
  );
  return { files, metafile };
}

async function buildForRelease() {
  const [extension, cli, webview] = await Promise.all([
    buildInChunks("extension"),
    buildInChunks("cli"),
    build({ ...pages, metafile: true, write: false }),
  ]);
  const { thirdPartyNotices } = require("tsx/cjs/api").require("./scripts/build/notices.ts", __filename);
  const notices = (program, builds) => ({
    path: resolve(`dist/${program}-third-party-notices.txt`),
    text: thirdPartyNotices(builds),
  });
  const outputs = { ...extension.metafile.outputs, ...cli.metafile.outputs };
  replaceDist([
    ...extension.files,
    ...cli.files,
    ...webview.outputFiles,
    notices("extension", [extension.metafile, webview.metafile, ...workerBuilds]),
    notices("cli", [cli.metafile]),
    // Tests read from it what each entry point loads. It is not shipped.
    { path: resolve("dist/meta.json"), text: JSON.stringify({ outputs }) },
  ]);
}

// The folder is never emptied first, as an editor or a command may be running from it.
function replaceDist(bundles) {
  const files = [
    ...bundles,
    ...SCRIPTS.map((script) => ({
      path: resolve("dist", basename(script)),
      text: readFileSync(script, "utf8"),
    })),
  ];
  for (const { path, text, contents } of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents ?? text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  const kept = new Set(files.flatMap(({ path }) => [path, dirname(path)]));
  for (const name of readdirSync("dist", { recursive: true }))
    if (!kept.has(resolve("dist", name))) rmSync(resolve("dist", name), { recursive: true, force: true });
}

// One file each is simpler for a debugger.
function buildForDebugging() {
  for (const script of SCRIPTS) cpSync(script, join("dist", basename(script)));
  const run = async (options) => (watch ? (await context(options)).watch() : build(options));
  return Promise.all([run({ ...node, entryPoints: PROGRAMS }), run(pages)]);
}

(debug ? buildForDebugging() : buildForRelease()).catch((error) => {
  // esbuild has printed its own.
  if (!error.errors) console.error(error.message);
  process.exitCode = 1;
});
