import type { EventOf } from "../transcript/events";

type Protocol = EventOf<"epoch">["provider"];

/** How Tally comes to know that a server has a quirk. */
interface Signs {
  /** The protocols that it is a quirk of. */
  of: Protocol[];
  /** It is expected at these addresses, and of these models. */
  urls?: RegExp;
  models?: RegExp;
  /** It is learnt from a refusal that says this, and the request is then made again. */
  says?: RegExp;
}

const OPENAI_AND_AZURE =
  /^https:\/\/([^/]+\.)?(api\.openai\.com|(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn))\//;
const AWS = /^https:\/\/[^/]+\.(api\.aws|amazonaws\.com)(\/|$)/;

/** All the ways in which servers depart from their protocol. An epoch logs those in force by name, so names never change. */
const QUIRKS = {
  /** Current GPT models take tools only on the Responses API. */
  "needs responses": {
    of: ["openai"],
    urls: OPENAI_AND_AZURE,
    says: /\/v1\/responses|only.{0,30}responses api/i,
  },
  /** Azure also serves other makers' models, and OpenAI a few of its own, on chat completions alone. */
  "no responses": {
    of: ["openai-responses"],
    says: /model not supported|(not supported|unsupported).{0,30}responses|not support.{0,30}responses|responses api is (not enabled|enabled only)/i,
  },
  "no reasoning": {
    of: ["openai-responses"],
    models: /gpt-[34]|-chat\b/,
    says: /encrypted content is not supported|unsupported parameter: 'reasoning(\.effort)?'/i,
  },
  /** OpenAI gives summaries only to organisations that it has verified. */
  "no reasoning summaries": { of: ["openai-responses"], says: /reasoning.summar/i },
  /** Some gateways look a reasoning item up by its id, though nothing was stored. */
  "no item ids": { of: ["openai-responses"], says: /item with id .{0,120} not found/i },
  /** Its own cache breakpoint is at the last message. That is the status block, which the next request no longer has. */
  "cache breakpoints": { of: ["openai-responses"], models: /gpt-(5\.([6-9]|\d\d)|[6-9]|[12]\d)\b/ },
  "no cache breakpoints": { of: ["openai-responses"], says: /prompt_cache_(breakpoint|options)/ },
  max_completion_tokens: { of: ["openai"], says: /use 'max_completion_tokens'/i },
  "no stream options": { of: ["openai"], says: /stream_options/ },
  "reasoning with every reply": {
    of: ["openai"],
    urls: /^https:\/\/api\.(deepseek\.com|moonshot\.(ai|cn))\//,
    models: /^deepseek-(v[4-9]|reasoner|flash|pro)[\w.-]*$/,
    says: /reasoning_content.{0,60}(must be passed back|is missing)|missing .?reasoning_content/i,
  },
  /** Gemini wants a signature even on the calls of another model. */
  "signed calls": {
    of: ["openai"],
    urls: /^https:\/\/(generativelanguage|[\w-]*aiplatform)\.googleapis\.com\//,
    says: /missing a .?thought.signature/i,
  },
  /** No user message may follow another, or a tool's result. */
  "strict roles": {
    of: ["anthropic", "openai", "openai-responses"],
    urls: /^https:\/\/(api|codestral)\.mistral\.ai\//,
    says: /roles must alternate|must alternate between|unexpected role 'user' after role 'tool'/i,
  },
  "no system role": {
    of: ["openai"],
    says: /system role not supported|developer instruction is not enabled/i,
  },
  "nine-character ids": {
    of: ["openai"],
    urls: /^https:\/\/(api|codestral)\.mistral\.ai\//,
    says: /call ids? .{0,120}length (of )?9/i,
  },
  /** Others look for the key in one header or the other, so they get both. */
  "one key header": {
    of: ["anthropic"],
    urls: AWS,
    says: /(both|only one|multiple|not).{0,80}(authorization.{0,40}x-api-key|x-api-key.{0,40}authorization)|(authorization.{0,40}x-api-key|x-api-key.{0,40}authorization).{0,80}(both|together|exclusive)/i,
  },
  /** It is told the user's workspace id, if there is one. */
  "workspace id": {
    of: ["anthropic"],
    urls: new RegExp(`^https://api\\.anthropic\\.com$|${AWS.source}`),
    says: /anthropic-workspace-id/i,
  },
} satisfies Record<string, Signs>;

export type Quirk = keyof typeof QUIRKS;

const ALL = Object.entries(QUIRKS) as [Quirk, Signs][];

/** What a request's form depends on. */
export interface Dialect {
  provider?: Protocol;
  url: string;
  quirks?: readonly string[];
}

export const has = ({ quirks }: Pick<Dialect, "quirks">, quirk: Quirk): boolean => !!quirks?.includes(quirk);

/** The protocol that is really spoken. */
export function protocolOf(dialect: Dialect): Protocol {
  const { provider = "anthropic" } = dialect;
  const prefersResponses = has(dialect, "needs responses") && !has(dialect, "no responses");
  return provider === "openai" && prefersResponses ? "openai-responses" : provider;
}

const speaks = (dialect: Dialect, { of }: Signs): boolean => of.some((each) => each === protocolOf(dialect));

/** The endpoint with the quirks that it has been found to have, those given, and those that are expected of it. */
export function withQuirks<Known extends Dialect>(
  endpoint: Known,
  model: string,
  found: readonly string[] = [],
): Known {
  const quirks = [...new Set([...(endpoint.quirks ?? []), ...found])];
  // The first in the table may change the protocol, and with it which of the others apply.
  for (const [name, signs] of ALL) {
    const isExpected = signs.urls?.test(endpoint.url) || signs.models?.test(model.toLowerCase());
    if (isExpected && !quirks.includes(name) && speaks({ ...endpoint, quirks }, signs)) quirks.push(name);
  }
  return { ...endpoint, quirks: quirks.sort() };
}

/** One that a refusal shows, and that the refused request did not allow for. */
export function quirkIn(refusal: string, dialect: Dialect): Quirk | undefined {
  return ALL.find(
    ([name, signs]) => speaks(dialect, signs) && !has(dialect, name) && signs.says?.test(refusal),
  )?.[0];
}
