/** Longer than any mark that a traced line writes. */
const LONGEST_MARK = 512 * 1024;

export interface MarkListener {
  onBytes(bytes: Buffer): void;
  onMark(fields: string[]): void;
}

/**
 * Takes the marks of a traced line out of its output, wherever the pieces are cut. A mark is `token`, its fields and
 * `token.`, each between NULs, which no word of a command can hold.
 */
export function createMarkSplitter(
  token: string,
  listener: MarkListener,
): (piece: Buffer, isLast?: boolean) => void {
  const [opening, closing] = [Buffer.from(`\0${token}\0`), Buffer.from(`\0${token}.\0`)];
  let held: Buffer = Buffer.alloc(0);

  function unfinishedLength(bytes: Buffer): number {
    const end = bytes.subarray(-opening.length + 1);
    const start = end.lastIndexOf(0);
    return start !== -1 && opening.subarray(0, end.length - start).equals(end.subarray(start))
      ? end.length - start
      : 0;
  }

  return (piece, isLast = false) => {
    let rest = held.length > 0 ? Buffer.concat([held, piece]) : piece;
    for (;;) {
      const start = rest.indexOf(opening);
      const end = start === -1 ? -1 : rest.indexOf(closing, start + opening.length);
      const isOpen = start !== -1 && rest.length - start < LONGEST_MARK;
      const plain = end !== -1 || isOpen ? start : rest.length - (isLast ? 0 : unfinishedLength(rest));
      if (plain > 0) listener.onBytes(rest.subarray(0, plain));
      if (end === -1) return void (held = rest.subarray(plain));
      listener.onMark(rest.toString("utf8", start + opening.length, end).split("\0"));
      rest = rest.subarray(end + closing.length);
    }
  };
}
