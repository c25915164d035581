import { mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_ROOT } from "../scripts/system/paths";
import { findProgram } from "../scripts/system/programs";
import { DEFAULT_MODEL } from "../src/models/endpoint";

export interface Agent {
  name: string;
  readTool: string;
  commandTool?: string;
  /** Node's arguments for one task against the server at `url`. `home` is its scratch home folder. */
  prepare(url: string, home: string): string[];
}

const PROMPT = "Read every file in src.";
const WINDOW = 1_000_000;
const PI_PACKAGE = "@earendil-works/pi-coding-agent";

export const BARE_LOOP: Agent = {
  name: "bare loop",
  readTool: "read_file",
  prepare: (url) => [join(__dirname, "bare-loop.mjs"), url, DEFAULT_MODEL, PROMPT],
};

/** With every default, but for the cap on turns and, as pi asks nothing either, the approvals. */
export const TALLY: Agent = {
  name: "Tally",
  readTool: "read_file",
  commandTool: "run_command",
  prepare: (url, home) => [
    join(PROJECT_ROOT, "dist/cli.js"),
    ...["run", PROMPT, "--base-url", url, "--transcript", transcriptIn(home)],
    ...["--max-turns", "1000", "--approve", "all"],
  ],
};

export function transcriptIn(home: string): string {
  return join(home, "chat.jsonl");
}

/** The `pi` on PATH, or why it cannot run. */
export function findPi(): Agent | string {
  const program = realpathSync(findProgram(["pi"]) ?? ".");
  if (!program.includes(PI_PACKAGE)) return `${PI_PACKAGE} is not on PATH`;
  if (parseInt(process.versions.node) < 22) return "it needs Node 22";
  const manifest = join(program.slice(0, program.indexOf(PI_PACKAGE)), PI_PACKAGE, "package.json");
  const { version } = JSON.parse(readFileSync(manifest, "utf8")) as { version: string };
  return {
    name: `pi ${version}`,
    readTool: "read",
    commandTool: "bash",
    prepare(url, home) {
      const folder = join(home, ".pi", "agent");
      const models = [{ id: DEFAULT_MODEL, contextWindow: WINDOW }];
      const provider = { baseUrl: url, api: "anthropic-messages", apiKey: "made-up-key", models };
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, "models.json"), JSON.stringify({ providers: { instant: provider } }));
      writeFileSync(join(folder, "settings.json"), JSON.stringify({ compaction: { enabled: false } }));
      return [program, "--offline", "--provider", "instant", "--model", DEFAULT_MODEL, "--print", PROMPT];
    },
  };
}
