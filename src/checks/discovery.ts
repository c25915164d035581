import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

// Which tests a tool finds by itself, as far as a project's files tell.

const PYTEST_CONFIGS = ["pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];
const MOCHA_CONFIGS = ["js", "cjs", "json", "jsonc", "yml", "yaml"].map((kind) => `.mocharc.${kind}`);
const TEST_PATHS = /^testpaths[ \t]*=[ \t]*(\[[^\]]*\]|.*(\r?\n[ \t]+\S.*)*)/m;

export function textIn(file: string): string {
  try {
    return new TextDecoder().decode(readFileSync(file));
  } catch {
    return "";
  }
}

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
