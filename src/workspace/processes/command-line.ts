import {
  type Command,
  forEachChild,
  parse,
  type Redirection,
  type SyntaxNode,
  type Word,
  type WordPart,
} from "unbash";

export interface Range {
  start: number;
  end: number;
}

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
  /** Such a redirection, or one to /dev/null, takes some of its output. */
  isRedirected: boolean;
  /** In a loop or a function, so it may run any number of times. */
  repeats: boolean;
  /** A line that goes as planned may skip it: it follows `||`, or is in a branch. */
  isOptional: boolean;
  /** It decides an `if` or a `while`. */
  isCondition: boolean;
  /** It is inside `$(…)` or the like. */
  isCaptured: boolean;
  inBackground: boolean;
  /** An exit code of 0 from the whole line proves that this command ran and succeeded. */
  provenBySuccess: boolean;
  /** Commands with the same scope share a working directory. */
  scope: number[];
  /** Where the stage of a pipeline that reads its output begins in the line. */
  pipedInto?: number;
  /** Set when the command is itself a stage, and not just inside one. `time` and `!` make a pipeline of one. */
  pipeline?: Range & { stage: number; stages: number; isNegated: boolean; isTimed: boolean };
  /** Where the background statement that it opens begins. */
  opensBackgroundAt?: number;
  /** Its place in the line. Missing where quoting rules of their own apply, as in a here-document. */
  source?: Range & { words: Range[] };
}

export interface CommandLine {
  /** In source order, but that what a command's words substitute comes before the command. */
  commands: SimpleCommand[];
  /** The names of the functions that it defines, and of the variables of its `for` loops over written words or file names. */
  functions: string[];
  loopVariables: string[];
  valid: boolean;
}

type Position = Omit<SimpleCommand, "assignments" | "words" | "firstExpansion" | "stdin" | "source"> & {
  hasSource: boolean;
};

const MAX_LENGTH = 200_000;
/** Only looked for in a program's name: among arguments, it is as often part of a URL or a pattern. */
const GLOB = /[*?]|\[.+\]/;
const LOOPS = new Set(["For", "ArithmeticFor", "While", "Select", "Function"]);
const QUOTED_APART = new Set(["HereDoc", "ParameterExpansion", "ArithmeticExpansion", "Coproc"]);
const TOP: Position = {
  ...{ outputs: [], scope: [], repeats: false, provenBySuccess: true, hasSource: true },
  ...{ isOptional: false, isCondition: false, isCaptured: false, inBackground: false, isRedirected: false },
};

