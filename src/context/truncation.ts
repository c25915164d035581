import type { Message } from "../models/model";
import { promptTokens } from "../models/price";
import type { ChatEvent, Usage } from "../transcript/events";
import { withoutThinking } from "./messages";
import { IMAGE_TOKENS, messageTokens } from "./size";

/** The least and the most that a tokenizer makes of our estimate of English or code. */
const LEAST_SCALE = 0.7;
const MOST_SCALE = 2.5;
/** Other scripts cost far less than their estimate in some tokenizers: this much for each byte past a character's first. */
const DOUBT_PER_BYTE = 0.4;
/** A new status block and a template's marks can move a figure by this much. */
const NOISE_TOKENS = 100;
const SMALLEST_GUESSED_WINDOW = 2048;
/** A server that drops whole messages stays about this close to its window. */
const NEARLY_FULL = 0.75;

/** The last request in `events`, whose reply is not among them yet, and the server's figures for it. */
export interface Answered {
  events: readonly ChatEvent[];
  messages: Message[];
  usage?: Usage;
}

/**
 * The size of the window, if the server cut the request to fit it without saying so. `loaded` is the window that the
 * server admits to. A low figure alone proves nothing, as some servers count only the tokens that they had not cached.
 */
export function windowThatCut({ events, messages, usage }: Answered, loaded?: number): number | undefined {
  const counted = usage ? promptTokens(usage) : 0;
  const estimate = estimateBefore(events, Infinity);
  const earlier = earlierInEpoch(events);
  const [before, added] = [earlier?.counted ?? 0, estimate - (earlier?.estimate ?? 0)];
  const newFrom = earlier ? messages.findLastIndex(({ role }) => role === "assistant") : 0;
  const leastAdded = (): number => leastOf(added, messages.slice(newFrom));

  if (loaded) {
    const isFull = counted === loaded || counted === loaded - 1;
    const fallsShort = (): boolean => (counted || loaded) + NOISE_TOKENS < before + leastAdded();
    return isFull || (counted < loaded && before + added > loaded && fallsShort()) ? loaded : undefined;
  }

  // Behind a gateway only the figures tell: they stop at a round number, or just under it, as the requests grow.
  const window = 2 ** Math.ceil(Math.log2(counted));
  if (window < SMALLEST_GUESSED_WINDOW || usage?.cacheRead) return undefined;
  const isMoreThanWhatIsNew = counted > added * MOST_SCALE + NOISE_TOKENS;
  const isStuck =
    counted > window * NEARLY_FULL &&
    before >= counted &&
    before <= window &&
    isMoreThanWhatIsNew &&
    leastAdded() > NOISE_TOKENS;
  return (counted === window || isStuck) && leastOf(estimate, messages) > window ? window : undefined;
}

/** An image may cost next to nothing, and many templates leave out earlier thinking. */
function leastOf(estimate: number, messages: Message[]): number {
  let doubtful = 0;
  for (const message of messages) {
    const json = JSON.stringify(withoutThinking(message));
    doubtful += messageTokens(message) - messageTokens(withoutThinking(message));
    doubtful += (json.split('{"type":"image"').length - 1) * IMAGE_TOKENS;
    doubtful += (Buffer.byteLength(json) - json.length) * DOUBT_PER_BYTE;
  }
  return (estimate - doubtful) * LEAST_SCALE;
}

function estimateBefore(events: readonly ChatEvent[], seq: number): number {
  const request = events.findLast((event) => event.type === "request" && event.seq < seq);
  return (request?.type === "request" && request.estimate) || 0;
}

function earlierInEpoch(events: readonly ChatEvent[]): { estimate: number; counted: number } | undefined {
  const reply = events.findLast(
    (event) => event.type === "epoch" || (event.type === "reply" && !event.discarded),
  );
  if (reply?.type !== "reply" || !reply.usage) return undefined;
  return { estimate: estimateBefore(events, reply.seq), counted: promptTokens(reply.usage) };
}
