export interface ModelProfile {
  /** The model's thinking is signed over all that came before it, so nothing earlier may be removed. */
  prefixBound: boolean;
  adaptiveThinking: boolean;
  maxOutputTokens: number;
  /** In tokens, for the request and the reply together. */
  contextWindow: number;
  images: boolean;
}

export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

const CLAUDE = { contextWindow: 200_000, images: true };

// The first match wins. Gateways put their own prefix on an id, and some write 4.5 for 4-5.
const PROFILES: [RegExp, Partial<ModelProfile>][] = [
  [
    /claude-3[-.](5|opus|sonnet|haiku)/,
    { prefixBound: false, adaptiveThinking: false, maxOutputTokens: 4096, ...CLAUDE },
  ],
  [
    /claude-(3[-.]7|\w+-4([-.][0-5])?(?=$|[-@]\d{8}|[-@:][a-z]))/,
    { prefixBound: false, adaptiveThinking: false, maxOutputTokens: 32_000, ...CLAUDE },
  ],
  [
    /claude-((opus|sonnet|haiku)-(4[-.]\d|5([-.][0-4])?)|(fable|mythos)-5([-.]0)?)(?=$|[-@]\d{8}|[-@:][a-z])/,
    { prefixBound: false, adaptiveThinking: true, maxOutputTokens: 64_000, ...CLAUDE },
  ],
  [
    /claude-/,
    {
      prefixBound: true,
      adaptiveThinking: true,
      maxOutputTokens: 64_000,
      ...CLAUDE,
      contextWindow: 1_000_000,
    },
  ],
  // OpenAI's list of models gives no sizes. These are the least of each family.
  [/(^|\/)(gpt-4o|gpt-[5-9][\d.]*-chat)/, { maxOutputTokens: 16_384, images: true }],
  [
    /(^|\/)(gpt-(4\.1|[5-9])|o3(?!-mini)|o4)\b/,
    { maxOutputTokens: 32_000, contextWindow: 200_000, images: true },
  ],
];
const OTHER: ModelProfile = {
  prefixBound: false,
  adaptiveThinking: false,
  maxOutputTokens: 8192,
  contextWindow: 128_000,
  images: false,
};

export function profileOf(model: string, overrides: Partial<ModelProfile> = {}): ModelProfile {
  const known = PROFILES.find(([pattern]) => pattern.test(model.toLowerCase()))?.[1];
  return { ...OTHER, ...known, ...overrides };
}

export function requestParams(profile: ModelProfile, effort?: Effort): Record<string, unknown> {
  return {
    max_tokens: profile.maxOutputTokens,
    ...(profile.adaptiveThinking && { thinking: { type: "adaptive", display: "summarized" } }),
    ...(effort && { output_config: { effort } }),
  };
}
