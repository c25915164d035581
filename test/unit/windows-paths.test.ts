import assert from "node:assert/strict";
import { compare } from "../../src/proof/comparison";
import { spell } from "../../src/proof/spelling";
import { differsInUnixTree, fromUnixFolder, onSameDrive } from "../../src/workspace/windows-paths";
import { guardedProject, judge } from "../support/guarded-project";
import { cleanUp } from "../support/scratch";

describe("paths on Windows", () => {
  for (const [given, real, expected] of [
    ["z:\\shop", "\\\\nas\\work\\me\\Shop", "Z:\\Shop"],
    ["Z:\\", "\\\\nas\\work\\me", "Z:\\"],
    ["Z:\\link", "\\\\nas\\work\\mess\\a", "\\\\nas\\work\\mess\\a"],
    ["Z:\\link", "\\\\other\\work\\me\\a", "\\\\other\\work\\me\\a"],
    ["Z:\\link", "C:\\a", "C:\\a"],
    ["\\\\nas\\work\\me\\a", "\\\\nas\\work\\me\\a", "\\\\nas\\work\\me\\a"],
  ])
    it(`name ${real}, reached as ${given}, ${expected}`, () =>
      assert.equal(
        onSameDrive(given, real, () => "\\\\nas\\work\\me"),
        expected,
      ));

  it("keep the letter of a drive that is a whole share", () =>
    assert.equal(
      onSameDrive("Z:\\a", "\\\\nas\\work\\a", () => "\\\\nas\\work\\"),
      "Z:\\a",
    ));

  for (const [folder, expected] of [
    ["/c/Users/me/my shop", "C:\\Users\\me\\my shop"],
    ["/d", "D:\\"],
    ["/cygdrive/c/a", "C:\\a"],
    ["C:/a", "C:\\a"],
    ["//nas/work/a", "\\\\nas\\work\\a"],
    ["/tmp/a", "C:\\Temp\\a"],
    ["/usr/bin", undefined],
  ])
    it(`place Git Bash's ${folder} at ${expected}`, () =>
      assert.equal(fromUnixFolder(folder, "C:\\Temp"), expected));

  it("are doubted where Git's bash may mean another file", () => {
    const differs = (given) => differsInUnixTree("Z:\\shop", given);
    const doubted = ["/c/Users", "/shop/a", "\\shop", "../../shop/a", "Z:/../shop", "Z:a", "//nas/work"];
    assert.deepEqual(doubted.filter(differs), doubted);
    assert.deepEqual(
      ["a", "../shop/a", "..", "..a", "Z:/shop/a", "Z:\\shop", "test:unit"].filter(differs),
      [],
    );
  });

  it("do not make an old failure new because it ran in a copy", () => {
    const failedIn = (folder, content) => ({
      ...{ command: "npm test", cwd: ".", result: "failed", exit: 1, kind: "tests", content },
      totals: { failed: 1 },
      failing: [{ name: "tax", place: `${folder}\\cart.test.js:3` }],
    });
    assert.deepEqual(compare(failedIn("C:\\shop", "new"), [failedIn("C:\\Temp\\copy", "old")]).already, [
      "tax",
    ]);
  });
});

describe("a line of Tally's own", () => {
  afterEach(cleanUp);

  for (const [shell, command, folder, expected] of [
    ["bash", "A=1 npm test", "a b", "cd 'a b' && A=1 npm test"],
    ["powershell", "'my tools/test' a", "app", `cd "app" && & 'my tools/test' a`],
    ["powershell 5.1", "npm test", "app", 'cd "app" -ErrorAction Stop; npm test'],
    ["powershell 5.1", "npm test", ".", "npm test"],
    ["powershell 5.1", "A=1 npm test", ".", undefined],
    ["cmd", "./gradlew test 'a/b c'", "app", 'cd "app" && .\\gradlew test "a/b c"'],
    ["cmd", `pytest -k 'a "b"'`, ".", undefined],
  ])
    it(`says ${command} from ${folder} to ${shell} as ${expected}`, () =>
      assert.equal(spell(shell, command, folder), expected));

  it("needs no more approval in PowerShell than its command does", async () => {
    const root = guardedProject();
    const verdictIn = async (folder) => {
      const line = spell("powershell 5.1", "npm test", folder);
      return (await judge(root, line, { shell: "powershell", prefixes: ["npm test"] })).verdict;
    };
    assert.deepEqual([await verdictIn("links"), await verdictIn("..")], ["allow", "ask"]);
  });
});
