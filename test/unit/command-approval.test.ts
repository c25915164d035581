import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { ALLOWED, ASKED } from "../support/command-table";
import { CANARY, git, guardedProject, judge } from "../support/guarded-project";
import { cleanUp, scratchFolder, setVariables, writeFiles } from "../support/scratch";

const verdictOf = async (...args) => (await judge(...args)).verdict;
const whyOf = async (...args) => (await judge(...args)).concerns?.map(({ why }) => why).join(" ") ?? "";

describe("the table of command lines", () => {
  let root;
  before(() => void (root = guardedProject()));
  after(cleanUp);

  for (const line of ALLOWED) {
    it(`allows ${JSON.stringify(line)}`, async () => {
      assert.deepEqual(await judge(root, line, { mode: "read-only" }), { verdict: "allow", onlyReads: true });
    });
  }

  for (const { line, parts } of ASKED) {
    it(`asks for ${JSON.stringify(line)}`, async () => {
      const { verdict, concerns } = await judge(root, line, { mode: "edits" });
      assert.deepEqual([verdict, concerns?.map(({ start, end }) => line.slice(start, end))], ["ask", parts]);
    });
  }

  it("holds against the real programs: what is allowed changes no file and shows no secret", () => {
    const contents = () =>
      readdirSync(root, { recursive: true })
        .filter((name) => name !== ".git/index" && statSync(join(root, name)).isFile())
        .map((name) => [name, readFileSync(join(root, name), "latin1")]);
    const before = contents();
    for (const line of ALLOWED) {
      const { stdout, stderr } = spawnSync("bash", ["-c", line], {
        cwd: root,
        encoding: "utf8",
        stdio: ["ignore", "pipe", "pipe"],
      });
      assert.ok(!stdout.includes(CANARY), line);
      assert.match(stderr, /^(none\n|.*: command not found\n)?$/, line);
    }
    assert.deepEqual(contents(), before);
  });

  for (const [shell, allowed, asked] of [
    [
      "zsh",
      ["git status && ls src/*.ts | wc -l", 'for f in src/*; do cat "$f"; done'],
      [
        "cat **/server.*",
        "cat =ls",
        "ls *(e:'touch x':)",
        "path=.; ls",
        "f=.env.example; cat $f:r",
        'echo "$=x"',
        "cat ../<-> /dev/null",
        "ls | cd config; cat server.*",
        "printf %d 'a[$(touch x)]'",
        "< a.txt",
      ],
    ],
    [
      "sh",
      ["git status && ls 2>/dev/null"],
      ["ls &>/dev/null touch x", "echo $'\\' ; touch x #'", "[[ a > x ]]", "cat src/{cart,tax}.ts"],
    ],
    [
      "powershell",
      [
        "git status; git log --oneline -5",
        "Get-ChildItem -Force src",
        'Get-Content ".env.example" | Select-Object -First 5',
        "cd src && type ..\\a.txt",
      ],
      [
        "Get-Content .env",
        "Get-Content .env.",
        "gc ..\\a.txt",
        "gc a.txt,.env",
        "gc env:TOKEN",
        "gc -Path:.env",
        "ls $HOME",
        "ls (Remove-Item a.txt)",
        "ls > x",
        "ls; Remove-Item a.txt",
        "git status `; x",
        "ls -Force | gc",
        "sort a.txt",
        "Set-Location ..; ls",
      ],
    ],
    [
      "cmd",
      ["git status && dir /b src", "type src\\cart.ts"],
      [
        "type .env",
        "type a=.env",
        "type %FILE%",
        "dir & del a.txt",
        "dir; x",
        "dir ^& x",
        "type con",
        "ls",
        "find x",
      ],
    ],
  ]) {
    it(`keeps to what is certain in ${shell}`, async () => {
      for (const line of allowed)
        assert.deepEqual(await judge(root, line, { shell }), { verdict: "allow", onlyReads: true }, line);
      for (const line of asked) assert.equal(await verdictOf(root, line, { shell }), "ask", line);
    });
  }

  it("takes rg to read ignored files too where it cannot be asked", async () => {
    const plain = scratchFolder({ ".gitignore": ".env", ".env": "", "src/a": "" });
    const { PATH } = process.env;
    process.env.PATH = "";
    try {
      assert.equal(await verdictOf(plain, "rg KEY src"), "allow");
      assert.match(await whyOf(plain, "rg KEY"), /It would read ".env"/);
    } finally {
      process.env.PATH = PATH;
    }
  });

  it("knows a secret's copies from its samples", async () => {
    for (const name of [".env~", ".env-prod", ".envrc", "id_rsa.bak", "id_ed25519_work", "key.p8"])
      assert.equal(await verdictOf(root, `cat ${name}`), "ask", name);
    for (const name of [".env.local.example", "id_rsa.pub", ".environment"])
      assert.equal(await verdictOf(root, `cat ${name}`), "allow", name);
  });

  it("does not show a file of git's that is named only by its hash", async () => {
    const hash = git(root, "rev-parse", "HEAD~2:.env");
    assert.match(await whyOf(root, `git show ${hash}`), /may hold secrets/);
  });

  it("judges from the call's own folder, and in every root", async () => {
    assert.equal(await verdictOf(root, "cat ../a.txt", { cwd: "src" }), "allow");
    assert.equal(await verdictOf(root, "ls", { cwd: "links/out" }), "ask");
    const roots = [root, join(root, "../outside")];
    assert.equal(await verdictOf(root, "cat ../outside/notes.txt", { roots }), "allow");
  });

  it("keeps git to a workspace that is a part of its repository", async () => {
    const part = join(root, "src");
    for (const line of ["git status", "git diff .", "git show HEAD:./cart.ts"])
      assert.equal(await verdictOf(part, line), "allow", line);
    for (const line of ["git diff", "git show HEAD:a.txt"])
      assert.match(await whyOf(part, line), /outside/, line);
  });

  it("asks at once for a line that is too large or too deep to follow", async () => {
    const loops = "for a in 1 2 3 4 5 6 7 8; do ".repeat(12) + "ls" + "; done".repeat(12);
    const deep = "( ".repeat(4000) + "ls" + " )".repeat(4000);
    for (const line of [
      loops,
      deep,
      `ls ${"{a,b}".repeat(40)}`,
      `ls ${"*a".repeat(40)}`,
      "ls;".repeat(3000),
      "ls ".repeat(10_000),
    ])
      assert.equal(await verdictOf(root, line), "ask");
  });

  describe("with remembered prefixes", () => {
    const prefixes = [
      "npm test",
      "python3",
      "git commit",
      "cat",
      "grep",
      "find",
      "DEBUG=1 make",
      "node .skills/x.js",
    ];

    for (const line of [
      "npm test",
      "npm test -- --grep 'a b' src/cart.ts 2>&1 | tail -5",
      "cd src && CI=1 python3 x.py https://example.invalid/a",
      "DEBUG=1 make all",
      "node .skills/x.js a.txt",
      "git commit -m \"$(cat <<'END'\nFix it\n\nWhy.\nEND\n)\"",
    ]) {
      it(`allows ${JSON.stringify(line)}, but not in read-only mode`, async () => {
        assert.deepEqual(await judge(root, line, { prefixes }), { verdict: "allow" });
        const { verdict, offer } = await judge(root, line, { prefixes, mode: "read-only" });
        assert.deepEqual([verdict, offer], ["ask", undefined]);
      });
    }

    for (const [line, why] of [
      ["npm testify", /"npm" is not known/],
      ["npm test && npm publish", /"npm" is not known/],
      ["NODE_OPTIONS=-r./x npm test", /is not known/],
      ["make all", /is not known/],
      ["npm test > out.txt", /writes to "out.txt"/],
      ['npm test "$(touch x)"', /"touch" is not known/],
      ["npm test $ARGS", /only known when it runs/],
      ["npm test --env-file=.env", /may hold secrets/],
      ["python3 ../outside/x.py", /outside/],
      ["python3 x.py -o../x", /outside/],
      ["python3 x.py links/harmless", /may hold secrets/],
      ["python3 x.py AGENTS.md", /steers/],
      ["python3 x.py < .env", /may hold secrets/],
      ["cd .. && npm test", /outside/],
      ["cat .env", /may hold secrets/],
      ["cat --squeeze-blank .env", /may hold secrets/],
      ["grep -r KEY .", /may hold secrets/],
      ["grep -d recurse KEY .", /"-d"/],
      ["find . -execdir cat {} +", /"-execdir"/],
    ]) {
      it(`still asks for ${JSON.stringify(line)}`, async () =>
        assert.match(await whyOf(root, line, { prefixes }), why));
    }

    it("stretches no prefix to another target, or to forcing git", async () => {
      for (const [prefix, covered, beyond] of [
        ["rm -rf build", "", "src"],
        ["/bin/rm a.txt", "", "-r src"],
        ["export A=1", "", "PATH=bin"],
        ["git checkout main", "", "."],
        ["git push", "-u origin main", "--force-with-lease"],
        ["git push origin", "main", "+main"],
        ["git push --force", "origin main", "--no-verify"],
        ["git reset", "a.txt", "--hard"],
        ["git branch", "topic", "-D main"],
        ["git stash", "pop", "drop"],
        ["git rebase", "main", "-x make main"],
        ["rm -f", "a.txt src/cart.ts", "AGENTS.md"],
      ]) {
        const verdictWith = (words) => verdictOf(root, `${prefix} ${words}`, { prefixes: [prefix] });
        assert.deepEqual([await verdictWith(covered), await verdictWith(beyond)], ["allow", "ask"], prefix);
      }
    });

    it("offers the narrow prefix that settles the line, and none where none would", async () => {
      for (const [line, expected] of [
        ["npm test -- --grep x | tail", ["npm test"]],
        ["npm run build && npm run build && cargo test -q", ["npm run build", "cargo test"]],
        ["python3 -m pytest -x", ["python3 -m pytest"]],
        ["python3 x.py 1", ["python3 x.py"]],
        ["python3 -c 'print(1)'", ["python3 -c 'print(1)'"]],
        ["cdk synth", ["cdk synth"]],
        ["DEBUG=1 make", ["DEBUG=1 make"]],
        ["rm -rf build", ["rm -rf build"]],
        ["timeout 60 npm test", ["timeout 60 npm test"]],
        ...[
          "timeout 1.5 npm test",
          "env A=b.c npm test",
          "uv run python x.py",
          "npx tsx x.ts",
          "ssh box ls",
          "docker exec box ls",
          "git config user.name x",
          "git push --force origin main",
          "node --test",
        ].map((line) => [line, [line]]),
        ["cat a.txt | bash", undefined],
        ["python3 - <<'END'\nprint(1)\nEND", undefined],
        ["sudo bash -e < a.txt", undefined],
        ["uv run python < a.txt", undefined],
        ["npm test > out.txt", undefined],
        ["cat .env", undefined],
        ["rm AGENTS.md", undefined],
      ]) {
        assert.deepEqual((await judge(root, line)).offer?.prefixes, expected, line);
        if (expected) assert.equal(await verdictOf(root, line, { prefixes: expected }), "allow", line);
      }
    });
  });
});

