import { createHash } from "node:crypto";

// Two kinds of prompt cache, worked out from a `/v1/messages` body alone. Nothing here comes from the product.

type Block = Record<string, unknown> & { cache_control?: { ttl?: string } };
type Content = string | Block[];

export interface Body {
  model: string;
  tools?: Block[];
  system?: Content;
  messages: { role: string; content: Content }[];
  thinking?: unknown;
  tool_choice?: unknown;
  output_config?: { effort?: string };
  cache_control?: unknown;
}

export interface InputUsage {
  input_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
}

/** Takes each request whose reply begins, and says how its input is billed. */
export type PromptCache = (body: Body) => InputUsage;

/** The prompt up to the end of one block. */
interface Prefix {
  hash: string;
  tokens: number;
  isBreakpoint: boolean;
}

const BYTES_PER_TOKEN = 3;
const LOOK_BACK_BLOCKS = 20;
const LIFETIME_MS = 5 * 60_000;

export const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

export const totalOf = (usage: InputUsage): number =>
  usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;

/** In the order tools, system, messages. Messages of one role merge, so where one of them ends does not matter. */
function prefixesOf(body: Body): Prefix[] {
  const hash = createHash("sha256").update(body.model);
  const prefixes: Prefix[] = [];
  let tokens = 0;
  function add(role: string, content: Content = []): void {
    const blocks: Block[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
    for (const { cache_control: mark, signature = "", ...block } of blocks) {
      if (mark?.ttl === "1h" || body.cache_control)
        throw new Error("Only five-minute breakpoints on blocks are simulated.");
      const json = JSON.stringify(block);
      hash.update(`${role}${JSON.stringify(signature)}`).update(json);
      tokens += tokensIn(json);
      prefixes.push({ hash: hash.copy().digest("base64"), tokens, isBreakpoint: !!mark });
    }
  }
  add("tools", body.tools);
  add("system", body.system);
  // A change to one of these voids the cached messages.
  hash.update(JSON.stringify([body.thinking, body.tool_choice, body.output_config?.effort]));
  for (const { role, content } of body.messages) add(role, content);
  return prefixes;
}

function usageOf(prefixes: Prefix[], read: number, written: number): InputUsage {
  return {
    input_tokens: (prefixes.at(-1)?.tokens ?? 0) - read - written,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
  };
}

/** The Anthropic API's documented rule: a prefix is stored only at a breakpoint, and found only from one nearby. */
export function breakpointCache({ now = (): number => 0, minimumTokens = 1024 } = {}): PromptCache {
  const usedAt = new Map<string, number>();
  const isStored = ({ hash }: Prefix): boolean => now() - (usedAt.get(hash) ?? -Infinity) < LIFETIME_MS;
  return (body) => {
    const prefixes = prefixesOf(body);
    let [read, stored] = [0, 0];
    for (const [index, prefix] of prefixes.entries()) {
      if (!prefix.isBreakpoint || prefix.tokens < minimumTokens) continue;
      const inReach = prefixes.slice(Math.max(index + 1 - LOOK_BACK_BLOCKS, 0), index + 1);
      // What an earlier breakpoint of this request has just stored is no hit.
      const hit = inReach.findLast((each) => each.tokens > stored && isStored(each));
      if (hit) read = hit.tokens;
      for (const { hash } of [hit ?? prefix, prefix]) usedAt.set(hash, now());
      stored = prefix.tokens;
    }
    return usageOf(prefixes, read, stored - read);
  };
}

/** The rule of llama.cpp with one slot, to the nearest block: it reuses what a request shares with the one before. */
export function lastContextCache(): PromptCache {
  let last: Prefix[] = [];
  return (body) => {
    const prefixes = prefixesOf(body);
    const shared = prefixes.findLast(({ hash }, index) => hash === last[index]?.hash);
    last = prefixes;
    return usageOf(prefixes, shared?.tokens ?? 0, 0);
  };
}
