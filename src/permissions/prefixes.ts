import { parseCommandLine } from "../workspace/processes/command-line";
import { type Argument, MAX_PATH, NeedsApproval, requirePath, type Surroundings } from "./surroundings";

/** A prefix that ends at one of these would allow any program. */
const INTERPRETER =
  /^(.*\/)?((ba|da|k|z)?sh|fish|pwsh|powershell|cmd|node|tsx|ts-node|deno|bun|python[\d.]*|py|perl|ruby|php)(\.exe)?$/i;
/** These run a command that is given further on. They are matched against a command's words, a space after each. */
const WRAPPER =
  /^(\S*\/)?(command|doas|env|eval|exec|nice|nohup|setsid|ssh|stdbuf|sudo|time|timeout|watch|xargs|(docker|podman|kubectl) (compose|exec|run)) /;
/** Each argument of these is one more thing to destroy or set, so a prefix must not allow more arguments. */
const NAMES_TARGETS =
  /^(\S*\/)?(rm|rmdir|mv|kill|killall|pkill|export|unset|git (checkout|clean|config|reset|restore|rm|submodule)) /;
/** What makes a git command discard work, skip the hooks or run a program. */
const GIT_FORCES =
  /^(--(force|hard|delete|discard|mirror|no-verify|exec|upload-pack|receive-pack)|-(?=[a-zA-Z]+$).*[Ddfx]|[+:]\w|(drop|clear)$)/;
const TAKES_NAME = /^(run|run-script|exec|compose|-m)$/;
const MAX_PREFIX = 200;

/** The words of a prefix. Nothing, unless it is one plain command. */
export function wordsOfPrefix(prefix: string): string[] | undefined {
  const { commands, valid } = parseCommandLine(prefix);
  const [only, ...others] = commands;
  if (!valid || !only || others.length > 0 || only.firstExpansion !== undefined) return undefined;
  const isBare = !/[<>&|;#(){}\n]/.test(prefix.replace(/'[^']*'|"[^"]*"|\\./g, ""));
  return isBare && only.words.length > 0 ? [...only.assignments, ...only.words] : undefined;
}

const spaced = (words: string[]): string => words.map((word) => `${word} `).join("");

/** Whole words are compared, so `npm test` does not cover `npm testify`. */
export function covers(prefix: string[], command: Argument[]): boolean {
  if (!prefix.every((word, index) => command[index]?.value === word && !command[index].kind)) return false;
  const added = command.slice(prefix.length);
  const words = prefix.slice(prefix.findIndex((word) => !/^\w+=/.test(word)));
  if (words[0] === "git" && added.some(({ value }) => GIT_FORCES.test(value))) return false;
  const [program] = NAMES_TARGETS.exec(spaced(words)) ?? [];
  const hasTarget = program !== undefined && / [^-]/.test(spaced(words).slice(program.length - 1));
  return !hasTarget || added.length === 0;
}

/** How many words make up the program and its subcommand or script. Infinity where such a prefix would allow too much. */
function usualLength(words: string[]): number {
  const [program = "", first = "-", second = "-"] = words;
  if (WRAPPER.test(spaced(words)) || NAMES_TARGETS.test(spaced(words))) return Infinity;
  if (TAKES_NAME.test(first)) return second.startsWith("-") || INTERPRETER.test(second) ? Infinity : 3;
  if (INTERPRETER.test(program)) return /^[^-].*\.\w+$/.test(first) ? 2 : Infinity;
  return first.startsWith("-") || INTERPRETER.test(first) ? Infinity : 2;
}

/** Whether the code that it runs comes from its input, or is yet to be named. */
function isOpenEnded(words: string[]): boolean {
  const index = words.findLastIndex((word) => INTERPRETER.test(word) || WRAPPER.test(`${word} `));
  const rest = words.slice(index + 1);
  return index !== -1 && (rest.includes("-") || rest.every((word) => /^-\w+$/.test(word)));
}

/** `name` is the program's index. */
export function suggestPrefix(command: Argument[], name: number): string | undefined {
  const words = command.slice(name).map(({ value }) => value);
  const length = usualLength(words);
  if (isOpenEnded(words.slice(0, length))) return undefined;
  return [command.slice(0, name + length), command].map(asPrefix).find((prefix) => {
    const parsed = prefix.length <= MAX_PREFIX && !prefix.includes("\n") && wordsOfPrefix(prefix);
    return parsed && covers(parsed, command);
  });
}

function asPrefix(words: Argument[]): string {
  return words
    .map(({ value }) => (/^[\w@%+=:,./-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`))
    .join(" ");
}

/** Nothing is known of the program, so any argument but an interpreter's script may be a path that it writes. */
export function requireHarmlessArguments(command: Argument[], name: number, around: Surroundings): void {
  const script = INTERPRETER.test(command[name]?.value ?? "") ? name + 1 : undefined;
  for (const [index, { value, kind }] of command.entries()) {
    if (kind === "opaque") throw new NeedsApproval("An argument is only known when it runs.");
    if (index === name) continue;
    // `--out=FILE`, `-oFILE`, `@FILE` and `HEAD:FILE`, but not a URL.
    const readings = new Set([value, value.replace(/^-\w/, ""), ...value.split(/[=@]|:(?!\/\/)/)]);
    for (const given of readings)
      if (given.length <= MAX_PATH) requirePath(around, given, index === script ? "read" : "write");
  }
}
