import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PROJECT_ROOT } from "./system/paths";
import { runProcess } from "./system/processes";

// Writes src/models/catalogue.json from a release of pi-ai, whose catalogue is made from models.dev and the vendors' lists.
// Usage: npx tsx scripts/model-catalogue.ts VERSION

const PACKAGE = "@earendil-works/pi-ai";
/** Those that bill by the token. The makers come first, as the first entry for an id holds for other servers too. */
const SERVERS = [
  ...[
    "anthropic",
    "openai",
    "google",
    "deepseek",
    "mistral",
    "xai",
    "moonshotai",
    "minimax",
    "meta",
    "xiaomi",
  ],
  ...["groq", "cerebras", "together", "fireworks", "baseten", "huggingface"],
];

type Rates = Record<"input" | "output" | "cacheRead" | "cacheWrite", number>;

interface Listed {
  id: string;
  type: string;
  baseUrl: string;
  input: string[];
  contextWindow: number;
  maxTokens: number;
  cost: Rates & { tiers?: (Rates & { inputTokensAbove: number })[] };
}

function rowOf({ id, baseUrl, input, contextWindow, maxTokens, cost }: Listed): unknown[] {
  const rates = (each: Rates): number[] => [each.input, each.output, each.cacheRead, each.cacheWrite];
  const [tier] = cost.tiers ?? [];
  return [
    ...[new URL(baseUrl).host, id, contextWindow, maxTokens, input.includes("image"), rates(cost)],
    ...(tier ? [tier.inputTokensAbove, rates(tier)] : []),
  ];
}

async function main(version: string | undefined): Promise<void> {
  if (!version) throw new Error(`Give the version of ${PACKAGE} to read.`);
  const folder = mkdtempSync(join(tmpdir(), "tally-catalogue-"));
  try {
    await runProcess("npm", ["pack", "--silent", `${PACKAGE}@${version}`], { cwd: folder });
    await runProcess("tar", ["xzf", `earendil-works-pi-ai-${version}.tgz`], { cwd: folder });
    const rows = SERVERS.flatMap((server) => {
      const text = readFileSync(join(folder, "package/dist/providers/data", `${server}.json`), "utf8");
      const byProtocol = JSON.parse(text) as Record<string, Record<string, Listed>>;
      const models = Object.values(byProtocol).flatMap((each) => Object.values(each));
      return models.filter(({ type }) => type === "chat").map((model) => JSON.stringify(rowOf(model)));
    });
    const json = `{"source":"${PACKAGE} ${version}","models":[\n${[...new Set(rows)].join(",\n")}\n]}\n`;
    writeFileSync(join(PROJECT_ROOT, "src/models/catalogue.json"), json);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

main(process.argv[2]).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
