import { join, posix, resolve } from "node:path";
import * as z from "zod";
import type { Scope } from "../transcript/facts";
import { parseCommandLine, type SimpleCommand } from "../workspace/processes/command-line";
import { textIn } from "../workspace/files";
import { choosesReporter, chosenBy, definesTestsOnly, isSetToBail, runsSeveralChecks } from "./discovery";
import { bails, GRAMMARS, grammarOf } from "./grammars";
import { withoutWrappers } from "./line";
import { changesNothing, programName, withoutLauncher } from "./names";

// Works out what a command asks to have checked, so that `npm test`, `npx mocha` and `mocha -R dot` are seen to be one.

type Invocation = Pick<SimpleCommand, "words" | "assignments">;

/** The path after one of these is not among those that the run asks for. */
const LEAVES_OUT = /^--(ignore(-glob|-pattern)?|(extend-)?exclude|testPathIgnorePatterns)$/;
/** For these, a bare word is a goal, not a path. */
const TAKES_GOALS = new Set(["mvn", "gradle"]);
/** These variables choose no tests. */
const HARMLESS =
  /^(CI|NO_COLOR|FORCE_COLOR|TERM|PATH|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|RUST_BACKTRACE)=/;
const QUIET = /^(-s|--silent|--if-present|--)$/;
const MAX_DEPTH = 3;
const MOST_WORDS = 60;
const manifestSchema = z.object({ scripts: z.record(z.string(), z.string()).default({}) });

/** `folder` is where it runs, if that is known. */
export function scopeOf(invocation: Invocation, folder: string | undefined, depth = 0): Scope[] | undefined {
  const { words, assignments } = invocation;
  if (words.length > MOST_WORDS || words.some((word) => word.includes("$") || word.length > 300))
    return undefined;
  const call = scriptCall(words);
  const scripts = call && depth < MAX_DEPTH ? scriptsIn(folder) : undefined;
  if (!call) return [toolScope(invocation, folder)];
  if (
    scripts?.[call.script] === undefined &&
    /^(yarn|pnpm)$/.test(programName(words[0])) &&
    call.script in GRAMMARS
  )
    return [toolScope({ words: words.slice(1), assignments }, folder)];

  const inner = ["pre", "", "post"].flatMap((prefix) => {
    const text = scripts?.[prefix + call.script];
    if (text === undefined) return prefix ? [] : [undefined];
    const { commands, valid } = parseCommandLine(text);
    if (!valid || commands.some((each) => !each.provenBySuccess || each.words[0] === "cd"))
      return [undefined];
    return commands.flatMap((command, index) => {
      const own = withoutWrappers(command);
      const added = !prefix && index === commands.length - 1 ? call.args : [];
      if (changesNothing(own.words)) return [];
      const variables = [...assignments, ...own.assignments];
      const isKnown = !!grammarOf(own.words) || !!scriptCall(own.words);
      const scope = scopeOf(
        { words: [...own.words, ...(isKnown ? added : [])], assignments: variables },
        folder,
        depth + 1,
      );
      const quiet = (command.isRedirected || command.isCaptured) && { mayBeQuiet: true };
      return (
        scope?.map((each) => ({ ...(isKnown ? each : narrowedBy(each, added)), ...quiet })) ?? [undefined]
      );
    });
  });
  const whole = { tool: `script ${call.script}`, paths: [], filters: [], options: optionsIn(assignments) };
  return inner.length > 0 && inner.every((each) => !!each) ? inner : [narrowedBy(whole, call.args)];
}

/** Whether it was told to run nothing, and so passes whatever the code does. */
export function isIdle(words: string[], folder: string | undefined): boolean {
  const [program, args] = [programName(words[0]), words.slice(1)];
  if (/^(make|just|task|rake)$/.test(program))
    return args.some(
      (word) =>
        /^(-[ks]*[nqt][ks]*|--(dry-run|just-print|recon|dry))$/.test(word) &&
        !(program === "rake" && word !== "-n"),
    );
  if (program === "mvn" || program === "mvnw")
    return (
      args.includes("test") && args.some((word) => /^-D(skipTests|maven\.test\.skip)(=true)?$/.test(word))
    );
  if (args.includes("--dry-run")) return true;
  if (program === "python" && folder && args.length === 1)
    return definesTestsOnly(resolve(folder, args[0] ?? ""));
  return args.includes("--if-present") && lacksScript(words, folder);
}

/** Whether it asks npm for a script that the package does not have. */
export function lacksScript(words: string[], folder: string | undefined): boolean {
  const script = /^p?npm$/.test(programName(words[0])) ? scriptCall(words)?.script : undefined;
  const scripts = script === undefined || script in GRAMMARS ? undefined : scriptsIn(folder);
  return !!scripts && scripts[script ?? ""] === undefined;
}

