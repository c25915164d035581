import { lstat, readdir } from "node:fs/promises";
import { homedir } from "node:os";
import type { ParsedScript, Word, WordPart } from "unbash";
import { quote } from "../text/quote";
import {
  type Argument,
  locate,
  MAX_ARGUMENTS,
  NeedsApproval,
  requirePath,
  type Surroundings,
  TOO_MUCH,
} from "./surroundings";

export interface Expansion {
  around: Surroundings;
  /** `undefined` is a value that is safe to print but not known beforehand. */
  variables: ReadonlyMap<string, string | undefined>;
  /** Judges the commands of a substitution, and gives their output if that can be known. */
  substitute(script: ParsedScript): Promise<string | undefined>;
}

/** No name holds a NUL, so a pair of them encloses each wildcard. */
const WILD = "\0";
/** By the locale, `?` or a bracket takes a whole character or one of its bytes. */
const ONE_CHARACTER = "(?:[ -~]|[^ -~]{1,2}|(?=[^ -~]))";
const SPLITS_OR_GLOBS = /[\s*?[\\(]/;

/** The arguments that the shell would make of a word. A glob may give more names than the shell would. */
export async function expandWord(word: Word, expansion: Expansion, splits = true): Promise<Argument[]> {
  const { around } = expansion;
  const unclear = (): NeedsApproval => new NeedsApproval(`${quote(word.text)} is only known when it runs.`);
  const { pos, end } = word;
  const parts = word.parts ?? [{ type: "Literal", pos, end, text: word.text, value: word.value }];

  /** The texts that a part may stand for: several for braces, and nothing if it is opaque. */
  async function textsOf(part: WordPart, isQuoted: boolean): Promise<string[] | undefined> {
    const after = word.text.slice(part.end - word.pos);
    function asValue(value: string | undefined): string[] | undefined {
      if (value?.includes(WILD)) throw unclear();
      if (isQuoted || !splits) return value === undefined ? undefined : [value];
      // zsh splits a command's output, but not a variable.
      const fields =
        parts.length === 1 && part.type === "CommandExpansion" ? value?.split(/[ \t\n]+/) : [value];
      return (fields ?? [undefined]).map((field) => {
        if (!field || SPLITS_OR_GLOBS.test(field)) throw unclear();
        return field;
      });
    }
    switch (part.type) {
      case "Literal":
        if (hidesExpansion(part.text, isQuoted, word.text, around.shell)) throw unclear();
        if (isQuoted || !part.text.startsWith("~")) return [part.value];
        if (part.pos !== word.pos || !/^~(\/|$)/.test(word.text)) throw unclear();
        return [homedir() + part.value.slice(1)];
      case "SingleQuoted":
        return [part.value];
      case "AnsiCQuoted":
        if (around.shell === "sh" || !/^\$'([^\\']|\\[nrt])*'$/.test(part.text)) throw unclear();
        return [part.value];
      case "DoubleQuoted":
        return join(part.parts, true);
      case "Glob":
        if (part.kind === "bracket" && !/^\[!?[\w.-]+\]$/.test(part.text)) throw unclear();
        // Only zsh takes `**` to any depth.
        if (around.shell === "zsh" && part.text.startsWith("**")) throw unclear();
        return [WILD + part.text + WILD];
      case "BraceExpansion":
        if (around.shell === "sh" || !/^\{[\w./-]+(,[\w./-]+)+\}$/.test(part.text)) throw unclear();
        return part.text.slice(1, -1).split(",");
      case "SimpleExpansion":
      case "ParameterExpansion": {
        const name = /^\$(?:(\w+|\?)|\{(\w+)\})$/.exec(part.text)?.slice(1).join("") ?? "";
        // These begin a modifier or a subscript in zsh.
        if (around.shell === "zsh" && /^(:[\w&]|\[)/.test(after)) throw unclear();
        if (name === "?") return undefined;
        if (!expansion.variables.has(name)) throw unclear();
        return asValue(expansion.variables.get(name));
      }
      case "CommandExpansion":
        if (!part.script || !/^(\$\(|`[^\\]*$)/.test(part.text)) throw unclear();
        return asValue((await expansion.substitute(part.script))?.replace(/\n+$/, ""));
      case "ProcessSubstitution":
        if (!part.script || parts.length > 1) throw unclear();
        await expansion.substitute(part.script);
        // The name of a pipe leads to no file.
        return ["/dev/null"];
      default:
        throw unclear();
    }
  }

  async function join(some: readonly WordPart[], isQuoted: boolean): Promise<string[] | undefined> {
    let texts = [""];
    let isOpaque = false;
    for (const part of some) {
      const endings = await textsOf(part, isQuoted);
      isOpaque ||= !endings;
      texts = texts.flatMap((text) => (endings ?? [""]).map((ending) => text + ending));
      if (texts.length > MAX_ARGUMENTS) throw new NeedsApproval(TOO_MUCH);
    }
    if (isOpaque && (texts.length > 1 || texts[0]?.includes(WILD))) throw unclear();
    return isOpaque ? undefined : texts;
  }

  const texts = await join(parts, false);
  if (!texts) return [{ value: "", kind: "opaque" }];
  const args: Argument[] = [];
  for (const text of texts) {
    const names = text.includes(WILD) ? await namesMatching(text, around) : [];
    // With no match, the shell passes on the pattern as it stands. Only `*` is matched exactly here.
    const literal = text.replaceAll(WILD, "");
    if (names.length === 0) args.push({ value: literal });
    else if (/[?[]/.test(literal)) names.push(literal);
    args.push(...names.map((value): Argument => ({ value, kind: "listed" })));
    if (args.length > MAX_ARGUMENTS) throw new NeedsApproval(TOO_MUCH);
  }
  return args;
}

/** Text that is literal to the parser, but that some shell would expand. */
function hidesExpansion(text: string, isQuoted: boolean, word: string, shell: string): boolean {
  const bare = text.replace(/\\./gs, "_");
  if (shell === "zsh" && (/\$[=~^+#]/.test(bare) || (!isQuoted && bare.startsWith("=") && word !== "=")))
    return true;
  if (isQuoted) return false;
  return (
    /[=:]~|[*?]/.test(bare) ||
    (bare.includes("[") && word !== "[") ||
    (bare.includes("{") && /,|\{[^}]*\.\./.test(word))
  );
}

async function namesMatching(glob: string, around: Surroundings): Promise<string[]> {
  let found = [""];
  const segments = glob.split("/");
  for (const [index, segment] of segments.entries()) {
    const slash = index < segments.length - 1 ? "/" : "";
    const next: string[] = [];
    for (const folder of found) {
      const names = segment.includes(WILD) ? await entriesMatching(folder, segment, around) : [segment];
      for (const name of names) next.push(folder + name + slash);
      if (next.length > MAX_ARGUMENTS) throw new NeedsApproval(TOO_MUCH);
    }
    found = next;
  }
  const existing = await Promise.all(found.map((name) => exists(around, name)));
  return found.filter((_, index) => existing[index]);
}

async function entriesMatching(folder: string, segment: string, around: Surroundings): Promise<string[]> {
  const pieces = segment.split(WILD);
  // Each wildcard multiplies the time that a match can take.
  if (pieces.length > 20 || segment.split(`${WILD}*`).length > 4) throw new NeedsApproval(TOO_MUCH);
  requirePath(around, folder || ".", "list");
  const sources = pieces.map((piece, index) =>
    index % 2 === 0 ? piece.replace(/\W/g, "\\$&") : piece.startsWith("*") ? ".*" : ONE_CHARACTER,
  );
  const pattern = new RegExp(`^${sources.join("")}$`, "s");
  const names = await readdir(locate(around.cwd, folder)).catch((): string[] => []);
  const visible = segment.startsWith(".")
    ? [".", "..", ...names]
    : names.filter((name) => !name.startsWith("."));
  const matching = visible.filter((name) => pattern.test(name));
  if (matching.some((name) => name.includes("\ufffd")))
    throw new NeedsApproval("A file's name is not valid text.");
  return matching;
}

function exists({ cwd }: Surroundings, name: string): Promise<boolean> {
  return lstat(name.startsWith("/") ? name : `${cwd}/${name}`).then(
    () => true,
    () => false,
  );
}
