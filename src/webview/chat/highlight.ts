import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import diff from "highlight.js/lib/languages/diff";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import kotlin from "highlight.js/lib/languages/kotlin";
import lua from "highlight.js/lib/languages/lua";
import makefile from "highlight.js/lib/languages/makefile";
import markdown from "highlight.js/lib/languages/markdown";
import php from "highlight.js/lib/languages/php";
import powershell from "highlight.js/lib/languages/powershell";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import scss from "highlight.js/lib/languages/scss";
import shell from "highlight.js/lib/languages/shell";
import sql from "highlight.js/lib/languages/sql";
import swift from "highlight.js/lib/languages/swift";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";

const LANGUAGES = {
  ...{ bash, c, cpp, csharp, css, diff, dockerfile, go, ini, java, javascript, json, kotlin, lua },
  ...{
    makefile,
    markdown,
    php,
    powershell,
    python,
    ruby,
    rust,
    scss,
    shell,
    sql,
    swift,
    typescript,
    xml,
    yaml,
  },
};
for (const [name, grammar] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, grammar);
hljs.registerAliases(["vue", "svelte"], { languageName: "xml" });

const MAX_CHARACTERS = 20_000;
/** Some grammars take quadratic time on a line. */
const MAX_LINE_LENGTH = 1000;

/**
 * The whole lines at the start of `code` that are worth colouring. While it grows they are taken in ever larger
 * steps, so that a long block is not coloured again for each token.
 */
export function partToHighlight(code: string, isGrowing: boolean): string {
  const lines = code.slice(0, MAX_CHARACTERS).match(/[^\n]*\n|[^\n]+/g) ?? [];
  if ((isGrowing || code.length > MAX_CHARACTERS) && !lines.at(-1)?.endsWith("\n")) lines.pop();
  const step = isGrowing ? 2 ** Math.max(Math.floor(Math.log2(lines.length)) - 4, 0) : 1;
  const tooLong = lines.findIndex(({ length }) => length > MAX_LINE_LENGTH);
  return lines.slice(0, tooLong === -1 ? lines.length - (lines.length % step) : tooLong).join("");
}

/** HTML in which all of `code` is escaped. */
export function highlight(code: string, language: string): string | undefined {
  return hljs.getLanguage(language) && hljs.highlight(code, { language }).value;
}
