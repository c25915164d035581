/** Below this, Tally's own instructions and tools leave little room for work. */
export const LEAST_USEFUL_WINDOW = 16_384;

/** The shares of the context window, in tokens. */
export interface Window {
  tokens: number;
  /** A larger request is compacted first. */
  compactAbove: number;
  compactTo: number;
  /** Always left free for the reply. */
  reply: number;
  /** The results of one reply's calls. */
  round: number;
  /** Skills that are attached again after a compaction. */
  skills: number;
  /** Records that retrieval brings back. */
  hits: number;
  factsSummary: number;
  narrative: number;
}

export function windowOf(tokens: number, maxOutputTokens: number): Window {
  const share = (part: number, least = 0, most = Infinity): number =>
    Math.floor(Math.min(Math.max(tokens * part, least), most));
  return {
    tokens,
    compactAbove: share(0.8),
    compactTo: share(0.5),
    reply: share(1 / 8, 0, maxOutputTokens),
    round: share(1 / 4),
    skills: share(1 / 8, 0, 50_000),
    hits: share(1 / 10, 0, 8000),
    factsSummary: share(1 / 10, 400, 8000),
    narrative: share(1 / 24, 200, 2000),
  };
}

/** Some servers refuse a request whose `max_tokens` would not fit behind it, and its size is partly a guess. */
export function replyRoom(window: Window, requestSize: number, maxOutputTokens: number): number {
  return Math.max(Math.min(Math.floor((window.tokens - requestSize) / 2), maxOutputTokens), window.reply, 1);
}
