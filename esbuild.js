const { context } = require("esbuild");

const watch = process.argv.includes("--watch");
const common = {
  bundle: true,
  outdir: "dist",
  minify: !watch,
  sourcemap: watch,
  logLevel: watch ? "info" : "warning",
};
const node = { ...common, platform: "node", target: "node20", mainFields: ["module", "main"] };

const builds = [{ ...node, entryPoints: { cli: "src/cli/main.ts" }, banner: { js: "#!/usr/bin/env node" } }];

Promise.all(
  builds.map(async (options) => {
    const build = await context(options);
    if (watch) return build.watch();
    await build.rebuild().finally(() => build.dispose());
  }),
).catch(() => (process.exitCode = 1));
