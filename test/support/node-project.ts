import { startAgent } from "./agent";

/** Its test "tax on zero" fails until `tax.js` says 0. */
export const NODE_PROJECT = {
  ".gitignore": "*.log\ndist\n",
  "package.json": JSON.stringify({
    scripts: { test: "node --test", build: "true", odd: "node cart.test.js" },
  }),
  "tax.js": "module.exports = 1;\n",
  "cart.test.js": [
    'const { test } = require("node:test");',
    'test("cart adds up", () => {});',
    'test("tax on zero", () => require("assert").equal(require("./tax"), 0));',
  ].join("\n"),
};
export const MENDED = { "tax.js": "module.exports = 0;\n" };

/** Only the model runs checks here. */
export async function playInProject(steps, files = {}, options = {}) {
  const agent = await startAgent({ files: { ...NODE_PROJECT, ...files }, ...options });
  agent.settings.runsChecks = false;
  agent.end = await agent.task([...steps, "Done."]);
  return agent;
}

/** The check lines of the last block, without their turns, their changes and their advice. */
export function checkLines(agent) {
  const lines = agent.block().match(/^check .*/gm) ?? [];
  return lines.map((line) =>
    line.replace(/^check |(, last run)? at turn \d+|; nothing changed since| -> .*/g, ""),
  );
}
