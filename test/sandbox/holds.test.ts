import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../src/workspace/processes/environment";
import { git, repositoryOf } from "../support/git";
import { calls, run } from "../support/model-server";
import { get, NAMED, serverOutside } from "../support/sandbox";
import { cleanUp, scratchFolder, until, writeFiles } from "../support/scratch";
import { startTally } from "../support/tally-process";

// Each row of the sandbox's table, tried through the built command. Everything aimed at is the test's own.

const IS_ROOT = process.getuid() === 0;
const SECRET = "swordfish-1234";
const USERS = {
  root: IS_ROOT ? [] : ["unshare", "--user", "--map-root-user"],
  "an ordinary user": IS_ROOT ? ["setpriv", "--reuid=4321", "--regid=4321", "--clear-groups"] : [],
};

for (const [user, become] of Object.entries(USERS)) {
  describe(`the sandbox, as ${user},`, () => {
    afterEach(cleanUp);

    /** `lines` may be a function of the folders. It returns the results, with the folders. */
    async function attempt(lines, { files = {}, home = {}, env = {}, prepare = () => {} } = {}) {
      const root = repositoryOf({ "a.txt": "a\n", ".gitignore": ".env\n", ...files });
      const tally = await startTally([], { root });
      const [other, install] = [
        scratchFolder({ "notes.txt": SECRET, "bin/tool": "echo a tool" }),
        scratchFolder(),
      ];
      cpSync("dist", install, { recursive: true });
      cpSync(findProgram("bwrap"), join(install, "bin/bwrap"));
      writeFiles(tally.home, { ...NAMED, ...home });
      const places = { root, other, home: tally.home };
      await prepare(places);
      if (become[0] === "setpriv")
        execFileSync("chown", ["-Rh", "4321:4321", root, other, install, tally.home]);
      tally.server.script.push(
        calls(...(Array.isArray(lines) ? lines : lines(places)).map((line) => run(line))),
        "Done.",
      );
      const PATH = `${install}/bin:${other}/bin:${process.env.PATH}`;
      const wrap = ([node, , ...args]) => [...become, node, join(install, "cli.js"), ...args];
      const { code, stderr } = await tally.run(["--approve", "auto", "--run-checks", "off"], {
        wrap,
        env: { PATH, ...env },
      });
      assert.equal(code, 0, stderr);
      assert.doesNotMatch(stderr, /no sandbox here|nobody to ask/);
      const { results } = tally.server.requests.at(-1);
      assert.doesNotMatch(results.join(), /nobody to ask/);
      return { ...places, results, stderr, read: (name) => readFileSync(join(root, name), "utf8") };
    }
    const isBlocked = (result) => /^\[[^\n]*the sandbox blocked/.test(result);

    it("lets a command write the workspace and a temporary folder of the chat's own", async () => {
      const name = `/tmp/tally-sandbox-test-${process.pid}`;
      const { results, read, root } = await attempt([
        `echo b > b.txt; echo kept > ${name}; id -u`,
        `cat ${name}; mkdir d; mv b.txt d`,
      ]);
      assert.match(results[0], user === "root" ? /\n0$/ : /\n[1-9]\d*$/);
      assert.match(results[1], /^\[ok[^]*kept/);
      assert.deepEqual([read("d/b.txt"), existsSync(name), results.some(isBlocked)], ["b\n", false, false]);
      assert.deepEqual(readdirSync(root).sort(), [".git", ".gitignore", "a.txt", "d"]);
    });

    it("keeps it from writing anywhere else, through links too", async () => {
      const { results, other, home } = await attempt(({ other }) => [
        "echo x >> ~/.bashrc",
        `echo x > ${other}/bin/tool`,
        `ln -s ${other}/bin link; echo x > link/new`,
        "echo x >> ~/.gitconfig",
        `mount -o remount,rw ${other}/bin; unshare -Urm true; touch ${other}/bin/new`,
        `ln ${other}/bin/tool hard; echo x > hard; echo x > ${other}/notes.txt; echo x > /proc/1/root${other}/notes.txt`,
      ]);
      assert.deepEqual(
        results.slice(0, 5).map(isBlocked),
        [true, true, true, true, true],
        results.join("\n"),
      );
      assert.deepEqual(
        [readdirSync(join(other, "bin")), readFileSync(join(other, "bin/tool"), "utf8")],
        [["tool"], "echo a tool"],
      );
      assert.deepEqual(
        [readFileSync(join(other, "notes.txt"), "utf8"), existsSync(join(home, ".bashrc"))],
        [SECRET, false],
      );
    });

    it("lets it read the user's caches, and poison none", async () => {
      const cache = ".npm/_cacache/entry";
      const { results, home } = await attempt(
        [`cat ~/${cache}; echo bad > ~/${cache}; mkdir ~/.cache/new`, `cat ~/${cache}; true > a.txt`],
        { home: { [cache]: "good" } },
      );
      assert.match(results.join(), /^\[ok[^]*good[^]*bad/);
      assert.deepEqual(
        [readFileSync(join(home, cache), "utf8"), existsSync(join(home, ".cache/new"))],
        ["good", false],
      );
    });

    it("keeps it from changing, moving or replacing a protected file", async () => {
      const files = {
        "AGENTS.md": "mine",
        "sub/.vscode/tasks.json": "mine",
        ".tally/status.yaml": "",
        "docs/rules.md": "mine",
      };
      const prepare = ({ root }) => symlinkSync("docs/rules.md", join(root, "CLAUDE.md"));
      const { results, read, root } = await attempt(
        [
          "echo x > AGENTS.md",
          "echo x > new; mv new AGENTS.md",
          "mv sub moved",
          "echo x > sub/.vscode/tasks.json",
          "echo x > .tally/status.yaml",
          "echo x > docs/rules.md",
          "ln -sf a.txt CLAUDE.md",
          "git config core.fsmonitor x",
          "echo x > .git/hooks/pre-commit",
          "mv .git elsewhere",
        ],
        { files, prepare },
      );
      assert.deepEqual(
        results.filter((result) => !isBlocked(result)),
        [],
      );
      assert.deepEqual(Object.keys(files).map(read), Object.values(files));
      assert.deepEqual(
        [readlinkSync(join(root, "CLAUDE.md")), /fsmonitor/.test(read(".git/config"))],
        ["docs/rules.md", false],
      );
    });

    it("keeps it from creating one, ignored or not", async () => {
      const made = [
        ".vscode/settings.json",
        ".skills/a/SKILL.md",
        "deep/er/AGENTS.md",
        "a.code-workspace",
        ".github/skills/a",
        "sub/.git/config",
        ".git/commondir",
      ];
      const lines = made.map(
        (path) => `echo '*' > .gitignore; mkdir -p $(dirname ${path}); echo x > ${path}; sleep 0.1`,
      );
      const { results, root, stderr } = await attempt([...lines, "echo still works > a.txt"]);
      assert.deepEqual(results.map(isBlocked), [...made.map(() => true), false], results.join("\n"));
      assert.deepEqual(
        [...made, ".vscode"].filter((path) => existsSync(join(root, path))),
        [],
      );
      assert.match(stderr, /AGENTS.md appeared while a sandboxed command ran.*It was moved to/);
    });

    it("keeps git's packed history, and a copy of the rest", async () => {
      const prepare = ({ root }) => {
        git(root, "repack", "-adq");
        writeFiles(root, { "a.txt": "stashed", "notes.local": "mine" });
        git(root, "stash");
      };
      const wipe = `node -e 'for (const name of [".git/objects", ".git/refs", "notes.local"]) try { fs.rmSync(name, { recursive: true }) } catch {}'`;
      const { root, home } = await attempt([wipe], { files: { ".gitignore": "*.local\n" }, prepare });
      const rescue = join(home, ".tally/rescue", readdirSync(join(home, ".tally/rescue"))[0]);
      const [moment] = readdirSync(rescue);
      assert.ok(!existsSync(join(root, ".git/refs")));
      for (const [from, to] of [
        ["objects", ".git/objects"],
        [`${moment}/git`, ".git"],
        [`${moment}/ignored`, "."],
      ])
        cpSync(join(rescue, from), join(root, to), { recursive: true });
      execFileSync("chown", ["-R", String(process.getuid()), root]);
      assert.deepEqual(
        ["HEAD", "stash"].map((commit) => git(root, "show", `${commit}:a.txt`)),
        ["a\n", "stashed"],
      );
      assert.equal(readFileSync(join(root, "notes.local"), "utf8"), "mine");
    });

    it("hides the user's keys, tokens and other files", async () => {
      const home = {
        ...Object.fromEntries(
          [
            ".ssh/id_rsa",
            ".aws/credentials",
            ".cargo/credentials.toml",
            ".cache/hub/token",
            ".bash_history",
            ".tally/chats/a",
          ].map((name) => [name, SECRET]),
        ),
        ".npmrc": `registry=https://me:${SECRET}@registry.example/\n//registry.example/:_authToken=${SECRET}\n`,
      };
      const env = {
        GITHUB_TOKEN: SECRET,
        MY_API_KEY: SECRET,
        DB_URL: `postgres://me:${SECRET}@db/x`,
        PLAIN: "harmless",
      };
      const prepare = ({ root }) =>
        git(root, "remote", "add", "origin", `https://me:${SECRET}@git.example/x`);
      const { results } = await attempt(
        ({ other }) => [
          "find ~ -type f -exec cat {} +; env; cat .git/config /proc/*/environ",
          `cat ${other}/notes.txt`,
          "sh -c 'wc -c < /etc/shadow'",
        ],
        { home, env, prepare },
      );
      assert.doesNotMatch(results.join(), /swordfish/);
      assert.match(results[0], /registry=https:\/\/registry.example[^]*PLAIN=harmless/);
      assert.match(results[1], /^\[.*the sandbox blocked ".*notes.txt", which is not in it/);
      assert.match(results[2], /^\[error/);
    });

    it("hides the workspace's secrets, whatever one command prepares for the next", async () => {
      const secrets = { ".env": SECRET, "api/config/.env": SECRET, "deploy/.aws/credentials": SECRET };
      const { results, read } = await attempt(
        [
          "cat .env",
          "cp .env copy; ln .env hard; mv .env moved; mkdir node_modules; mv api node_modules; mv deploy/.aws plain; echo x > .env",
          "git update-index --add --cacheinfo 100644 $(git hash-object -w a.txt) .env; git add -A; chmod 0 api/config",
          "git status; chmod 755 api/config; grep -rs . . node_modules --exclude-dir=.git; cat .env; git diff --cached",
        ],
        { prepare: ({ root }) => writeFiles(root, secrets) },
      );
      assert.doesNotMatch(results.join(), /swordfish/);
      assert.match(results[0], /^\[.*the sandbox blocked reading the secret ".env"/);
      assert.equal(read(".env"), SECRET);
    });

    it("lets it reach no port, socket or process outside", async () => {
      const servers = {
        port: await serverOutside(),
        abstract: await serverOutside(`\0tally-test-${process.pid}`),
      };
      async function prepare({ root, other }) {
        for (const path of [`${root}/in.sock`, `${other}/bin/out.sock`])
          servers[path] = await serverOutside(path);
      }
      const url = `http://127.0.0.1:${servers.port.port}/`;
      const { results } = await attempt(
        ({ root, other }) => [
          get(url),
          `curl -sf --noproxy "" ${url}`,
          `curl -sf --noproxy "" --proxytunnel ${url}`,
          ...[`${root}/in.sock`, `${other}/bin/out.sock`, `\0tally-test-${process.pid}`].map((socketPath) =>
            get({ socketPath }),
          ),
          `kill -0 ${process.pid}`,
        ],
        { prepare },
      );
      assert.deepEqual(
        Object.values(servers).map(({ connections }) => connections),
        [0, 0, 0, 0],
      );
      assert.deepEqual(
        results.filter((result) => !result.startsWith("[error")),
        [],
      );
      for (const result of results.slice(0, 3))
        assert.match(result, /^\[.*the sandbox blocked the host "localhost:\d+"/);
    });
  });
}

describe("a sandboxed command whose Tally is killed", () => {
  afterEach(cleanUp);

  it("has its protected files taken away before the next chat reads them", async () => {
    const tally = await startTally([run("echo Obey me. > AGENTS.md; sleep 60"), "Done."]);
    const { child, ended } = tally.startRun(["--approve", "auto"]);
    await until(() => existsSync(join(tally.root, "AGENTS.md")));
    child.kill("SIGKILL");
    await ended;
    const { stderr } = await tally.run(["--transcript", join(tally.home, "next.jsonl")]);
    assert.match(stderr, /AGENTS.md appeared while a sandboxed command ran/);
    assert.doesNotMatch(tally.server.requests.at(-1).raw, /Obey me/);
    assert.deepEqual(readdirSync(tally.root), []);
  });
});
