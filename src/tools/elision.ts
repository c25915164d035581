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
const COMMENT = String.raw`^[ \t]*(?:\/\/+|#+|\{?\/\*+|<!--|--|;+|%+)`;
const ANY_COMMENT = new RegExp(COMMENT);
/** `// ...`, alone or before words in any language. */
const ELLIPSIS = new RegExp(String.raw`${COMMENT}[ \t(（[]*(?:\.{3}|…|⋯|。{3}).*$`, "gm");
/** An example in a manual may hold an ellipsis too, so it counts only where this many lines go. */
const LINES_BEHIND_ELLIPSIS = 5;

/** A loss below both of these is never refused. */
const SMALL_LOSS = { lines: 15, bytes: 1000 };
const MAX_LOST_SHARE = { plain: 0.4, besideComment: 0.1 };

/** Refuses new text that drops lines and brings a remark such as "rest unchanged". */
export function requireNoElision(before: string, after: string, fix: string): void {
  const kept = new Set(linesOf(after));
  const dropped = linesOf(before).filter((line) => !kept.has(line)).length;
  const remarks = [
    ...((dropped > 0 && after.match(ELISION)) || []),
    ...((dropped >= LINES_BEHIND_ELLIPSIS && after.match(ELLIPSIS)) || []),
  ];
  const remark = remarks.find((line) => !before.includes(line.trim()));
  if (!remark) return;
  const message = `The new text has ${quote(remark.trim())} in place of code, which would be lost.`;
  throw new ToolError("invalid_input", message, fix);
}

/** Refuses a file's new text by how much smaller it is, so that no wording needs to be recognised. */
export function requireNoLargeCut(before: string, after: string): void {
  const [old, lines] = [linesOf(before), linesOf(after)];
  // In bytes and without white space, so that neither a translation nor a new layout looks like a cut.
  const sizeOf = (text: string): number => Buffer.byteLength(text.replace(/\s+/g, ""));
  const size = sizeOf(before);
  const lost = size - sizeOf(after);
  if (old.length - lines.length < SMALL_LOSS.lines && lost < SMALL_LOSS.bytes) return;
  // A new comment with only old lines around it probably stands for the code that is gone.
  const known = new Set([...old, undefined]);
  const hasLoneComment = lines.some(
    (line, at) =>
      ANY_COMMENT.test(line) && !known.has(line) && known.has(lines[at - 1]) && known.has(lines[at + 1]),
  );
  if (lost <= size * MAX_LOST_SHARE[hasLoneComment ? "besideComment" : "plain"]) return;
  throw new ToolError(
    "invalid_input",
    `Nothing was written: ${Math.floor((100 * lost) / size)}% of the file would be lost (lines: ${old.length} now, ${lines.length} in the new text).`,
    "Write the whole file, or use edit_file. If you mean to delete that much, call again with confirm_cut: true.",
  );
}

function linesOf(text: string): string[] {
  return text.split(/[\r\n]/).flatMap((line) => line.trim() || []);
}
