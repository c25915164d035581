const UNSAFE = /[<＜﹤‹〈〈⟨\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
/** Printable ASCII but for `"`, `<` and the backslash: most names, which need no escaping. */
const PLAIN = /^[ !#-;=-[\]-~]*$/;
const QUOTED = /"((?:[^"\\\n]|\\["\\bfnrt]|\\u[0-9a-f]{4})*)"/g;

/**
 * A name that the harness did not choose, as a JSON string on one line that cannot open a tag.
 * Past `maxLength` (counted after escaping) the middle gives way, as paths and commands differ at the end.
 */
export function quote(name: string, maxLength = 80): string {
  if (name.length <= maxLength && PLAIN.test(name)) return `"${name}"`;
  const ends = name.length > 4 * maxLength ? name.slice(0, 2 * maxLength) + name.slice(-2 * maxLength) : name;
  const pieces = Array.from(ends.toWellFormed(), escape);
  const whole = pieces.join("");
  if (whole.length <= maxLength) return `"${whole}"`;
  const head = take(pieces, Math.ceil(maxLength / 2)).join("");
  const tail = take(pieces.reverse(), maxLength - head.length - 1).reverse();
  return `"${head}…${tail.join("")}"`;
}

/** For names that must be told apart whatever their length. */
export function quoteWhole(name: string): string {
  return quote(name, Infinity);
}

/**
 * A sentence of Tally's own for a person to read: the names that `quote` put in it lose their escapes. Not for a file,
 * a command or a reply, whose backslashes are their own.
 */
export function readable(sentence: string): string {
  return sentence.replace(QUOTED, (_, escaped: string) => {
    const name = escaped.replace(/\\u....|\\./g, (each) => JSON.parse(`"${each}"`) as string);
    return `"${visible(name.replace(/\r?\n|[\p{Zl}\p{Zp}]/gu, "↵"))}"`;
  });
}

function escape(character: string): string {
  return JSON.stringify(character)
    .slice(1, -1)
    .replace(UNSAFE, (unsafe) =>
      unsafe
        .split("")
        .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
        .join(""),
    );
}

function take(pieces: string[], room: number): string[] {
  const end = pieces.findIndex((piece) => (room -= piece.length) < 0);
  return end === -1 ? pieces : pieces.slice(0, end);
}

/** Shows the characters that could hide or reorder what a person is asked to approve, or drive a terminal. */
export function visible(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    (hidden) => `\\u${hidden.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
