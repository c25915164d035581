import { quote } from "../text/quote";
import { ToolError } from "./tool";

const OPENER = String.raw`(?:\/\/|#|\{?\/\*|<!--|--|\.{3}|…|[[(])`;
const REMARKS = [
  String.raw`(?:rest|remainder|everything else|all else)\b.{0,30}\b(?:unchanged|same|as before|as is|omitted)`,
  String.raw`rest of (?:the |your )?(?:file|code|class|function|component|implementation)`,
  String.raw`(?:existing|previous|original|unchanged) code`,
  String.raw`(?:remains?|stays?) (?:unchanged|the same)`,
  String.raw`(?:other|remaining|existing) (?:methods|functions|imports|tests|cases)\W*(?:\.{3}|…|unchanged|here)`,
  String.raw`omitted for brevity`,
];
const ELISION = new RegExp(String.raw`^[ \t]*${OPENER}.{0,20}\b(?:${REMARKS.join("|")}).*$`, "gim");

/** Refuses new text that drops lines and brings a remark such as "rest unchanged". */
export function requireNoElision(before: string, after: string, fix: string): void {
  const remark = after.match(ELISION)?.find((line) => !before.includes(line.trim()));
  if (!remark) return;
  const linesOf = (text: string): string[] => text.split("\n").map((line) => line.trim());
  const kept = new Set(linesOf(after));
  if (linesOf(before).every((line) => !line || kept.has(line))) return;
  const message = `The new text has ${quote(remark.trim())} in place of code, which would be lost.`;
  throw new ToolError("invalid_input", message, fix);
}