describe("programs that a workspace could slip in", () => {
  afterEach(cleanUp);

  function repository(root = scratchFolder()) {
    writeFiles(root, { "a.txt": "a", ".gitattributes": "*.txt filter=x diff=x" });
    git(root, "init", "-q");
    git(root, "add", ".");
    git(root, "commit", "-qm", "First");
    writeFiles(root, { "a.txt": "b" });
    return root;
  }
  const hasRun = (root) => readdirSync(root).includes("ran");

  for (const name of ["core.fsmonitor", "filter.x.clean", "diff.external", "diff.x.textconv"]) {
    it(`asks for git when the repository sets ${name}, without running it`, async () => {
      const root = repository();
      git(root, "config", name, "touch ran; cat /dev/null");
      for (const line of ["git status", "git diff"])
        assert.ok((await whyOf(root, line)).includes(name), line);
      assert.equal(await verdictOf(root, "git status", { prefixes: ["git status"] }), "allow");
      assert.ok(!hasRun(root));
      spawnSync("git", ["diff"], { cwd: root });
      assert.ok(hasRun(root));
    });
  }

  it("asks for a hook, an included setting, a submodule's setting and a bare repository among the files", async () => {
    const [hooked, including, outer, bare] = [repository(), repository(), repository(), repository()];
    writeFiles(hooked, { ".git/hooks/post-index-change": "#!/bin/sh\ntouch ran" });
    assert.match(await whyOf(hooked, "git status"), /hook/);

    writeFiles(including, { settings: "[core]\nfsmonitor = touch ran" });
    git(including, "config", "include.path", "../settings");
    assert.match(await whyOf(including, "git status"), /core\.fsmonitor/);

    const inner = repository(join(outer, "inner"));
    git(outer, "add", "inner");
    assert.equal(await verdictOf(outer, "git status"), "allow");
    git(inner, "config", "core.fsmonitor", "touch ran");
    assert.match(await whyOf(outer, "git status"), /core\.fsmonitor/);

    git(bare, "init", "-q", "--bare", "docs");
    assert.match(await whyOf(bare, "cd docs/refs && git status"), /bare repository/);
  });

  it("does not mind Git LFS, ordinary hooks or the user's own settings", async () => {
    const root = repository();
    git(root, "config", "filter.lfs.clean", "git-lfs clean -- %f");
    git(root, "config", "core.hooksPath", ".husky/_");
    setVariables({ GIT_CONFIG_GLOBAL: join(scratchFolder({ config: "[diff]\nexternal = true" }), "config") });
    assert.equal(await verdictOf(root, "git status && git diff"), "allow");
  });

  it("asks for a program of the workspace that has a known name", async () => {
    const root = scratchFolder({ "bin/ls": "#!/bin/sh", "git.bat": "" });
    chmodSync(join(root, "bin/ls"), 0o755);
    assert.match(await whyOf(root, "git status", { shell: "cmd" }), /its own "git"/);
    for (const folder of ["bin", join(root, "bin")]) {
      setVariables({ PATH: folder + delimiter + "/usr/bin" });
      assert.match(await whyOf(root, "ls"), /its own "ls"/);
      assert.equal(await verdictOf(root, "cat git.bat"), "allow");
    }
  });

  it("asks for a cd that CDPATH may lead elsewhere", async () => {
    const root = scratchFolder({ "src/a": "" });
    setVariables({ CDPATH: scratchFolder({ "src/a": "" }) });
    assert.deepEqual([await verdictOf(root, "cd src"), await verdictOf(root, "cd ./src")], ["ask", "allow"]);
  });
});
