import { catalogued } from "./catalogue";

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

// No catalogue says how a model thinks. The first match wins. Gateways put their own prefix on an id, and some write 4.5 for 4-5.
const THINKING: [RegExp, Partial<ModelProfile>][] = [
  [/claude-(3[-.]|\w+-4([-.][0-5])?(?=$|[-@]\d{8}|[-@:][a-z]))/, {}],
  [
    /claude-((opus|sonnet|haiku)-(4[-.]\d|5([-.][0-4])?)|(fable|mythos)-5([-.]0)?)(?=$|[-@]\d{8}|[-@:][a-z])/,
    { adaptiveThinking: true },
  ],
  [/claude-/, { prefixBound: true, adaptiveThinking: true }],
];
/** For a model that is newer than the catalogue, or older: the least of its family. */
const FAMILIES: [RegExp, Partial<ModelProfile>][] = [
  [/claude-3/, { maxOutputTokens: 4096, contextWindow: 200_000, images: true }],
  [/claude-|(^|\/)(gpt-[5-9]|gemini-)/, { maxOutputTokens: 32_000, contextWindow: 200_000, images: true }],
];
const MOST_GUESSED_OUTPUT = 32_768;
const OTHER: ModelProfile = {
  prefixBound: false,
  adaptiveThinking: false,
  maxOutputTokens: 8192,
  contextWindow: 128_000,
  images: false,
};

/** What the model's id says of it. `url` is its server, which the catalogue may have other limits for. */
export function profileOf(model: string, overrides: Partial<ModelProfile> = {}, url?: string): ModelProfile {
  const [thinking, family] = [THINKING, FAMILIES].map(
    (table) => table.find(([pattern]) => pattern.test(model.toLowerCase()))?.[1],
  );
  const least = { ...OTHER, ...thinking, ...family };
  const {
    contextWindow = least.contextWindow,
    maxOutputTokens = least.maxOutputTokens,
    images = least.images,
  } = catalogued(model, url);
  return { ...least, contextWindow, maxOutputTokens, images, ...overrides };
}

/** For a model that is in no list. A server that names a large window mostly lets a reply have a good part of it. */
export function outputLimitIn(contextWindow: number): number {
  return Math.max(Math.min(Math.floor(contextWindow / 4), MOST_GUESSED_OUTPUT), OTHER.maxOutputTokens);
}

export function requestParams(profile: ModelProfile, effort?: Effort): Record<string, unknown> {
  return {
    max_tokens: profile.maxOutputTokens,
    ...(profile.adaptiveThinking && { thinking: { type: "adaptive", display: "summarized" } }),
    ...(effort && { output_config: { effort } }),
  };
}
