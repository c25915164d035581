import { readdirSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";
import tseslint from "typescript-eslint";
import { noImportCycles } from "./scripts/no-import-cycles.mjs";

// Each folder of src/ with the folders that it may import. A folder may only name earlier ones,
// which is what rules out cycles.
const LAYERS = {
  transcript: [],
  text: [],
  workspace: ["text"],
  record: ["transcript", "text", "workspace"],
  runners: ["text", "workspace"],
  models: ["transcript", "text"],
  planning: ["transcript", "text"],
  permissions: ["transcript", "text", "workspace"],
  rules: ["transcript", "text", "workspace"],
  checks: ["transcript", "text", "workspace", "runners", "rules"],
  proof: ["transcript", "text", "workspace", "rules", "checks"],
  sandbox: ["transcript", "text", "workspace", "permissions", "checks", "proof"],
  skills: ["transcript", "text", "workspace"],
  block: ["transcript", "text"],
  facts: ["transcript", "text", "planning", "rules", "checks", "proof", "block"],
  status: ["transcript", "text", "planning", "checks", "proof", "block", "facts"],
  context: ["transcript", "text", "models"],
  // The recount must stay independent of what it checks: facts/, status/ and planning/.
  audit: ["transcript", "text", "workspace", "runners", "rules", "checks", "proof", "block", "context"],
  web: ["transcript", "text", "workspace"],
  tools: [
    "transcript",
    "text",
    "workspace",
    "planning",
    "permissions",
    "rules",
    "checks",
    "sandbox",
    "skills",
    "context",
    "web",
  ],
};
LAYERS.mcp = ["transcript", "text", "workspace", "permissions", "tools"];
LAYERS.agent = Object.keys(LAYERS);
LAYERS.undo = Object.keys(LAYERS);
LAYERS.authoring = Object.keys(LAYERS).filter((folder) => folder !== "undo");
LAYERS.cli = Object.keys(LAYERS);
LAYERS.webview = ["transcript", "text", "planning", "block", "context", "audit"];
LAYERS.editor = Object.keys(LAYERS).filter((folder) => folder !== "cli");

const folders = Object.keys(LAYERS);
for (const [index, folder] of folders.entries()) {
  const later = LAYERS[folder].find((allowed) => folders.indexOf(allowed) >= index);
  if (later) throw new Error(`src/${folder} may not import src/${later}, which comes after it.`);
}
for (const entry of readdirSync(new URL("src", import.meta.url), { withFileTypes: true })) {
  if (entry.isDirectory() && !folders.includes(entry.name)) {
    throw new Error(`Give src/${entry.name} a place in LAYERS in eslint.config.mjs.`);
  }
}

function layerRules(folder) {
  const barred = [...folders, "extension"].filter((to) => to !== folder && !LAYERS[folder].includes(to));
  const bans = [
    {
      regex: `^(\\.\\.\\u002f)+(src\\u002f)?(${barred.join("|")})(\\u002f|$)`,
      message: `src/${folder} may import only: ${LAYERS[folder].join(", ") || "nothing else in src"}.`,
    },
  ];
  if (folder !== "editor") bans.push({ regex: "^vscode$", message: "Only src/editor imports vscode." });
  return {
    files: [`src/${folder}/**`],
    rules: {
      "no-restricted-imports": ["error", { patterns: bans }],
      // The rule above does not see import().
      "no-restricted-syntax": [
        "error",
        ...bans.map(({ regex, message }) => ({
          selector: `ImportExpression[source.value=/${regex}/]`,
          message,
        })),
      ],
    },
  };
}

export default tseslint.config(
  { ignores: ["dist", "out"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["esbuild.js", "examples/**", "src/**/*.cjs"],
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  { files: ["test/**"], languageOptions: { globals: globals.mocha } },
  {
    files: ["src/**/*.{ts,tsx}", "scripts/**/*.ts", "bench/**/*.ts", "eval/**/*.ts"],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/no-non-null-assertion": "error",
      "@typescript-eslint/switch-exhaustiveness-check": [
        "error",
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  folders.map(layerRules),
  {
    files: ["src/**"],
    plugins: { tally: { rules: { "no-import-cycles": noImportCycles } } },
    rules: { "tally/no-import-cycles": "error" },
  },
  {
    files: ["src/**"],
    ignores: ["src/workspace/processes/launch.ts", "src/**/*.cjs"],
    rules: {
      "@typescript-eslint/no-restricted-imports": [
        "error",
        {
          paths: [
            { name: "node:child_process", allowTypeImports: true, message: "Use processes/launch.ts." },
          ],
        },
      ],
    },
  },
);
