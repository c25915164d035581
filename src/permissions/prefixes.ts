import { parseCommandLine } from "../workspace/command-line";
import { type Argument, MAX_PATH, NeedsApproval, requirePath, type Scene } from "./scene";

/** A prefix that ends at one of these would allow any program. */
const RUNS_ANYTHING =
  /^(.*\/)?((ba|da|z)?sh|pwsh|powershell|cmd|node|deno|bun|python[\d.]*|perl|ruby|php|env|eval|exec|nice|nohup|sudo|time|timeout|xargs)(\.exe)?$/i;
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

/** Whole words are compared, so `npm test` does not cover `npm testify`. */
export function startsWith(command: Argument[], prefix: string[]): boolean {
  return prefix.every((word, index) => command[index]?.value === word && !command[index].kind);
}

/** The program and its subcommand or script. Where flags come first, all of it. `name` is the program's index. */
export function suggestPrefix(command: Argument[], name: number): string | undefined {
  const [program = "", first, second = "-"] = command.slice(name).map(({ value }) => value);
  if (first === undefined && RUNS_ANYTHING.test(program)) return undefined;
  const isWrapper = RUNS_ANYTHING.test(program) && !/\.\w+$/.test(first ?? "");
  const length =
    TAKES_NAME.test(first ?? "") && !second.startsWith("-")
      ? 3
      : first?.startsWith("-") || TAKES_NAME.test(first ?? "") || isWrapper
        ? Infinity
        : 2;
  const kept = command.slice(0, name + length);
  const prefix = kept
    .map(({ value }) => (/^[\w@%+=:,./-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`))
    .join(" ");
  const words = prefix.length <= MAX_PREFIX && !prefix.includes("\n") ? wordsOfPrefix(prefix) : undefined;
  return words && startsWith(command, words) ? prefix : undefined;
}

/** Nothing is known of the program, so any argument but an interpreter's script may be a path that it writes. */
export function requireHarmlessArguments(command: Argument[], name: number, scene: Scene): void {
  const script = RUNS_ANYTHING.test(command[name]?.value ?? "") ? name + 1 : undefined;
  for (const [index, { value, kind }] of command.entries()) {
    if (kind === "opaque") throw new NeedsApproval("An argument is only known when it runs.");
    if (index === name) continue;
    // `--out=FILE`, `-oFILE`, `@FILE` and `HEAD:FILE`, but not a URL.
    const readings = new Set([value, value.replace(/^-\w/, ""), ...value.split(/[=@]|:(?!\/\/)/)]);
    for (const given of readings)
      if (given.length <= MAX_PATH) requirePath(scene, given, index === script ? "read" : "write");
  }
}
