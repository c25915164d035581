export interface Keys {
  /** The model keys. */
  secrets(): Iterable<string>;
  redact(text: string): string;
}

/** A shorter start of a key is shown at once: it is too often just the end of a word. */
const SHORTEST_HELD = 4;

/** Hides the keys in a stream of text, wherever its pieces are cut. */
export function createKeyHider(keys: Keys): (piece: string, isLast?: boolean) => string {
  /** The end of the text so far, if a key starts like that, and the part of it that was passed on already. */
  let [start, shown] = ["", ""];
  return (piece, isLast = false) => {
    const text = keys.redact(start + piece);
    const from = text.startsWith(shown) ? shown.length : 0;
    const length = Math.max(0, ...[...keys.secrets()].map((key) => overlap(text, key)));
    const cut = text.length - length;
    const until = isLast || length < SHORTEST_HELD ? text.length : Math.max(cut, from);
    [start, shown] = [text.slice(cut), text.slice(cut, until)];
    return text.slice(from, until);
  };
}

function overlap(text: string, key: string): number {
  let length = key.length - 1;
  while (length > 0 && !text.endsWith(key.slice(0, length))) length--;
  return length;
}
