import {
  type Command,
  forEachChild,
  parse,
  type Redirection,
  type SyntaxNode,
  type Word,
  type WordPart,
} from "unbash";

export interface SimpleCommand {
  /** `NAME=value` words before the program. */
  assignments: string[];
  /** With quotes removed; an expansion keeps its source text. */
  words: string[];
  /** The index of the first word whose value is only known when it runs. */
  firstExpansion?: number;
  /** Here-documents and here-strings fed to it. */
  stdin: string[];
  /** The files that it writes by a redirection of its own, or of a group that it is in. */
  outputs: string[];
  /** In a loop or a function, so it may run any number of times. */
  repeats: boolean;
  /** An exit code of 0 from the whole line proves that this command ran and succeeded. */
  provenBySuccess: boolean;
  /** Commands with the same scope share a working directory. */
  scope: number[];
}

export interface CommandLine {
  /** In source order. */
  commands: SimpleCommand[];
  valid: boolean;
}

type Position = Pick<SimpleCommand, "outputs" | "repeats" | "provenBySuccess" | "scope">;

const MAX_LENGTH = 200_000;
/** Only looked for in a program's name: among arguments, it is as often part of a URL or a pattern. */
const GLOB = /[*?]|\[.+\]/;
const OPENS_WITH_PIPEFAIL = /^set (-[eux]+ )?-[eux]*o pipefail *(;|&&|\n)/;
const LOOPS = new Set(["For", "ArithmeticFor", "While", "Select", "Function"]);

export function parseCommandLine(source: string): CommandLine {
  const line: CommandLine = { commands: [], valid: source.length <= MAX_LENGTH };
  const failsWithAnyStage = OPENS_WITH_PIPEFAIL.test(source) && !source.includes("+o");
  let scopes = 0;

  function visit(node: SyntaxNode, position: Position): void {
    const unproven = { ...position, provenBySuccess: false };
    const inSubshell = (outer: Position): Position => ({ ...outer, scope: [...outer.scope, ++scopes] });
    switch (node.type) {
      case "Script":
      case "CompoundList":
        if (node.type === "Script" && node.errors?.length) line.valid = false;
        return node.commands.forEach((each, index, all) =>
          visit(each, index === all.length - 1 ? position : unproven),
        );
      case "Statement":
        return visit(node.command, node.background ? inSubshell(unproven) : position);
      case "AndOr": {
        // In `a || b && c` only c is proven: b may have been skipped, and a may have failed.
        const lastOr = node.operators.lastIndexOf("||");
        return node.commands.forEach((each, index) =>
          visit(each, lastOr === -1 || index > lastOr + 1 ? position : unproven),
        );
      }
      case "Pipeline": {
        const negated = node.prefixes.some((prefix) => prefix.type === "Negation");
        return node.commands.forEach((each, index, all) => {
          const own = (failsWithAnyStage || index === all.length - 1) && !negated ? position : unproven;
          visit(each, all.length > 1 ? inSubshell(own) : own);
        });
      }
      case "Subshell":
        return visit(node.body, inSubshell(position));
      case "BraceGroup":
        return visit(node.body, position);
      case "Redirected": {
        node.redirects.forEach((redirect) => visit(redirect, unproven));
        const own = { ...position, outputs: [...position.outputs, ...node.redirects.flatMap(fileOf)] };
        const count = line.commands.length;
        visit(node.command, own);
        // A `case` may hold no command, and the file is emptied all the same.
        if (line.commands.length === count)
          line.commands.push({ assignments: [], words: [], stdin: [], ...own });
        return;
      }
      case "Command":
        forEachChild(node, (child) => visit(child, inSubshell(unproven)));
        return void line.commands.push(describe(node, position));
      case "TestCommand":
      case "ArithmeticCommand":
        forEachChild(node, (child) => visit(child, unproven));
        return void line.commands.push({ assignments: [], words: ["test"], stdin: [], ...position });
      default:
        return forEachChild(node, (child) =>
          visit(child, { ...unproven, repeats: position.repeats || LOOPS.has(node.type) }),
        );
    }
  }

  try {
    if (line.valid) visit(parse(source), { outputs: [], repeats: false, provenBySuccess: true, scope: [] });
  } catch {
    // Nested too deeply to walk.
    line.valid = false;
  }
  return line;
}

function describe(command: Command, position: Position): SimpleCommand {
  const words = command.name ? [command.name, ...command.args] : [];
  const firstExpansion = words.findIndex(
    (word, index) => word.type === "Word" && (expands(word) || (index === 0 && GLOB.test(word.text))),
  );
  return {
    assignments: command.prefix.flatMap((part) => (part.type === "Assignment" ? [part.text] : [])),
    words: words.map((word) => (word.type === "Word" ? word.value : word.text)),
    firstExpansion: firstExpansion === -1 ? undefined : firstExpansion,
    stdin: command.redirects.flatMap((redirect) => {
      if (redirect.type === "HereDoc") return [redirect.body.text];
      return redirect.type === "HereString" ? [redirect.target?.value ?? ""] : [];
    }),
    ...position,
    outputs: [...position.outputs, ...command.redirects.flatMap(fileOf)],
  };
}

function fileOf(redirect: Redirection): string[] {
  if (redirect.type !== "Redirect" || !redirect.operator.includes(">")) return [];
  const target = redirect.target?.value ?? "";
  return target === "/dev/null" || (redirect.operator === ">&" && /^(\d|-)$/.test(target)) ? [] : [target];
}

function expands(word: Word | WordPart): boolean {
  if (word.type === "Word" || word.type === "DoubleQuoted") return word.parts?.some(expands) ?? false;
  return !["Literal", "SingleQuoted", "AnsiCQuoted"].includes(word.type);
}
