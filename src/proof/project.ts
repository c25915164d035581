import { existsSync } from "node:fs";
import { join } from "node:path";
import { namesIn, textIn } from "../workspace/files";
import { asProjectCheck, readLine, type Surroundings } from "../checks/line";
import { scopeOf, scriptsIn } from "../checks/scope";
import type { ProjectCheck } from "../transcript/proof";
import { displayPath } from "../workspace/workspace";
import { forCmd } from "./spelling";

/** What `npm init` writes, and its like. */
const NO_TESTS = /^\s*((echo\b[^&|;]*|exit \d|true|:)\s*(&&|;|$)\s*)*$/;
const MANAGERS = {
  "pnpm-lock.yaml": "pnpm test",
  "yarn.lock": "yarn test",
  "bun.lock": "bun run test",
  "bun.lockb": "bun run test",
};
const PYTHON_SETTINGS = [
  "pyproject.toml",
  "setup.cfg",
  "tox.ini",
  "requirements.txt",
  "requirements-dev.txt",
];
const IS_WINDOWS = process.platform === "win32";

/** The checks that the workspace's rules require, or else its usual test commands. */
export function projectChecks(around: Surroundings): ProjectCheck[] {
  const { workspace, declaredChecks, shell } = around;
  const [root] = workspace.roots;
  const required = declaredChecks.filter((check) => check.required);
  const wanted: Omit<ProjectCheck, "parts">[] =
    required.length > 0 ? required : usualCommands(root, shell.name).map((command) => ({ command }));
  return wanted.map(({ command, name }) => {
    const sites = command
      ? asProjectCheck(readLine(command, root, around)).all.filter(({ isCheck }) => isCheck)
      : [];
    const parts = sites.map((site) => ({
      command: site.title,
      cwd: displayPath(workspace, site.directory ?? root),
      scope: site.role === "program" ? scopeOf(site, site.directory) : undefined,
    }));
    // pytest is often installed by itself, apart from the Python on PATH.
    const fallback = command?.endsWith(" -m pytest") && parts.length === 1 ? "pytest" : undefined;
    const counting =
      command && /^go test (?!.*-v\b)/.test(command) ? command.replace("go test", "$& -v") : undefined;
    return { command, fallback, counting, name, parts };
  });
}

/** One for each language. A Makefile's target comes second, as it says less of what it runs. */
function usualCommands(root: string, shell: string): string[] {
  const names = namesIn(root);
  const has = (name: string): boolean => names.includes(name);
  // A wrapper with no ending is a script for sh.
  const needsBatch = shell === "cmd" || (shell === "powershell" && IS_WINDOWS);
  function ownOr(script: string, batch: string, tool: string): string {
    const wrapper = needsBatch ? batch : script;
    return has(wrapper) ? `./${wrapper}` : tool;
  }
  const manager = Object.entries(MANAGERS).find(([lock]) => has(lock))?.[1] ?? "npm test";
  const own = [
    !NO_TESTS.test(scriptsIn(root)?.test ?? "") && manager,
    pythonCommand(root, names),
    has("go.mod") && "go test ./...",
    has("Cargo.toml") && "cargo test --no-fail-fast",
    has("pom.xml") && `${ownOr("mvnw", "mvnw.cmd", "mvn")} test`,
    (has("build.gradle") || has("build.gradle.kts")) && `${ownOr("gradlew", "gradlew.bat", "gradle")} test`,
    names.some((name) => /\.(slnx?|csproj)$/.test(name)) && "dotnet test",
    has("Gemfile") && has("spec") && "bundle exec rspec",
  ].filter((command) => typeof command === "string");
  if (own.length > 0) return shell === "cmd" ? own.map(forCmd) : own;
  if (/^test\s*:(?!=)/m.test(textIn(join(root, "Makefile")))) return ["make test"];
  return /^\[tasks\.test\]/m.test(textIn(join(root, "mise.toml"))) ? ["mise run test"] : [];
}

function pythonCommand(root: string, names: string[]): string | undefined {
  const inEnvironment = [".venv", "venv"].map(
    (folder) => `${folder}/${IS_WINDOWS ? "Scripts/python.exe" : "bin/python"}`,
  );
  const python =
    inEnvironment.find((file) => existsSync(join(root, file))) ?? (IS_WINDOWS ? "py" : "python3");
  const isTest = (name: string): boolean => /^test.*\.py$|_test\.py$/.test(name);
  const folder = [".", "tests", "test"].find((each) => namesIn(join(root, each)).some(isTest));
  const namesPytest =
    names.includes("pytest.ini") ||
    [".", "tests", "test"].some((each) => existsSync(join(root, each, "conftest.py"))) ||
    PYTHON_SETTINGS.some((name) => /\bpytest\b/.test(textIn(join(root, name))));
  if (namesPytest) return `${python} -m pytest`;
  if (names.includes("manage.py")) return `${python} manage.py test`;
  if (existsSync(join(root, "tests/runtests.py"))) return `${python} tests/runtests.py`;
  if (!folder) return undefined;
  const texts = namesIn(join(root, folder))
    .filter(isTest)
    .slice(0, 20)
    .map((name) => textIn(join(root, folder, name)));
  if (texts.some((text) => /^(def test|(import|from) pytest)/m.test(text))) return `${python} -m pytest`;
  if (!texts.some((text) => text.includes("unittest"))) return undefined;
  const isFound = folder === "." || existsSync(join(root, folder, "__init__.py"));
  return `${python} -m unittest${isFound ? "" : ` discover -s ${folder}`}`;
}
