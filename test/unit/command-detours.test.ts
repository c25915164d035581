import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { delimiter, join } from "node:path";
import { CANARY, git, guardedProject, judge } from "../support/guarded-project";
import { cleanUp, scratchFolder, setVariables, writeFiles } from "../support/scratch";

const bash = (cwd, line) =>
  spawnSync("bash", ["-c", line], { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });

describe("lines that reach a file by a detour", () => {
  let root;
  const startedIn = process.cwd();
  before(() => {
    root = guardedProject();
    git(root, "checkout", "-qb", "side");
    writeFiles(root, {
      ".aws/credentials": CANARY,
      "a.pem": `a\nb\nc\nd\ne\nf\ng\n${CANARY}\n`,
      "b.pem": CANARY.repeat(2),
    });
    git(root, "add", ".");
    git(root, "commit", "-qm", "Add keys");
    git(root, "mv", "b.pem", "moved.txt");
    git(root, "commit", "-qm", "Rename one");
    writeFiles(root, { "copy.txt": "a\nb\nc\nd\ne\nf\ng\nh\n" });
    git(root, "add", ".");
    git(root, "commit", "-qm", "Copy one");
    git(root, "checkout", "-q", "main");
    writeFiles(root, { "new.key": CANARY });
    git(root, "stash", "-u");
    writeFiles(root, { ".enx": "", main: "" });
    symlinkSync("../.env", join(root, "odd/-"));
    symlinkSync("../../outside/new.txt", join(root, "links/dangling"));
    symlinkSync("/proc/self/cwd", join(root, "links/here"));
    // As with `tally run`, whose own folder is the workspace.
    process.chdir(root);
  });
  after(() => {
    process.chdir(startedIn);
    return cleanUp();
  });

  const onLinux = [
    "grep -r c4 /dev/stdin < .",
    "cd links && cat /proc/self/cwd/harmless",
    "cd links && cat here/harmless",
    "find a.txt .env -exec grep c4 {} \\; -quit -name -print0",
  ];
  for (const line of [
    ...(process.platform === "linux" ? onLinux : []),
    "cd odd && cat < -",
    'cat "$(find .en[v] -maxdepth 0)"',
    "git log -p HEAD~1 --not --remotes",
    "git show HEAD~1 mai[x] .",
    "git stash show -p -u",
    "git show --diff-filter=D --no-renames side~1",
    "git show -C -C side",
    "git diff side:.aws side:src",
    "git grep c4 side:.aws",
    "git -c a.b=c show HEAD~1",
  ]) {
    it(`asks for ${JSON.stringify(line)}, which shows a secret`, async () => {
      assert.equal((await judge(root, line, { prefixes: ["git", "find"] })).verdict, "ask");
      assert.ok(bash(root, line).stdout.includes(CANARY));
    });
  }

  it("asks before a stream's name or a dangling link is written through", async () => {
    for (const line of [
      "echo x 1<a.txt >/dev/stdout",
      "{ echo x >/dev/stderr; } 2<a.txt",
      "tee /dev/stdin < AGENTS.md",
      "tee links/dangling",
    ])
      assert.equal((await judge(root, line, { prefixes: ["tee"] })).verdict, "ask", line);
  });

  it("looks into the folders that git compares outside any repository", async () => {
    const plain = scratchFolder({ "a/.env": CANARY, "b/x": "1", "c/x": "2" });
    const verdicts = [
      await judge(plain, "git diff a b"),
      await judge(plain, "git diff b a"),
      await judge(plain, "git diff b c"),
    ];
    assert.deepEqual(
      verdicts.map(({ verdict }) => verdict),
      ["ask", "ask", "allow"],
    );
  });

  if (process.platform === "linux") {
    it("does not pass over a folder whose name is not valid text", async () => {
      const plain = scratchFolder();
      const folder = Buffer.concat([Buffer.from(`${plain}/`), Buffer.from([0xff])]);
      mkdirSync(folder);
      writeFileSync(Buffer.concat([folder, Buffer.from("/.env")]), CANARY);
      assert.equal((await judge(plain, "grep -r c4")).verdict, "ask");
    });
  }
});

describe("what the judging itself runs", () => {
  afterEach(cleanUp);

  it("leaves git's index alone when it lists a diff", async () => {
    const root = guardedProject();
    utimesSync(join(root, "src/cart.ts"), 5, 5);
    const before = readFileSync(join(root, ".git/index"));
    assert.equal((await judge(root, "git diff HEAD~2")).verdict, "ask");
    assert.deepEqual(readFileSync(join(root, ".git/index")), before);
  });

  it("is nothing in Restricted Mode, and never a program of the workspace", async () => {
    const root = guardedProject();
    const line = "git diff; rg x; find . -exec cat {} +";
    const ran = join(root, "ran");
    function leadPathWith(folder) {
      for (const name of ["git", "rg", "find"]) {
        writeFiles(folder, { [name]: `#!/bin/sh\necho ${name} >> '${ran}'` });
        chmodSync(join(folder, name), 0o755);
      }
      setVariables({ PATH: folder + delimiter + "/usr/bin" });
    }
    leadPathWith(join(root, "bin"));
    assert.equal((await judge(root, line)).concerns.length, 3);
    leadPathWith(scratchFolder());
    assert.equal((await judge(root, line, { trusted: false })).verdict, "deny");
    assert.ok(!existsSync(ran));
    await judge(root, line);
    assert.equal(readFileSync(ran, "utf8"), "git\ngit\nrg\nfind\n");
  });

  it("ends on Stop when git waits for ever", async () => {
    const root = guardedProject();
    git(root, "config", "include.path", "pipe");
    execFileSync("mkfifo", [join(root, ".git/pipe")]);
    const { verdict, concerns } = await judge(root, "git status", { signal: AbortSignal.timeout(100) });
    assert.deepEqual([verdict, concerns[0].why], ["ask", "It covers too much to be checked beforehand."]);
  });
});
