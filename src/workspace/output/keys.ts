type Span = [start: number, end: number];

export interface Keys {
  secrets(): Iterable<string>;
  find(text: string): Span[];
  redact(text: string, start?: number, end?: number, spans?: Span[]): string;
}

/** A shorter start of a known key is shown at once: it is too often just the end of a word. */
const SHORTEST_HELD = 4;
const LONGEST_HELD = 16 * 1024;
/** Enough of what was shown to tell a secret by the name or the address before it. */
const CONTEXT = 300;
/** The ways in which a last word may be the start of a secret: as a token, and as a URL's password. */
const UNFINISHED = [
  /(?<![\w+/=.-])(?=[\w+/=.-]*(?:[a-zA-Z][\d_-]|[A-Z]{2}|[a-z][A-Z]))[\w+/=.-]{8,}$/,
  /(?<=:\/\/[^/:]*:)(?!\d{1,5}(?:\/|$)).+$/,
  /(?<=[?&;](?:password|pwd)=).+$/,
];

/** Hides the secrets in a stream of text, wherever its pieces are cut. */
export function createKeyHider(keys: Keys): (piece: string, isLast?: boolean) => string {
  /** The end of the text so far, and how much of that was passed on already. */
  let [text, shown] = ["", 0];
  return (piece, isLast = false) => {
    text += piece;
    const spans = keys.find(text);
    let until = text.length;
    if (!isLast) {
      const safe = until - unfinishedLength(text, keys);
      const open = spans.find(([start, end]) => start < safe && (end > safe || end === text.length));
      until = Math.max(open?.[0] ?? safe, shown, until - LONGEST_HELD);
    }
    const output = keys.redact(text, shown, until, spans);
    // A private key's lines are known by the marker above them.
    const marker = text.lastIndexOf("-----BEGIN", until);
    const kept = Math.max((marker >= 0 && until - marker < LONGEST_HELD ? marker : until) - CONTEXT, 0);
    [text, shown] = [text.slice(kept), until - kept];
    return output;
  };
}

function unfinishedLength(text: string, keys: Keys): number {
  const word = text.slice(-CONTEXT).split(/\s/).at(-1) ?? "";
  const starts = Array.from(keys.secrets(), (key) => overlap(text, key)).filter(
    (length) => length >= SHORTEST_HELD,
  );
  return Math.max(...starts, ...UNFINISHED.map((pattern) => pattern.exec(word)?.[0].length ?? 0));
}

function overlap(text: string, key: string): number {
  let length = key.length - 1;
  while (length > 0 && !text.endsWith(key.slice(0, length))) length--;
  return length;
}
