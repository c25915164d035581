/* eslint-disable no-control-regex */
/** CSI, then the strings (OSC, DCS and their kin), then the short escapes. None spans lines. */
const SEQUENCE =
  /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)|\x1b[ -/]*[0-~]/g;
/** The start of a sequence, or of a CRLF, whose end has yet to come. */
const UNFINISHED =
  /(?:\x1b\[[0-?]{0,64}[ -/]?|\x1b[\]PX^_][^\x07\x1b\x9c\n]{0,4000}\x1b?|\x1b[ -/]?|\r{1,8})$/;
const LONGEST_UNFINISHED = 4096;
const CONTROL = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff]+/g;

/**
 * Leaves no control character but tab, line feed and a lone carriage return, wherever the pieces are cut.
 * So a sequence that is not recognised loses its power all the same. NULs leave a sign, as they divide
 * the names that `find -print0` gives.
 */
export function createControlStripper(): (piece: string, isLast?: boolean) => string {
  let held = "";
  return (piece, isLast = false) => {
    const text = held + piece;
    held = isLast ? "" : (UNFINISHED.exec(text.slice(-LONGEST_UNFINISHED))?.[0] ?? "");
    const ready = text.slice(0, text.length - held.length);
    const plain =
      ready.search(CONTROL) === -1
        ? ready
        : ready.replace(SEQUENCE, "").replace(/\0+/g, "␀").replace(CONTROL, "");
    return plain.includes("\r") ? plain.replace(/\r+/g, "\r").replaceAll("\r\n", "\n") : plain;
  };
}
