const { mkdirSync, readdirSync, rmSync, writeFileSync } = require("node:fs");
const { basename, join, resolve } = require("node:path");
const { parseArgs } = require("node:util");
const { build, context, transform } = require("esbuild");

const { watch, debug = watch } = parseArgs({
  options: { watch: { type: "boolean" }, debug: { type: "boolean" } },
}).values;
const common = {
  bundle: true,
  outdir: "dist",
  minify: !debug,
  sourcemap: debug,
  logLevel: watch ? "info" : "warning",
};
const node = {
  ...common,
  entryPoints: { extension: "src/extension.ts", cli: "src/cli/main.ts" },
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  external: ["vscode"],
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
      const watchFiles = Object.keys(metafile.inputs).map((input) => resolve(input));
      return { contents: outputFiles[0].text, loader: "text", watchFiles };
    });
  },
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
 * only ES modules and the editor wants CommonJS, so each file is converted afterwards.
 */
async function buildInChunks() {
  const { outputFiles, metafile } = await build({
    ...node,
    format: "esm",
    splitting: true,
    chunkNames: "[name]-[hash]",
    metafile: true,
    write: false,
  });
  const options = { format: "cjs", platform: "node", target: node.target, minify: true };
  const files = await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const { code } = await transform(text, { ...options, supported: { "dynamic-import": false } });
      return [basename(path), code];
    }),
  );
  const codes = new Map(files);
  mkdirSync(node.outdir, { recursive: true });
  for (const [name, code] of codes)
    writeFileSync(join(node.outdir, name), code, { mode: code.startsWith("#!") ? 0o755 : 0o644 });
  for (const name of readdirSync(node.outdir))
    if (/\.js(\.map)?$/.test(name) && !codes.has(name)) rmSync(join(node.outdir, name));
  // Tests read from it what each entry point loads. It is not shipped.
  writeFileSync(join(node.outdir, "meta.json"), JSON.stringify(metafile));
}

async function buildWhole(options) {
  if (watch) return (await context(options)).watch();
  await build(options);
}

// One file each is simpler for a debugger.
Promise.all([debug ? buildWhole(node) : buildInChunks(), buildWhole(pages)]).catch((error) => {
  // esbuild has printed its own.
  if (!error.errors) console.error(error);
  process.exitCode = 1;
});
