import { readdir, stat } from "node:fs/promises";
import * as path from "node:path";
import { closest } from "../text/closest";
import { quote } from "../text/quote";
import { type Problem, rangesIn } from "./problem";
import type { LintTarget } from "./skill";

const MAX_LINKS = 500;
/** An inline link or image, or a definition as in `[label]: target`. The target may be in angle brackets. */
const LINK =
  /(?<!\\)\]\([ \t]*(?:<([^<>\n]{1,500})>|((?:[^\s()<]|\([^\s()]{0,500}\)){1,500}))(?=[ \t]*[)"'])|^ {0,3}\[[^\]\n^]{1,200}\]:[ \t]*(?:<([^<>\n]{1,500})>|([^\s<./]{0,200}[./]\S{1,500}))(?=[ \t]*(?:$|["']))/dgm;
/** A URL, an absolute path, or a stand-in such as `${dir}/a.md` or `...`. */
const NOT_RELATIVE = /^([a-z][a-z\d+.-]*:|[/\\~]|\.{3}$)|[${}*…\0]/i;

/** Relative links that lead nowhere. Code and comments are left alone, as they hold examples. */
export async function lintLinks({ text, bodyOffset, realFolder }: LintTarget): Promise<Problem[]> {
  if (!text.includes("](") && !text.includes("]:")) return [];
  const rangeOf = rangesIn(text);
  const problems: Problem[] = [];
  let count = 0;
  for (const match of blankCode(text.slice(bodyOffset)).matchAll(LINK)) {
    const group = match.findIndex((part, index) => index > 0 && part !== undefined);
    const written = match[group]?.replace(/[#?].*/, "") ?? "";
    const target = decode(written);
    if (!target || NOT_RELATIVE.test(target)) continue;
    const start = bodyOffset + (match.indices?.[group]?.[0] ?? 0);
    const range = rangeOf(start, start + written.length);
    if (++count > MAX_LINKS) {
      const message = `Only the first ${MAX_LINKS} relative links are checked.`;
      return [...problems, { rule: "link-limit", severity: "hint", message, range }];
    }
    const file = path.resolve(realFolder, target);
    if (await stat(file).catch(() => undefined)) continue;
    const near = closest(path.basename(file), await readdir(path.dirname(file)).catch(() => []));
    const mended = near && written.replace(/[^/]*\/?$/, () => asLinkTarget(near));
    problems.push({
      rule: "broken-link",
      severity: "warning",
      message: `There is no ${quote(target)}. Links start from the skill's folder.`,
      range,
      fix: mended && mended !== written ? { title: `Link to ${mended}`, range, text: mended } : undefined,
    });
  }
  return problems;
}

/** Escapes only what would end the link, so that a name in any script stays readable. */
function asLinkTarget(name: string): string {
  return name.replace(/[ #%()?]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
}

function decode(target: string): string {
  try {
    return decodeURIComponent(target);
  } catch {
    return target;
  }
}

/** Puts spaces in place of code and comments, so that offsets stay true. */
function blankCode(markdown: string): string {
  const blank = (part: string): string => part.replace(/[^\n]/g, " ");
  let fence: string | undefined;
  return markdown
    .replace(/^.+$/gm, (line) => {
      const [, marks, info = ""] = /^[\s>]*(?:[-*+] +|\d+[.)] +)?(`{3,}|~{3,})(.*)/.exec(line) ?? [];
      const wasInside = fence !== undefined;
      if (fence === undefined) fence = info.includes("`") ? undefined : marks;
      else if (marks?.startsWith(fence) && !info.trim()) fence = undefined;
      return wasInside || fence ? blank(line) : line.replace(/(?<!`)(`{1,3})(?!`).*?(?<!`)\1(?!`)/g, blank);
    })
    .replace(/<!--[^]*?(-->|$)/g, blank);
}
