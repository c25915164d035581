import type { ChatEvent } from "./events";

export interface OnDemand<Parts> {
  /** Reading any of them catches all up. From then on they follow each event at once, so they may be held on to. */
  parts: Parts;
  fold: (event: ChatEvent) => void;
}

/** For folds that only a request needs: a long chat that is opened to be read does not wait for them. */
export function foldOnDemand<Parts extends object>(
  parts: Parts,
  fold: (event: ChatEvent) => void,
): OnDemand<Parts> {
  let waiting: ChatEvent[] | undefined = [];
  function catchUp(): Parts {
    const missed = waiting;
    waiting = undefined;
    missed?.forEach((event) => fold(event));
    return parts;
  }
  const getters = Object.keys(parts).map(
    (name) => [name, { get: () => catchUp()[name as keyof Parts], enumerable: true }] as const,
  );
  return {
    parts: Object.defineProperties({}, Object.fromEntries(getters)) as Parts,
    fold: (event) => (waiting ? void waiting.push(event) : fold(event)),
  };
}
