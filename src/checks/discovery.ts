import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { textIn } from "../workspace/files";
import { parseCommandLine } from "../workspace/processes/command-line";
import { isUsualCheck } from "./names";

// Which tests a tool finds by itself, as far as a project's files tell.

const PYTEST_CONFIGS = ["pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];
const MOCHA_CONFIGS = ["js", "cjs", "json", "jsonc", "yml", "yaml"].map((kind) => `.mocharc.${kind}`);
const TEST_PATHS = /^testpaths[ \t]*=[ \t]*(\[[^\]]*\]|.*(\r?\n[ \t]+\S.*)*)/m;

/** The paths that the tool takes when it is given none. Empty if it searches the whole folder, or if that is not known. */
export function chosenBy(tool: string, folder: string): string[] {
  if (tool === "go test") return ["."];
  if (tool === "pytest") {
    const [, paths = ""] =
      PYTEST_CONFIGS.map((name) => TEST_PATHS.exec(textIn(join(folder, name)))).find(Boolean) ?? [];
    return paths.match(/[\w.*][\w./*-]*/g)?.map((path) => path.replace(/^\.\/|\/$/g, "")) ?? [];
  }
  if (tool === "mocha") {
    const isConfigured =
      MOCHA_CONFIGS.some((name) => existsSync(join(folder, name))) ||
      /"mocha":\s*\{/.test(textIn(join(folder, "package.json")));
    return isConfigured ? [] : ["test"];
  }
  if (tool !== "unittest" || !existsSync(folder)) return [];
  return readdirSync(folder).flatMap((name) =>
    /^test.*\.py$/.test(name) ? name.slice(0, -3) : existsSync(join(folder, name, "__init__.py")) ? name : [],
  );
}

/** Whether running this Python file only defines its tests, as one for pytest does. */
export function definesTestsOnly(file: string): boolean {
  const text = /^test_.*\.py$|_test\.py$/.test(basename(file)) ? textIn(file) : "";
  return /^\s*def test/m.test(text) && !/__main__|^(assert |[\w.]+\(|for |try:)/m.test(text);
}

function settingsOf(tool: string, folder: string): string {
  const own =
    tool === "mocha"
      ? MOCHA_CONFIGS
      : /^(jest|vitest)$/.test(tool)
        ? ["js", "cjs", "mjs", "ts", "mts", "json"].map((kind) => `${tool}.config.${kind}`)
        : [];
  const names = tool === "rspec" ? [".rspec"] : own.length > 0 ? [...own, "package.json"] : [];
  return names.map((name) => textIn(join(folder, name))).join("\n");
}

/** Whether the tool's settings make it stop at a failure. pytest says so itself. */
export function isSetToBail(tool: string, folder: string): boolean {
  return /\bbail["']?\s*:\s*(true|[1-9])/.test(settingsOf(tool, folder));
}

/** Whether its arguments or its settings choose how it reports, so that it may end with no summary that Tally reads. */
export function choosesReporter(tool: string, args: string[], folder: string | undefined): boolean {
  const flags = tool === "rspec" ? /^(-f|--format)/ : /^(-R|--reporter|--json|(-p)?no:terminal)/;
  return (
    args.some((word) => flags.test(word)) ||
    (!!folder && /\breporters?["']?\s*:|^(-f|--format)\b/m.test(settingsOf(tool, folder)))
  );
}

/** Whether it is a script or a make target that runs several checks, of which a failure may leave some out. */
export function runsSeveralChecks([program = "", target = ""]: string[], folder: string): boolean {
  const text =
    program === "make"
      ? recipesOf(textIn(join(folder, "Makefile")), [target])
          .join("\n")
          .replace(/^\S.*|^\t[@-]*/gm, "")
      : /\.sh$/.test(program)
        ? textIn(resolve(folder, program))
        : "";
  const checks = parseCommandLine(text).commands.filter(({ words }) => isUsualCheck(words));
  return checks.length > 1 || checks.some(({ repeats }) => repeats);
}

/** The rules for these targets, and for those that they need. */
export function recipesOf(text: string, targets: string[]): string[] {
  const rules = text.match(/^[\w./-]+\s*:(?!=).*(\r?\n\t.*)*/gm) ?? [];
  const reached = new Set(targets);
  const found = [];
  for (const target of reached)
    for (const rule of rules.filter((each) => each.split(/\s*:/)[0] === target)) {
      found.push(rule);
      for (const needed of rule.split("\n")[0]?.split(/[\s:]+/) ?? []) reached.add(needed);
    }
  return found;
}