/** For `npm run x -- args` and its like, unless an option sends it to another package. */
function scriptCall(words: string[]): { script: string; args: string[] } | undefined {
  const manager = programName(words[0]);
  if (!/^(npm|pnpm|yarn|bun)$/.test(manager)) return undefined;
  const divider = words.includes("--") ? words.indexOf("--") : words.length;
  const own = words.slice(1, divider).filter((word) => !QUIET.test(word));
  const isRun = /^run(-script)?$/.test(own[0] ?? "");
  const [script, ...args] = own.slice(Number(isRun));
  if (!script || script.startsWith("-") || /^(exec|dlx|x)$/.test(script) || (manager === "bun" && !isRun))
    return undefined;
  // Before `--`, npm keeps a flag for itself.
  if (manager === "npm" && args.some((word) => word.startsWith("-"))) return undefined;
  return { script: script === "t" ? "test" : script, args: [...args, ...words.slice(divider + 1)] };
}

export function scriptsIn(folder: string | undefined): Record<string, string> | undefined {
  try {
    const text = folder ? textIn(join(folder, "package.json")) : "";
    return manifestSchema.parse(JSON.parse(text)).scripts;
  } catch {
    return undefined;
  }
}

function toolScope({ words, assignments }: Invocation, folder: string | undefined): Scope {
  const known = grammarOf(words);
  const scope: Scope = {
    tool: known?.tool ?? plainName(words),
    paths: [],
    filters: [],
    options: optionsIn(assignments),
  };
  if (!known)
    return folder && runsSeveralChecks(scope.tool.split(" "), folder) ? { ...scope, bails: true } : scope;
  // Naming a version of Python asks whether the tests pass on that one.
  scope.options.push(...(/python\d\.\d+$/.exec(words[0] ?? "") ?? []));
  const { output, outputWithValue = "", filters = "", takesNames } = known.grammar;
  const args = [...known.args];
  if (bails(known.tool, args) || (folder && isSetToBail(known.tool, folder))) scope.bails = true;
  if (choosesReporter(known.tool, args, folder)) scope.mayBeQuiet = true;
  const isAmong = (flags: string, flag: string): boolean => flags.split(" ").includes(flag);
  for (let word; (word = args.shift()) !== undefined;) {
    const [flag = "", value] = word.split(/=(.*)/s);
    const isCluster =
      /^-[a-z]{2,}$/.test(word) && [...word.slice(1)].every((letter) => isAmong(output, `-${letter}`));
    if (
      isAmong(output, flag) ||
      isCluster ||
      /^--(no-)?colou?rs?$/.test(word) ||
      (known.tool === "pytest" && /^-r\w+$/.test(word))
    )
      continue;
    if (isAmong(outputWithValue, flag)) void (value ?? args.shift());
    else if (isAmong(filters, flag)) scope.filters.push(value ?? args.shift() ?? "");
    else if (LEAVES_OUT.test(flag)) scope.options.push(`${flag}=${value ?? args.shift()}`);
    // The word after an unknown flag may be its value.
    else if (word.startsWith("-"))
      scope.options.push(
        value === undefined && /^[^-./][^/]*$/.test(args[0] ?? "") && !/\.\w+$/.test(args[0] ?? "")
          ? `${flag}=${args.shift()}`
          : word,
      );
    else if (TAKES_GOALS.has(known.tool)) scope.options.push(word);
    else if (takesNames) scope.filters.push(word);
    else scope.paths.push(posix.normalize(word).replace(/(.)\/$/, "$1"));
  }
  if (known.tool === "unittest") {
    // Only discovery looks into a package.
    if (!words.includes("discover") && scope.paths.some((path) => /^(?!test_)\w+$/.test(path)))
      scope.options.push("no discovery");
    scope.paths = scope.paths.map((path) => path.replace(/\.py$/, "").replace(/(?<=\w)\./g, "/"));
  }
  if (scope.paths.length === 0 && folder) scope.paths = chosenBy(known.tool, folder);
  return {
    ...scope,
    options: scope.options.sort(),
    paths: scope.paths.sort(),
    filters: scope.filters.sort(),
  };
}

/** `python3 tests/run.py` and `./tests/run.py` are one program. */
function plainName(words: string[]): string {
  const [first = "", ...rest] = words;
  const isInterpreted =
    /^(python|node|sh|bash|ruby)$/.test(programName(first)) && /^[^-]/.test(rest[0] ?? "");
  const [program = "", ...args] = isInterpreted ? rest : first.includes("/") ? words : withoutLauncher(words);
  return [posix.normalize(program), ...args].join(" ");
}

/** Bare words that are handed to a package's script pick some of its tests. A flag may do anything. */
function narrowedBy(scope: Scope, args: string[]): Scope {
  const isFlagged = args.some((word) => word.startsWith("-") && !/^(-[gtk]|--grep)$/.test(word));
  return isFlagged
    ? { ...scope, options: [...scope.options, ...args] }
    : { ...scope, filters: [...scope.filters, ...args] };
}

function optionsIn(assignments: string[]): string[] {
  return assignments.filter((each) => !HARMLESS.test(each)).sort();
}
