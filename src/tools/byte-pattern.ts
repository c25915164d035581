import { compilePattern } from "../rules/pattern";
import { encodeText } from "../workspace/encoding";

const COUNT = String.raw`(?:0|[1-9]\d*)`;
const TOKEN = new RegExp(
  [
    String.raw`\\Q(?<quoted>.*?)(?:\\E|$)`,
    String.raw`(?<group>\(\?(?:P?<\w+>|[a-zA-Z-]*:))`,
    String.raw`(?<flags>\(\?[a-zA-Z-]*\))`,
    String.raw`(?<operator>[()|*+?]|\{${COUNT}(?:,${COUNT}?)?\})`,
    String.raw`(?<anchor>[$^]|\\[AzbB])`,
    String.raw`(?<set>\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\\[pPx]\{[^}]*\}|\\(?:[pP].|x..|[0-7]{1,3}|.))`,
    ".",
  ].join("|"),
  "gsu",
);
const MAY_LEAVE_ASCII = /^\.$|\^|\\[DSWpPx0-7]|[^\0-\x7f]/;
/** One character that is not ASCII, in any of `ENCODINGS`. */
const ANY_OTHER = String.raw`[\x80-\xff][\x40-\xff]{0,3}`;
/** ripgrep turns UTF-16 into UTF-8 by itself. */
const ENCODINGS = ["utf-8", "gbk", "windows-1252", "latin1"];

/**
 * A ripgrep pattern over bytes that matches wherever this valid RE2 pattern would match the decoded line. It may
 * match more. Passing the pattern as it is would miss files that are not UTF-8, and the two dialects differ.
 */
export async function bytePattern(pattern: string): Promise<string> {
  const parts = [/\(\?[a-zA-Z]*i/.test(pattern) ? "(?i-u)" : "(?-u)"];
  for (const { 0: token, groups = {} } of pattern.matchAll(TOKEN)) {
    if (groups.flags) continue;
    if (groups.group) parts.push("(?:");
    else if (groups.operator) parts.push(token);
    // What lies next to a match may be a hidden key, which must not decide whether the file is searched.
    else if (groups.anchor) parts.push("(?:)");
    else if (groups.set) parts.push(setOf(token));
    else for (const character of groups.quoted ?? token) parts.push(await literalOf(character));
  }
  return parts.join("");
}

function setOf(token: string): string {
  const set = compilePattern(token);
  const codes = Array.from({ length: 128 }, (_, code) => code);
  const ascii = codes.filter((code) => code !== 0 && code !== 10 && set.test(String.fromCharCode(code)));
  // Runs become ranges, which keeps the command line short.
  const ranges = ascii
    .map((code, index) =>
      ascii[index - 1] === code - 1 && ascii[index + 1] === code + 1 ? "-" : hex([code]),
    )
    .join("")
    .replace(/-+/g, "-");
  const choices = [ranges && `[${ranges}]`, (!ranges || MAY_LEAVE_ASCII.test(token)) && ANY_OTHER];
  return `(?:${choices.filter(Boolean).join("|")})`;
}

async function literalOf(character: string): Promise<string> {
  if (character < "\x80") return hex([character.charCodeAt(0)]);
  const forms = new Set<string>();
  for (const text of [character, character.toLowerCase(), character.toUpperCase()]) {
    for (const encoding of ENCODINGS)
      forms.add(hex((await encodeText(text, { encoding, bom: false })) ?? []));
  }
  return `(?:${[...forms].filter(Boolean).join("|")})`;
}

function hex(bytes: Iterable<number>): string {
  return Array.from(bytes, (byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("");
}
