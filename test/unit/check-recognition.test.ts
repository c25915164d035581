import assert from "node:assert/strict";
import { readLine } from "../../src/checks/line";
import { expectedOf } from "../../src/checks/stretch";
import { cleanUp, scratchFolder } from "../support/scratch";

describe("recognising checks", () => {
  let root;
  before(() => (root = scratchFolder({ "sub/a": "" })));
  after(cleanUp);
  function sitesIn(line, name = "bash") {
    const around = {
      workspace: { roots: [root] },
      shell: { name },
      declaredChecks: [],
      isCheck: () => false,
    };
    return readLine(line, root, around).all;
  }
  const checksIn = (line, shell) =>
    sitesIn(line, shell).flatMap(({ isCheck, title }) => (isCheck ? title : []));

  for (const line of [
    "npm test",
    "npm run build",
    "npm run test:unit",
    "pnpm -r lint",
    "yarn typecheck",
    "npm --prefix web test",
    "npx tsc --noEmit",
    "npx -y vitest run",
    "./node_modules/.bin/jest",
    "node --test",
    "python3 -m pytest -q",
    "uv run mypy .",
    "ruff check",
    "cargo clippy",
    "go vet ./...",
    "make",
    "make -j4 check",
    "./gradlew clean test",
    "mvn verify",
    "dotnet build",
    "bundle exec rspec",
    "npx prettier . --check",
    "mise run test",
    "python3 tests/runtests.py",
  ])
    it(`knows ${line}`, () => assert.deepEqual(checksIn(line), [line]));

  for (const line of [
    "npm ci",
    "npm install jest",
    "yarn add jest",
    "npm run dev",
    "echo npm test",
    "cat jest.config.js",
    "which pytest",
    "pytest --collect-only",
    "tsc --version",
    "npm run test:watch",
    "make clean",
    "cargo run",
    "npm test 'unclosed",
  ])
    it(`passes over ${line}`, () => assert.deepEqual(checksIn(line), []));

  for (const [line, title] of [
    ["npm.cmd test", "npm.cmd test"],
    [".\\gradlew test", "./gradlew test"],
    [".\\gradlew.bat test", "./gradlew.bat test"],
    ["py -m pytest tests\\unit", "py -m pytest tests/unit"],
    ["py -3 -m pytest", "py -3 -m pytest"],
    [".venv\\Scripts\\python.exe -m pytest", ".venv/Scripts/python.exe -m pytest"],
    ['& "C:\\Program Files\\nodejs\\npm.cmd" test', "'C:/Program Files/nodejs/npm.cmd' test"],
  ])
    it(`knows ${line} in PowerShell`, () => assert.deepEqual(checksIn(line, "powershell"), [title]));

  for (const [line, title] of [
    ["npm run test", "npm test"],
    ["npm t", "npm test"],
    ["timeout 60 'npm' test > out.txt 2>&1", "npm test"],
    ["timeout -k 2 --signal=INT --foreground 5m npm test", "npm test"],
    ["npm test -- -g 'a b'", "npm test -- -g 'a b'"],
    ["ONLY=a npm test", "ONLY=a npm test"],
    ["env ONLY=a npm test", "ONLY=a npm test"],
    ["export ONLY=a && npm test", "ONLY=a npm test"],
    ["F=a; npm test -- $F", "F=a npm test -- $F"],
    ["bash -c 'npm test | tail'", "npm test"],
  ])
    it(`calls the check in ${line} ${title}`, () => assert.deepEqual(checksIn(line), [title]));

  it("tells a check's own output from what another command of its line writes", () => {
    const writersIn = (rest) => expectedOf(sitesIn(`npm test ${rest}`)).writers.length;
    for (const rest of ["2>&1 | tee log", "| sort -r | head", "> log"])
      assert.equal(writersIn(rest), 0, rest);
    for (const rest of ["&& tee a < b", "&& sort -ro a b", "; sort --output=a b"])
      assert.equal(writersIn(rest), 1, rest);
  });
});