export function parseCommandLine(source: string): CommandLine {
  const line: CommandLine = { commands: [], functions: [], loopVariables: [], valid: true };
  let scopes = 0;

  function visit(node: SyntaxNode, position: Position): void {
    const inner = { ...position, pipeline: undefined, opensBackgroundAt: undefined };
    const unproven = { ...inner, provenBySuccess: false };
    const inSubshell = (outer: Position): Position => ({ ...outer, scope: [...outer.scope, ++scopes] });
    const captured = (): Position => inSubshell({ ...unproven, isCaptured: true, pipedInto: undefined });
    switch (node.type) {
      case "Script":
      case "CompoundList": {
        if (node.type === "Script" && node.errors?.length) line.valid = false;
        // In backticks with escapes, positions are those of the text without them.
        const hasSource = position.hasSource && !(node.type === "Script" && node.source !== undefined);
        return node.commands.forEach((each, index, all) =>
          visit(each, { ...(index === all.length - 1 ? inner : unproven), hasSource }),
        );
      }
      case "Statement": {
        const opensBackgroundAt = position.inBackground ? undefined : node.pos;
        const background = { ...unproven, inBackground: true, opensBackgroundAt };
        return visit(node.command, node.background ? inSubshell(background) : inner);
      }
      case "AndOr": {
        // In `a || b && c` only c is proven: b may have been skipped, and a may have failed.
        const lastOr = node.operators.lastIndexOf("||");
        return node.commands.forEach((each, index) =>
          visit(each, {
            ...(lastOr === -1 || index > lastOr + 1 ? inner : unproven),
            isOptional: position.isOptional || node.operators.slice(0, index).includes("||"),
          }),
        );
      }
      case "Pipeline": {
        const has = (type: string): boolean => node.prefixes.some((prefix) => prefix.type === type);
        const whole = { start: node.pos, end: node.end, isNegated: has("Negation"), isTimed: has("Time") };
        return node.commands.forEach((each, stage, all) => {
          const own: Position = {
            ...(stage === all.length - 1 && !whole.isNegated ? inner : unproven),
            pipeline: { ...whole, stage, stages: all.length },
            pipedInto: all[stage + 1]?.pos ?? position.pipedInto,
            opensBackgroundAt: stage === 0 ? position.opensBackgroundAt : undefined,
          };
          visit(each, all.length > 1 ? inSubshell(own) : own);
        });
      }
      case "Subshell":
        return visit(node.body, inSubshell(inner));
      case "BraceGroup":
        return visit(node.body, inner);
      case "Redirected": {
        node.redirects.forEach((redirect) => visit(redirect, captured()));
        const own = { ...inner, ...redirectedBy(node.redirects, position) };
        const count = line.commands.length;
        visit(node.command, own);
        // A `case` may hold no command, and the file is emptied all the same.
        if (line.commands.length === count) line.commands.push(placed([], own));
        return;
      }
      case "Command":
        forEachChild(node, (child) => visit(child, captured()));
        return void line.commands.push(describe(node, position));
      case "TestCommand":
      case "ArithmeticCommand":
        forEachChild(node, (child) =>
          visit(child, { ...captured(), hasSource: position.hasSource && node.type === "TestCommand" }),
        );
        return void line.commands.push(placed(["test"], position, { ...rangeOf(node), words: [] }));
      default:
        if (node.type === "Function") line.functions.push(node.name.value);
        if (node.type === "For" && node.wordlist?.every((word) => !/[$`]/.test(word.text)))
          line.loopVariables.push(node.name.value);
        return forEachChild(node, (child) => {
          const isCondition = "clause" in node && child === node.clause;
          visit(child, {
            ...(child.type === "Word" ? captured() : unproven),
            repeats: position.repeats || LOOPS.has(node.type),
            isCondition: position.isCondition || isCondition,
            isOptional: position.isOptional || (!isCondition && (node.type === "If" || node.type === "Case")),
            inBackground:
              position.inBackground || node.type === "Coproc" || node.type === "ProcessSubstitution",
            hasSource: position.hasSource && !QUOTED_APART.has(node.type),
          });
        });
    }
  }

  try {
    if (source.length > MAX_LENGTH) line.valid = false;
    else visit(parse(source), TOP);
  } catch {
    // Nested too deeply to walk.
    line.valid = false;
  }
  return line;
}

/** A command that is known by its words alone. */
export function bareCommand(words: string[]): SimpleCommand {
  return placed(words, { ...TOP, provenBySuccess: false });
}

/** The word as a command line would have to hold it. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function rangeOf({ pos, end }: { pos: number; end: number }): Range {
  return { start: pos, end };
}

function placed(
  words: string[],
  { hasSource, ...position }: Position,
  source?: SimpleCommand["source"],
): SimpleCommand {
  return { assignments: [], words, stdin: [], ...position, source: hasSource ? source : undefined };
}

function describe(command: Command, position: Position): SimpleCommand {
  const words = command.name ? [command.name, ...command.args] : [];
  const firstExpansion = words.findIndex(
    (word, index) => word.type === "Word" && (expands(word) || (index === 0 && GLOB.test(word.text))),
  );
  const values = words.map((word) => (word.type === "Word" ? word.value : word.text));
  return {
    ...placed(values, position, { ...rangeOf(command), words: words.map(rangeOf) }),
    assignments: command.prefix.flatMap((part) => (part.type === "Assignment" ? [part.text] : [])),
    firstExpansion: firstExpansion === -1 ? undefined : firstExpansion,
    stdin: command.redirects.flatMap((redirect) => {
      if (redirect.type === "HereDoc") return [redirect.body.text];
      return redirect.type === "HereString" ? [redirect.target?.value ?? ""] : [];
    }),
    ...redirectedBy(command.redirects, position),
  };
}

function redirectedBy(
  redirects: readonly Redirection[],
  outer: Position,
): Pick<Position, "outputs" | "isRedirected"> {
  const files = redirects.flatMap(fileOf);
  return {
    outputs: [...outer.outputs, ...files.filter((file) => file !== "/dev/null")],
    isRedirected: outer.isRedirected || files.length > 0,
  };
}

function fileOf(redirect: Redirection): string[] {
  if (redirect.type !== "Redirect" || !redirect.operator.includes(">")) return [];
  const target = redirect.target?.value ?? "";
  return redirect.operator === ">&" && /^(\d|-)$/.test(target) ? [] : [target];
}

function expands(word: Word | WordPart): boolean {
  if (word.type === "Word" || word.type === "DoubleQuoted") return word.parts?.some(expands) ?? false;
  return !["Literal", "SingleQuoted", "AnsiCQuoted"].includes(word.type);
}
