import type { StrategySetting } from "../src/context/delivery";
import { sum } from "../src/text/counts";
import {
  type Body,
  breakpointCache,
  type InputUsage,
  lastContextCache,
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
  for (const strategy of ["off", "replace", "append", "auto"] as const)
    rows.push(await measure(url, strategy));
  console.log("The percentage of input tokens that came from the cache:");
  console.table(Object.fromEntries(rows));
}
