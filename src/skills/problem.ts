/** From zero, in UTF-16 units, as editors count. It is the same whatever the file's line ends are. */
interface Position {
  line: number;
  character: number;
}

export interface Range {
  start: Position;
  end: Position;
}

/** Puts `text` in place of `range`. */
export interface Fix {
  title: string;
  range: Range;
  text: string;
}

export interface Problem {
  rule: string;
  severity: "error" | "warning" | "hint";
  message: string;
  range: Range;
  fix?: Fix;
  /** A fix that moves a file or a folder. */
  rename?: { title: string; from: string; to: string };
}

export const FILE_START: Range = { start: { line: 0, character: 0 }, end: { line: 0, character: 0 } };

/** `text` has `\n` line ends. */
export function applyFix(text: string, { range, text: replacement }: Fix): string {
  const offsetOf = ({ line, character }: Position): number =>
    text.split("\n", line).join("").length + line + character;
  return text.slice(0, offsetOf(range.start)) + replacement + text.slice(offsetOf(range.end));
}

/** Turns offsets in `text`, whose lines end in `\n`, into ranges. It reads no further than it is asked to. */
export function rangesIn(text: string): (start: number, end: number) => Range {
  const lineStarts = [0];
  let next = text.indexOf("\n");

  function positionOf(offset: number): Position {
    for (; next !== -1 && next < offset; next = text.indexOf("\n", next + 1)) lineStarts.push(next + 1);
    let line = 0;
    for (let beyond = lineStarts.length; beyond - line > 1;) {
      const middle = (line + beyond) >> 1;
      if ((lineStarts[middle] ?? 0) <= offset) line = middle;
      else beyond = middle;
    }
    return { line, character: offset - (lineStarts[line] ?? 0) };
  }

  return (start, end) => ({ start: positionOf(start), end: positionOf(end) });
}
