const PLAIN = /^(?![-?:,[\]{}#&*!|>'"%@`])(?!.*(:\s|\s#|:$)).*$/;
const DOUBLE_QUOTED = /^"([^"\\\n]|\\["\\])*"$/;
const SINGLE_QUOTED = /^'([^'\n]|'')*'$/;
const WORD_LIST = /^\[\w[\w./-]*((, ?| )\w[\w./-]*)*\]$/;

/**
 * The value that follows a key's colon, if it has one of the forms that leave no doubt: a line of text, a block
 * of even lines, or a flat map. Most do, and the YAML parser would double the time of a large scan.
 */
export function readSimply(source: string, margin: number): string | undefined {
  // JavaScript takes more characters for spaces than YAML does.
  if (/[^\S \n]/.test(source)) return undefined;
  const [first = "", ...below] = source.split("\n");
  const head = first.trim();
  if (below.length === 0) return readLine(head);
  const indent = below[0]?.search(/\S/) ?? -1;
  if (indent <= margin || below.some((line) => line.search(/\S/) !== indent || /\s$/.test(line)))
    return undefined;
  const lines = below.map((line) => line.slice(indent));
  if (/^[>|][-+]?$/.test(head)) return lines.join(head.startsWith(">") ? " " : "\n");
  const pairs = lines.map((line) => /^([\w-]+): +(.+)$/.exec(line) ?? []);
  const isFlatMap =
    head === "" &&
    new Set(pairs.map(([, key]) => key)).size === pairs.length &&
    pairs.every(([, , value]) => value && (WORD_LIST.test(value) || readLine(value) !== undefined));
  return isFlatMap ? lines.join(" ") : undefined;
}

function readLine(typed: string): string | undefined {
  if (DOUBLE_QUOTED.test(typed)) return typed.slice(1, -1).replace(/\\(.)/g, "$1");
  if (SINGLE_QUOTED.test(typed)) return typed.slice(1, -1).replaceAll("''", "'");
  return PLAIN.test(typed) ? typed : undefined;
}
