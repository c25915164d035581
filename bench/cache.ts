import { ANTHROPIC_URL } from "../src/models/endpoint";
import { costOf, promptTokens } from "../src/models/price";
import { sum } from "../src/text/counts";
import type { ChatEvent, Usage } from "../src/transcript/events";
import { breakpointCache, tokensIn } from "../test/support/prompt-cache";
import { compareWithLlama, simulateLlama } from "./cache-llama";
import { compactionsIn, playChat, type Setup, strategiesIn } from "./coding-chat";
import { codingTask, MOST_TASKS } from "./coding-task";
import { report } from "./figures";

const WINDOWS = { "16K": 16_384, "64K": 65_536, "1M": 1_000_000 };
const FUNCTIONS_A_FILE = 36;
/** It binds its thinking to the prefix. Every chat is billed at its prices. */
const MODEL = "claude-sonnet-5-6";
const THINKING = "The last result narrows down where the cent is lost, so the next step follows from it. ";

const ARMS: (Pick<Setup, "model" | "strategy" | "pauseMs"> & { note?: string })[] = [
  { model: MODEL, strategy: "off" },
  { model: MODEL, strategy: "replace", note: "no earlier thinking" },
  { model: MODEL, strategy: "append" },
  { model: MODEL, strategy: "auto" },
  { model: "claude-sonnet-4-6", strategy: "auto", note: "unbound thinking" },
  { model: MODEL, strategy: "auto", pauseMs: 600_000, note: "10-minute pauses" },
];

/** The turns that read less than the turn before them, in the same epoch, had left in the cache. */
function missesIn(events: readonly ChatEvent[]): number {
  let [misses, cached] = [0, 0];
  for (const event of events) {
    if (event.type === "epoch") cached = 0;
    if (event.type !== "reply") continue;
    const { cacheRead = 0, cacheWrite = 0 } = event.usage ?? {};
    if (cacheRead < cached || cacheRead + cacheWrite === 0) misses++;
    cached = cacheRead + cacheWrite;
  }
  return misses;
}

function figuresOf(events: readonly ChatEvent[]): Record<string, number> {
  const usagesOf = (type: "reply" | "epoch"): Usage[] =>
    events.flatMap((event) => (event.type === type && event.usage) || []);
  const dollars = (usages: Usage[]): number =>
    Number(
      sum(usages, (usage) => costOf({ endpoint: ANTHROPIC_URL, model: MODEL }, usage) ?? NaN).toFixed(2),
    );
  const all = [...usagesOf("reply"), ...usagesOf("epoch")];
  const share = sum(all, ({ cacheRead = 0 }) => cacheRead) / sum(all, promptTokens);
  const blocks = events
    .flatMap((event) => (event.type === "status" ? event.text.length : []))
    .sort((a, b) => a - b);
  return {
    "% cached": Number((100 * share).toFixed(1)),
    dollars: dollars(all),
    "for summaries": dollars(usagesOf("epoch")),
    compactions: compactionsIn(events),
    "largest request": Math.max(...all.map(promptTokens)),
    "median block": blocks[blocks.length >> 1] ?? 0,
    misses: missesIn(events),
  };
}

async function simulate(): Promise<void> {
  const tasks = Array.from({ length: MOST_TASKS }, (_, index) => codingTask(index, FUNCTIONS_A_FILE));
  const table: Record<string, object> = {};
  let misses = 0;
  for (const [name, window] of Object.entries(WINDOWS)) {
    for (const { note, ...arm } of ARMS) {
      const cache = breakpointCache({ now: () => Date.now() });
      const events = await playChat(tasks, {
        ...arm,
        window,
        thinking: THINKING.repeat(4),
        usageOf: (body, reply) =>
          Promise.resolve({ ...cache(body), output_tokens: tokensIn(JSON.stringify(reply)) }),
      });
      table[[name, strategiesIn(events, arm.strategy), note].filter(Boolean).join(", ")] = figuresOf(events);
      // A long pause outlasts the cache.
      if (!arm.pauseMs) misses += missesIn(events);
    }
  }
  console.log(`A chat of ${sum(tasks, ({ replies }) => replies.length)} turns, with a simulated cache:`);
  console.table(table);
  report("missed prefixes, with no long pause", misses, 0, "turns");
}

async function main(): Promise<void> {
  const url = process.env.TALLY_BENCH_LLAMA_URL;
  if (url) return compareWithLlama(url);
  await simulate();
  await simulateLlama();
  console.log("Skipped the comparison with llama.cpp: set TALLY_BENCH_LLAMA_URL to run that instead.");
}

void main();
