import type { StrategySetting } from "../src/context/delivery";
import { sum } from "../src/text/counts";
import {
  type Body,
  breakpointCache,
  type InputUsage,
  lastContextCache,
  tokensIn,
  totalOf,
} from "../test/support/prompt-cache";
import { compactionsIn, playChat, strategiesIn } from "./coding-chat";
import { codingTask } from "./coding-task";
import { report } from "./figures";
import type { Reply } from "./scripted-model";

/** Small, so that a CPU gets through the chat in minutes. */
const WINDOW = 8192;
const FUNCTIONS_A_FILE = 2;
const MOST_POINTS_APART = 2;
const MODEL = "local";
const STRATEGIES = ["off", "replace", "append", "auto"] as const;
/** The window, the number of tasks, and the functions in a file. */
const SIMULATED = {
  "8K": [WINDOW, 1, FUNCTIONS_A_FILE],
  "32K": [32_768, 4, 12],
  "128K": [131_072, 4, 12],
} as const;
const FILLER = { role: "user", content: "." };

type Billed = Record<"server" | "lastContext" | "breakpoints", InputUsage>;

/** Has the server read the request and write one token. */
async function send(url: string, body: Body): Promise<InputUsage> {
  const response = await fetch(new URL("/v1/messages", url), {
    method: "POST",
    headers: { "content-type": "application/json", connection: "close" },
    body: JSON.stringify({ ...body, max_tokens: 1, stream: false }),
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
  const { usage } = (await response.json()) as { usage?: Partial<InputUsage> };
  const { input_tokens, cache_read_input_tokens } = usage ?? {};
  if (input_tokens === undefined || cache_read_input_tokens === undefined)
    throw new Error(`${url} gives no cache figures. Name a llama-server.`);
  return { input_tokens, cache_read_input_tokens, cache_creation_input_tokens: 0 };
}

/** A server holds the reply that it wrote. A scripted one has to be read into its context by a further request. */
function withReply(body: Body, { text, calls = [] }: Reply): Body {
  const content = [
    ...(text ? [{ type: "text", text }] : []),
    ...calls.map((call) => ({ type: "tool_use", ...call })),
  ];
  return { ...body, messages: [...body.messages, { role: "assistant", content }, FILLER] };
}

async function measure(url: string, strategy: StrategySetting): Promise<[string, Record<string, number>]> {
  const [lastContext, breakpoints] = [lastContextCache(), breakpointCache()];
  const billed: Billed[] = [];
  // Pushes the last chat out of the server's context.
  await send(url, { model: MODEL, system: ".", messages: [FILLER] });
  const events = await playChat([codingTask(0, FUNCTIONS_A_FILE)], {
    model: MODEL,
    strategy,
    window: WINDOW,
    async usageOf(body, reply) {
      const server = await send(url, body);
      billed.push({ server, lastContext: lastContext(body), breakpoints: breakpoints(body) });
      const answered = withReply(body, reply);
      lastContext(answered);
      return { ...server, output_tokens: totalOf(await send(url, answered)) - totalOf(server) };
    },
  });
  const total = (by: keyof Billed, of: (usage: InputUsage) => number): number =>
    sum(billed, (each) => of(each[by]));
  const percent = (by: keyof Billed): number =>
    Number(((100 * total(by, (usage) => usage.cache_read_input_tokens)) / total(by, totalOf)).toFixed(1));
  const figures = {
    server: percent("server"),
    "its rule": percent("lastContext"),
    "hosted rule": percent("breakpoints"),
    requests: billed.length,
    compactions: compactionsIn(events),
    "tokens not cached": total("server", (usage) => usage.input_tokens),
  };
  const apart = Math.abs(figures.server - figures["its rule"]);
  report(`${strategy}: the server against its rule`, apart, MOST_POINTS_APART, "points");
  return [strategiesIn(events, strategy), figures];
}

/** Sends a short chat to a llama-server with one slot, and sets its cache figures beside both simulated rules. */
export async function compareWithLlama(url: string): Promise<void> {
  const rows = [];
  for (const strategy of STRATEGIES) rows.push(await measure(url, strategy));
  console.log("The percentage of input tokens that came from the cache:");
  console.table(Object.fromEntries(rows));
}

/** Plays chats against llama.cpp's rule alone, to see whether `auto` picks well. */
export async function simulateLlama(): Promise<void> {
  const table: Record<string, object> = {};
  for (const [name, [window, count, size]] of Object.entries(SIMULATED)) {
    const tasks = Array.from({ length: count }, (_, index) => codingTask(index, size));
    for (const strategy of STRATEGIES) {
      const cache = lastContextCache();
      const billed: InputUsage[] = [];
      const events = await playChat(tasks, {
        model: MODEL,
        strategy,
        window,
        usageOf(body, reply) {
          const usage = cache(body);
          billed.push(usage);
          const written = totalOf(cache(withReply(body, reply))) - totalOf(usage);
          const filler = tokensIn(JSON.stringify({ type: "text", text: FILLER.content }));
          return Promise.resolve({ ...usage, output_tokens: written - filler });
        },
      });
      const uncached = sum(billed, ({ input_tokens }) => input_tokens);
      table[`${name}, ${strategiesIn(events, strategy)}`] = {
        "% cached": Number((100 - (100 * uncached) / sum(billed, totalOf)).toFixed(1)),
        "tokens not cached": uncached,
        compactions: compactionsIn(events),
      };
    }
  }
  console.log("With the rule of llama.cpp, simulated:");
  console.table(table);
}
