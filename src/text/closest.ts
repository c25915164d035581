import { distance } from "fastest-levenshtein";

/** From 0 (nothing in common) to 1 (the same but for letter case). */
export function similarity(a: string, b: string): number {
  const [left, right] = [a.slice(0, 300).toLowerCase(), b.slice(0, 300).toLowerCase()];
  return 1 - distance(left, right) / Math.max(left.length, right.length, 1);
}

/** The candidate with the best score, if it is good enough to suggest. */
export function bestOf<Candidate>(
  candidates: Iterable<Candidate>,
  score: (candidate: Candidate) => number,
): Candidate | undefined {
  let best: Candidate | undefined;
  let bestScore = 0.5;
  for (const candidate of candidates) {
    const value = score(candidate);
    if (value > bestScore) [best, bestScore] = [candidate, value];
  }
  return best;
}

export function closest(wanted: string, candidates: Iterable<string>): string | undefined {
  return bestOf(candidates, (candidate) => similarity(wanted, candidate));
}

/** From 0 to 1: the share of words that two titles have in common. */
export function sharedWords(a: string, b: string): number {
  const [left, right] = [stemsOf(a), stemsOf(b)];
  return (2 * [...left].filter((stem) => right.has(stem)).length) / Math.max(left.size + right.size, 1);
}

const FILLER = /^(a|an|the|to|in|of|for|on|and|with)$/;

function stemsOf(text: string): Set<string> {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set(
    words.filter((word) => !FILLER.test(word)).map((word) => word.replace(/(?<=...)(ing|ed|s)$/, "")),
  );
}
