const { context } = require("esbuild");

const watch = process.argv.includes("--watch");
const debug = watch || process.argv.includes("--debug");
const common = {
  bundle: true,
  outdir: "dist",
  minify: !debug,
  sourcemap: debug,
  logLevel: watch ? "info" : "warning",
};
const node = { ...common, platform: "node", target: "node20", mainFields: ["module", "main"] };

const builds = [
  { ...node, entryPoints: { extension: "src/extension.ts" }, external: ["vscode"] },
  {
    ...common,
    entryPoints: Object.fromEntries(
      ["chat", "inspector", "audit"].map((page) => [page, `src/webview/${page}/page.tsx`]),
    ),
    outdir: "dist/webview",
    target: "chrome130",
    loader: { ".ttf": "file" },
  },
  { ...node, entryPoints: { cli: "src/cli/main.ts" }, banner: { js: "#!/usr/bin/env node" } },
];

Promise.all(
  builds.map(async (options) => {
    const build = await context(options);
    if (watch) return build.watch();
    await build.rebuild().finally(() => build.dispose());
  }),
).catch(() => (process.exitCode = 1));
