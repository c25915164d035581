import fc from "fast-check";

/** From 0 to 1, evenly: fast-check's own integers favour the ends of their range. */
export const share = fc.noBias(fc.nat(99_999)).map((count) => count / 100_000);
export const pick = (items, at) => items[Math.floor(at * items.length)];

const inText = (change) => (text, at, _, piece) => {
  const index = Math.floor(at * (text.length + 1));
  return change(text.slice(0, index), text.slice(index), piece);
};
const inLines = (change) => (text, at, other) => {
  const lines = text.split("\n");
  return change(lines, Math.floor(at * lines.length), Math.floor(other * lines.length)).join("\n");
};

const SLIPS = {
  insert: inText((before, after, piece) => before + piece + after),
  overtype: inText((before, after, piece) => before + piece + after.slice(1)),
  erase: inText((before, after) => before + after.slice(1)),
  cut: inText((before) => before),
  dropLine: inLines((lines, at) => lines.toSpliced(at, 1)),
  repeatLine: inLines((lines, at, to) => lines.toSpliced(to, 0, lines[at])),
  moveLine: inLines((lines, at, to) => lines.toSpliced(at, 1).toSpliced(to, 0, lines[at])),
};

/** Lists of slips for `damage`. What is typed in is one of `pieces`. */
export function slips(pieces, { minLength = 1, maxLength = 3 } = {}) {
  const kind = fc.constantFrom("insert", "insert", "overtype", ...Object.keys(SLIPS));
  const slip = fc.tuple(fc.noBias(kind), share, share, fc.noBias(fc.constantFrom(...pieces)));
  return fc.array(slip, { minLength, maxLength });
}

export const damage = (text, list) =>
  list.reduce((damaged, [kind, ...where]) => SLIPS[kind](damaged, ...where), text).toWellFormed();

/** One of `texts`, a little damaged. */
export const damaged = (texts, pieces, counts = undefined) =>
  fc.tuple(texts, slips(pieces, counts)).map(([text, list]) => damage(text, list));

export const YAML_PIECES = [
  ..." \t\n:#-'\"[]{},&*!|>?%\\x1“”：\u00a0\u2028",
  ": ",
  " #",
  "- ",
  "\n  ",
  "&a ",
  "*a",
];

/** As Notepad once saved it. */
export const asWindowsText = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
