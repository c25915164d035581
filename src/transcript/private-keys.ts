export type Span = [start: number, end: number];

/** How far from a secret the text may lie that shows it to be one. The longest private keys are shorter. */
export const REACH = 16 * 1024;

const MARKER = /-----(BEGIN|END) ?[A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----|Private-(Lines|MAC): /g;
const BASE64 = String.raw`(?:[A-Za-z\d+/=]|\\/)`;
const FULL_LINE = new RegExp(`${BASE64}{40,}(?: ${BASE64}+)*|(?<=^ *)${BASE64}{16,}$`);
const LAST_WORD = new RegExp(String.raw`(?<!${BASE64})(?<!-----[A-Z\d ]*)${BASE64}+(?=["'\x60,;\s+]*$)`);
/** After the first marker, an encrypted key names its cipher. */
const MAX_HEADER_LINES = 5;
/** A key ends in a short line, and a PGP key in a checksum after that. */
const MAX_SHORT_LINES = 2;

interface Line {
  start: number;
  text: string;
}

/**
 * The lines of each private key, one span a line, so that line numbers hold. Either marker is enough, as output is
 * often cut, and a line may carry a prefix such as a diff's or grep's.
 */
export function findPrivateKeys(text: string): Span[] {
  const markers = [...text.matchAll(MARKER)].map(({ 0: marker, 1: pem, 2: putty, index }) => ({
    start: index,
    end: index + marker.length,
    opens: pem === "BEGIN" || putty === "Lines",
  }));
  return markers.flatMap(({ start, end, opens }, index) => {
    const [previous, next] = [markers[index - 1], markers[index + 1]];
    if (opens) {
      const lines = linesOf(text, end, Math.min(next?.start ?? text.length, end + REACH));
      const isAdded = text[start - 1] === "+";
      return bodyOf(lines, MAX_HEADER_LINES).map(([from, to]): Span => [
        from + Number(isAdded && text[from] === "+"),
        to,
      ]);
    }
    if (previous?.opens && start - previous.end < REACH) return [];
    const lines = linesOf(text, Math.max(previous?.end ?? 0, start - REACH), start).reverse();
    const isKey = lines.slice(0, MAX_SHORT_LINES + 2).some((line) => /[A-Za-z\d+/]{60}/.test(line.text));
    return isKey ? bodyOf(lines, 0) : [];
  });
}

/** Those that are not blank. In JSON and in source code, line ends are escapes. */
function linesOf(text: string, start: number, end: number): Line[] {
  const parts = text.slice(start, end).split(/(\r?\n|\r|(?<!\\)(?:\\+[rn])+)/);
  return parts.flatMap((part, index) => {
    start += part.length;
    return index % 2 === 0 && /[A-Za-z\d=]/.test(part) ? [{ start: start - part.length, text: part }] : [];
  });
}

/** The full lines, and the few short ones that lie between them or next to a marker. */
function bodyOf(lines: Line[], headerLines: number): Span[] {
  const spanOf = ({ start, text }: Line, pattern: RegExp): Span[] => {
    const found = pattern.exec(text);
    return found ? [[start + found.index, start + found.index + found[0].length]] : [];
  };
  const body: Span[] = [];
  let short: Line[] = [];
  for (const line of lines) {
    const full = spanOf(line, FULL_LINE);
    const isHeader = body.length === 0 && headerLines > 0;
    if (full.length > 0) {
      body.push(...(isHeader ? [] : short.flatMap((each) => spanOf(each, LAST_WORD))), ...full);
      short = [];
    } else if (short.push(line) > (isHeader ? headerLines : MAX_SHORT_LINES + 1)) return body;
  }
  return body.length > 0 && headerLines > 0
    ? [...body, ...short.flatMap((each) => spanOf(each, LAST_WORD))]
    : body;
}
