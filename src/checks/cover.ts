import { posix } from "node:path";
import picomatch from "picomatch";
import type { CheckRun, Scope } from "../transcript/facts";
import { GRAMMARS } from "./grammars";

/** `same`: the one asks for just what the other does. `presumed`: the wider leaves the choice of files to its tool. */
type Containment = "same" | "within" | "presumed";

/** A tool that is left to choose files finds those that are named as tests, unless they are a suite apart. */
const ORDINARY_TESTS = /test|spec|^[\w-]+$/i;
const SUITE_APART = /e2e|integration|smoke|manual|slow|repro/i;
/** The other tools are for JavaScript. */
const FILES_OF: Record<string, RegExp> = {
  pytest: /\.py$/,
  unittest: /\.py$/,
  "manage.py test": /\.py$/,
  "go test": /\.go$/,
  "cargo test": /\.rs$/,
  rspec: /\.rb$/,
  "dotnet test": /\.cs$/,
  mvn: /\.(java|kt)$/,
  gradle: /\.(java|kt)$/,
};
/** With few stars, as matching backtracks and the text is the model's. */
const GLOB = /^([^*]*\*{1,2}){1,4}[^*]*$/;

/**
 * Whether a later run has made an earlier one, of another spelling, pointless to keep. A run with a filter covers only
 * runs with that filter, so it never clears a failing suite.
 */
export function covers(later: CheckRun, earlier: CheckRun): boolean {
  if (later.cwd !== earlier.cwd || later.startedAt < earlier.startedAt) return false;
  if (later.result !== "passed" && later.result !== "failed") return false;
  const containment = containmentOf(earlier.scope ?? [], later.scope ?? []);
  if (containment === "same") return true;
  if (earlier.result === "empty" && isSameTool(earlier, later)) return isNarrowed(earlier);

  const names = earlier.failing?.map(({ name }) => name) ?? [];
  const ranAgain = [...(later.mended ?? []), ...(later.failing?.map(({ name }) => name) ?? [])];
  const areAllSeen =
    names.length > 0 &&
    names.length >= (earlier.totals?.failed ?? 0) &&
    names.every((name) => ranAgain.includes(name));
  const paths = earlier.scope?.flatMap((scope) => scope.paths) ?? [];
  const isTakenIn = containment === "within" || (containment === "presumed" && paths.every(isOrdinary));
  const isNoSmaller = (testsIn(later) ?? -1) >= (testsIn(earlier) ?? Infinity);
  // A suite that fails may have stopped early. But it has to be run again, which makes an outdated part of it moot.
  if (later.result === "failed") {
    const isMoot =
      isTakenIn && earlier.content !== later.content && (isNoSmaller || earlier.result === "passed");
    return isMoot || (areAllSeen && !!containment);
  }
  if (containment === "within") return true;
  // Two files may each have a test of one name.
  const areTwoFiles = !containment && [earlier, later].every(namesFiles);
  if (areAllSeen && isNoSmaller && !earlier.totals?.errors && !isFiltered(later) && !areTwoFiles) return true;
  // A runner that names its passes would have named those that had failed.
  if (names.length > 0 && later.mended) return false;
  return isTakenIn && (isNoSmaller || testsIn(earlier) === undefined);
}

/** Whether the earlier run could not load its tests, and the later is the same but for variables, such as PYTHONPATH. */
export function wasFalseStart(earlier: CheckRun, later: CheckRun): boolean {
  const withoutVariables = ({ scope = [] }: CheckRun): Scope[] =>
    scope.map((each) => ({ ...each, options: each.options.filter((option) => !/^\w+=/.test(option)) }));
  return (
    earlier.kind === "tests" &&
    !!earlier.totals?.errors &&
    !testsIn(earlier) &&
    !earlier.failing &&
    earlier.cwd === later.cwd &&
    earlier.startedAt < later.startedAt &&
    containmentOf(withoutVariables(earlier), withoutVariables(later)) === "same"
  );
}

/** Whether two commands ask for the same tests. */
export function isSameCheck(a: CheckRun, b: CheckRun): boolean {
  return containmentOf(a.scope ?? [], b.scope ?? []) === "same";
}

type Asked = Pick<CheckRun, "command" | "cwd" | "scope">;

/** Whether the one command is seen to ask for all that the other does. With `mayPresume`, a tool is trusted to find tests. */
export function takesIn(wide: Asked, narrow: Asked, mayPresume = false): boolean {
  if (wide.cwd !== narrow.cwd) return false;
  const containment =
    wide.command === narrow.command ? "same" : containmentOf(narrow.scope ?? [], wide.scope ?? []);
  if (containment !== "presumed") return !!containment;
  return mayPresume && !!narrow.scope?.every(({ paths }) => paths.every(isOrdinary));
}

