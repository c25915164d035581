import assert from "node:assert/strict";
import { projectChecks } from "../../src/proof/project";
import { parseRules } from "../../src/rules/parse";
import { cleanUp, scratchFolder } from "../support/scratch";

function commandsIn(files, rules = "", name = "bash") {
  const workspace = { roots: [scratchFolder(files)], trusted: true };
  const declaredChecks = parseRules(rules, {}).rules.checks;
  return projectChecks({ workspace, declaredChecks, shell: { name }, isCheck: () => false }).map(
    ({ command }) => command,
  );
}

describe("a project's checks", () => {
  afterEach(cleanUp);

  const manifest = (test) => JSON.stringify({ scripts: { test } });
  for (const [files, ...expected] of [
    [{ "package.json": `\ufeff${manifest("jest")}` }, "npm test"],
    [{ "package.json": manifest("vitest"), "pnpm-lock.yaml": "" }, "pnpm test"],
    [{ "package.json": manifest('echo "Error: no test specified" && exit 1') }],
    [{ "package.json": "{" }],
    [{ "pyproject.toml": "[tool.pytest.ini_options]", ".venv/bin/python": "" }, ".venv/bin/python -m pytest"],
    [{ "tests/test_a.py": "def test_a(): pass" }, "python3 -m pytest"],
    [{ "tests/test_a.py": "import unittest" }, "python3 -m unittest discover -s tests"],
    [{ "test_a.py": "import unittest" }, "python3 -m unittest"],
    [{ "manage.py": "" }, "python3 manage.py test"],
    [{ "go.mod": "", Makefile: "test:\n\ta", "package.json": manifest("jest") }, "npm test", "go test ./..."],
    [{ Makefile: "test: build\r\n\ta" }, "make test"],
    [{ "build.gradle": "", gradlew: "" }, "./gradlew test"],
  ])
    it(`are ${expected.join(" and ") || "none"} given ${JSON.stringify(files)}`, () =>
      assert.deepEqual(commandsIn(files), expected));

  it("use a wrapper's batch file in cmd", () => {
    const files = { "build.gradle": "", gradlew: "", "gradlew.bat": "", "pom.xml": "", mvnw: "" };
    assert.deepEqual(commandsIn(files, "", "cmd"), ["mvn test", ".\\gradlew.bat test"]);
  });

  it("are those that the rules require, however the file was saved", () => {
    const rules =
      "\ufeffChecks:\r\n- Name: a\r\n  Command: sh a.sh\r\n  Required: TRUE\r\n- name: b\r\n  command: sh b.sh\r\n";
    assert.deepEqual(commandsIn({ "go.mod": "" }, rules), ["sh a.sh"]);
  });

  for (const [check, message] of [
    ["{ name: a }", /needs match or command/],
    ["{ name: a, command: b, required: perhaps }", /^required: /],
  ])
    it(`cannot be ${check}`, () =>
      assert.match(parseRules(`checks: [${check}]`, {}).problem.message, message));
});
