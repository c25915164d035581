import { recipesOf } from "../checks/discovery";
import type { ProjectCheck, Weakening } from "../transcript/proof";
import { isTestCode } from "./file-kinds";
import type { Versions } from "./weakening";

// Finds changes to what the project's checks are, as opposed to the tests that they run.

const TEST_SETTINGS =
  /(^|\/)((jest|vitest|playwright|ava)\.(config|workspace)\.\w+|\.mocharc\.\w+|pytest\.ini|\.rspec|phpunit\.xml(\.dist)?)$/;
const SETTINGS_OF: Record<string, RegExp> = {
  tsc: /(^|\/)tsconfig[\w.]*\.json$/,
  eslint: /(^|\/)(eslint\.config\.\w+|\.eslint(rc[\w.]*|ignore))$/,
  "ruff check": /(^|\/)\.?ruff\.toml$/,
  mypy: /(^|\/)\.?mypy\.ini$/,
};
const SHARED_SETTINGS = /(^|\/)(pyproject\.toml|setup\.cfg|tox\.ini)$/;
const PYTEST_HOOK =
  /collect_ignore|pytest_(collection_modifyitems|ignore_collect|runtest_\w+|sessionfinish|pyfunc_call)|\bautouse=True[^]*\b(setattr|patch)\b/g;
const RULES = /^\.tally\/status\.ya?ml$/i;

/** The part of a file that decides what the checks do, or nothing if the file has no say in that. */
function readerFor(
  path: string,
  checks: ProjectCheck[],
): [what: string, read: (text: string) => unknown] | undefined {
  const parts = checks.flatMap((check) => check.parts);
  const tools = parts.flatMap(({ scope = [] }) => scope.map(({ tool }) => tool));
  const words = [...parts.map(({ command }) => command), ...tools].flatMap((text) => text.split(" "));
  const whole = (text: string): string => text.replace(/\s+/g, " ").trim();
  const settings = "test configuration changed";
  if (path.endsWith("package.json")) return ["test script changed", (text) => testPartOf(text, words)];
  if (RULES.test(path))
    return ["checks changed", (text) => /^checks:.*(\r?\n([ \t#-].*)?)*/im.exec(text)?.[0].trim()];
  if (TEST_SETTINGS.test(path) || tools.some((tool) => SETTINGS_OF[tool]?.test(path)))
    return [settings, whole];
  if (SHARED_SETTINGS.test(path))
    return [
      settings,
      (text) => sectionsOf(text, ["pytest", ...tools.map((tool) => tool.split(" ")[0] ?? "")]),
    ];
  // `go test ./...` does not go into a module within the module.
  if (path.endsWith("/go.mod") && tools.includes("go test"))
    return ["its folder is left out of go test", (text) => text !== ""];
  if (path.endsWith("conftest.py")) return [settings, (text) => text.match(PYTEST_HOOK) && whole(text)];
  if (path === "Makefile" && words.includes("make"))
    return ["test script changed", (text) => recipesOf(text, words)];
  if (path === "mise.toml" && words.includes("mise"))
    return ["test script changed", (text) => sectionsOf(text, ["test"])];
  const isRun =
    tools.some((tool) => tool.split(" ")[0] === path) && (!isTestCode(path) || /\.sh$|run_?tests/.test(path));
  return isRun ? ["test script changed", whole] : undefined;
}

export function mayDefineChecks(path: string, checks: ProjectCheck[]): boolean {
  return checks.length > 0 && !!readerFor(path, checks);
}

export function changesToChecks(files: Versions[], checks: ProjectCheck[]): Weakening[] {
  return files.flatMap(({ path, before, after }) => {
    const [what, read] = (checks.length > 0 && readerFor(path, checks)) || [];
    // A new package brings its own scripts and settings.
    const isNewPackage =
      before === undefined &&
      path.includes("/") &&
      !/(conftest\.py|go\.mod)$/.test(path) &&
      !RULES.test(path);
    const differs =
      read && JSON.stringify(read(before ?? "") ?? null) !== JSON.stringify(read(after ?? "") ?? null);
    return what && differs && !isNewPackage ? { path, what } : [];
  });
}

/** The scripts that the checks run, with those that they run in turn, and the runners' settings. */
function testPartOf(text: string, words: string[]): unknown {
  try {
    const {
      scripts = {},
      jest,
      mocha,
      ava,
    } = JSON.parse(text) as Record<string, Record<string, string> | undefined>;
    const reached = new Map<string, string | undefined>(words.map((word) => [word, undefined]));
    for (const name of reached.keys()) {
      const own = ["pre", "", "post"]
        .map((prefix) => (Object.hasOwn(scripts, prefix + name) ? scripts[prefix + name] : ""))
        .join("\n");
      reached.set(name, own);
      for (const word of own.split(/[\s;&|]+/)) if (!reached.has(word)) reached.set(word, undefined);
    }
    return [[...reached].filter(([, own]) => own?.trim()), jest, mocha, ava];
  } catch {
    return undefined;
  }
}

function sectionsOf(text: string, names: string[]): string[] {
  const sections = text
    .split(/^(?=\[)/m)
    .filter((section) => names.some((name) => name && /^\[[^\]\n]*/.exec(section)?.[0].includes(name)));
  return sections.map((section) => section.replace(/\s+/g, " ").trim());
}