/** Whether the run would find tests in this file of the workspace. A tool that Tally does not know is trusted to. */
export function mayRun({ scope = [], cwd }: Asked, file: string): boolean {
  const path = posix.relative(cwd, file);
  return (
    scope.length === 0 ||
    scope.some((each) => {
      if (!Object.hasOwn(GRAMMARS, each.tool)) return true;
      const place =
        each.tool === "go test"
          ? posix.dirname(path)
          : each.tool === "unittest"
            ? path.replace(/\.py$/, "")
            : path;
      const isOwnKind = (FILES_OF[each.tool] ?? /\.[cm]?[jt]sx?$/).test(path);
      return isOwnKind && (each.paths.length === 0 || each.paths.some((outer) => holds(outer, place, each)));
    })
  );
}

/** Whether it asks only for files that are gone, such as a scratch test. A tool that Tally does not know may be one. */
export function asksOnlyFor({ scope = [], cwd }: Asked, isGone: (file: string) => boolean): boolean {
  const files = scope.flatMap(({ tool, paths }) =>
    paths.length > 0
      ? paths.map((path) => (tool === "unittest" ? `${path}.py` : path.replace(/::.*/, "")))
      : tool.replace(/ .*/, ""),
  );
  return files.length > 0 && files.every((file) => isGone(posix.join(cwd, file)));
}

/** Whether a script that it sourced may have narrowed it. Activating an environment does not. */
export function mayBeNarrowed({ sourced = [] }: CheckRun): boolean {
  return sourced.some((text) => !/activate["']?$/.test(text));
}

/** How many tests it ran, if it says. */
export function testsIn({ totals }: Pick<CheckRun, "totals">): number | undefined {
  return totals?.passed === undefined ? undefined : totals.passed + (totals.failed ?? 0);
}

const isOrdinary = (path: string): boolean => ORDINARY_TESTS.test(path) && !SUITE_APART.test(path);
const namesFiles = ({ command }: CheckRun): boolean =>
  /[._](test|spec)\.|\btest_\w+\.py|^node \S+\.[cm]?js$/.test(command);
const isFiltered = ({ scope = [] }: CheckRun): boolean => scope.some(({ filters }) => filters.length > 0);
const isNarrowed = (run: CheckRun): boolean =>
  isFiltered(run) || !!run.scope?.some(({ paths }) => paths.length > 0);

function isSameTool(a: CheckRun, b: CheckRun): boolean {
  return !!a.scope?.some(({ tool }) => b.scope?.some((other) => other.tool === tool));
}

function containmentOf(narrow: Scope[], wide: Scope[]): Containment | undefined {
  const each = narrow.map((scope) => wide.map((other) => compare(scope, other)).find(Boolean));
  if (each.length === 0 || each.includes(undefined)) return undefined;
  if (each.includes("presumed")) return "presumed";
  return each.includes("within") || narrow.length !== wide.length ? "within" : "same";
}

function compare(narrow: Scope, wide: Scope): Containment | undefined {
  const isEqual = (part: "paths" | "filters" | "options"): boolean =>
    narrow[part].join("\0") === wide[part].join("\0");
  if (narrow.tool !== wide.tool || !isEqual("options")) return undefined;
  if (wide.filters.length > 0 && !isEqual("filters")) return undefined;
  if (isEqual("paths")) return isEqual("filters") ? "same" : "within";
  if (wide.paths.length === 0) return "presumed";
  const isInside =
    narrow.paths.length > 0 &&
    narrow.paths.every((path) => wide.paths.some((outer) => holds(outer, path, wide)));
  return isInside ? "within" : undefined;
}

function holds(outer: string, path: string, { tool, options }: Scope): boolean {
  if (outer === path) return true;
  if (tool === "go test")
    return outer.endsWith("...") && `${path}/`.startsWith(outer.slice(0, -3)) && !path.startsWith("../");
  if (GLOB.test(outer)) return picomatch.isMatch(path, outer, { noextglob: true });
  if (path.startsWith(`${outer}::`) || (tool === "manage.py test" && path.startsWith(`${outer}.`)))
    return true;
  // Given a folder, mocha does not go below it, and pytest takes only the files that are named as tests.
  const rest = outer === "." ? path : path.startsWith(`${outer}/`) ? path.slice(outer.length + 1) : undefined;
  if (rest === undefined || (tool === "mocha" && rest.includes("/") && !options.includes("--recursive")))
    return false;
  return tool !== "pytest" || !/\.py/.test(rest) || /(^|\/)test_[^/]*\.py|_test\.py/.test(rest);
}
