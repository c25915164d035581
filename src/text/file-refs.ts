/** Text that may name a file, and a place in it. Lines and columns count from 1. */
export interface FileRef {
  path: string;
  line?: number;
  column?: number;
  lastLine?: number;
}

const MAX_LENGTH = 400;
const MAX_REFS = 200;
const REF =
  /^(?<path>(?:[a-z]:(?=[\\/]))?[^:#\p{Cc}]+)(?:(?::|#L)(?<line>\d{1,9})(?::(?<column>\d{1,9})|[-–]L?(?<lastLine>\d{1,9}))?)?$/iu;
// ASCII only, as Chinese and Japanese put no space around a path. Other names need backticks.
const IN_PROSE = /(?:\b[a-z]:(?=[\\/]))?[\w./\\@+-]*[\w](?:(?::|#L)\d+(?::\d+|[-–]L?\d+)?)?|[./\\@+-]+/gi;

/** Reads `src/a.ts`, `src/a.ts:3`, `src/a.ts:3:14`, `src/a.ts:3-9` and `src/a.ts#L3-L9`. */
export function parseFileRef(text: string): FileRef | undefined {
  const { path, ...place } = (text.length <= MAX_LENGTH && REF.exec(text)?.groups) || {};
  if (!path || /^[\\/]{2}/.test(path) || !/\p{L}/u.test(path)) return undefined;
  if (!place.line && !/[./\\][\p{L}\p{N}]/u.test(path)) return undefined;
  const numbers = Object.entries(place).flatMap(([name, digits]) =>
    digits ? [[name, Number(digits)] as const] : [],
  );
  return { path, ...Object.fromEntries(numbers) };
}

/** All of `text`, cut around what may name a file. */
export function splitAtFileRefs(text: string): { text: string; ref?: FileRef }[] {
  const pieces = [];
  let [end, refs] = [0, 0];
  for (const { 0: word, index } of text.matchAll(IN_PROSE)) {
    const ref = parseFileRef(word);
    if (!ref) continue;
    pieces.push({ text: text.slice(end, index) }, { text: word, ref });
    end = index + word.length;
    if (++refs === MAX_REFS) break;
  }
  return [...pieces, { text: text.slice(end) }];
}

/** A place as a program that ran in this folder wrote it. */
export function placeIn(folder: string, place = ""): FileRef | undefined {
  const ref = parseFileRef(place);
  return ref && folder !== "." && !/^([\\/]|[a-z]:)/i.test(ref.path)
    ? { ...ref, path: `${folder}/${ref.path}` }
    : ref;
}
