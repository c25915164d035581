import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { git, repositoryOf } from "../support/git";
import { call, calls, run } from "../support/model-server";
import { get, serverOutside, startAuto } from "../support/sandbox";
import { cleanUp, scratchFolder, setVariables, until } from "../support/scratch";
import { goOn, shopIn, SHOPS } from "../support/shop";

const YES = { answer: () => ({ allowed: true }) };
const SERVER = `require("http").createServer((_, r) => r.end("from inside")).listen(0, "localhost", function () { require("fs").writeFileSync("port.log", String(this.address().port)); });`;
const isRunning = (text) =>
  readdirSync("/proc").some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(text);
    } catch {
      return false;
    }
  });

describe("everyday work in the sandbox", function () {
  this.timeout(120_000);
  afterEach(cleanUp);

  for (const language of Object.keys(SHOPS)) {
    it(`mends a bug in ${language} beside an old failure, commits it and proves it, with no question`, async () => {
      setVariables({ GOCACHE: join(tmpdir(), "go-cache"), GOFLAGS: "-vet=off" });
      const shop = shopIn(language);
      const agent = await startAuto({ ...shop.files, ...shop.withFailure });
      const { receipt } = await goOn(agent, [
        shop.addTest(shop.zero),
        shop.mendTax,
        run(`${shop.suite} 2>&1 | tail -3`),
        run("git add -A && git commit -qm Mend"),
      ]);
      assert.deepEqual(
        [receipt.verdict, receipt.tests.proving, agent.asked],
        ["no_worse", [shop.names.zero], []],
        agent.results().join("\n"),
      );
      assert.deepEqual(
        [git(agent.root, "status", "--short"), agent.headers().filter((each) => /sandbox/.test(each))],
        ["", []],
      );
      assert.deepEqual(
        agent.events("tool_start").map(({ sandboxed }) => !!sandboxed),
        [false, false, true, true],
      );
    });
  }

  it("commits in a linked worktree, from a folder within it", async () => {
    const [main, tree] = [repositoryOf({ "app/a.txt": "a" }), join(scratchFolder(), "tree")];
    git(main, "worktree", "add", "-b", "other", tree);
    const agent = await startAuto({}, { root: join(tree, "app") });
    await agent.task([
      run("echo b > a.txt && git commit -qam Change && git stash list && git switch -qc third"),
      "Done.",
    ]);
    assert.equal(git(main, "show", "third:app/a.txt"), "b\n", agent.results()[0]);
  });

  it("stashes untracked files, cleans, and begins a repository", async () => {
    const agent = await startAuto();
    agent.write({ "new.txt": "mine" });
    const begin = "mkdir sub && cd sub && git init -q && touch a && git add . && git commit -qm Begin";
    await agent.task([
      calls(run("git stash -uq && git stash pop -q && git clean -fdq"), run(begin)),
      "Done.",
    ]);
    assert.deepEqual(
      agent.headers().map((header) => /^\[ok(?!.*sandbox)/.test(header)),
      [true, true],
      agent.results().join(),
    );
    assert.match(git(join(agent.root, "sub"), "log", "--oneline"), /Begin/);
  });

  it("never lets a script commit a stand-in", async () => {
    const agent = await startAuto({
      ".env.development": "A=1",
      ".env": "B=1",
      "release.sh": "date > a.txt; git commit -qam Release",
    });
    await agent.task([run("sh release.sh"), "Done."]);
    assert.deepEqual(
      [".env.development", ".env"].map((name) => git(agent.root, "show", `HEAD:${name}`)),
      ["A=1", "B=1"],
    );
  });

  it("leaves alone what the user does with git and folders while a job runs", async () => {
    const agent = await startAuto({ "pkg/AGENTS.md": "mine" });
    await agent.task([run("sleep 60", { background: true }), "Done."]);
    git(agent.root, "worktree", "add", "-b", "other", "--no-checkout", "tree");
    git(agent.root, "clone", "--no-checkout", ".", "copy");
    git(agent.root, "mv", "pkg", "moved");
    await agent.chat.close();
    assert.deepEqual([agent.warnings, agent.read("moved/AGENTS.md")], [[], "mine"]);
  });

  it("runs tsx, which talks to itself through a socket, and a virtual environment", async () => {
    const agent = await startAuto({
      "a.ts": "console.log(1 as number)",
      ".gitignore": "node_modules\n.venv\n",
    });
    execFileSync("ln", ["-s", resolve("node_modules"), agent.root]);
    await agent.task([
      calls(
        run("npx tsx a.ts"),
        run("python3 -m venv --without-pip .venv && . .venv/bin/activate && python -c 'print(2)'"),
      ),
      "Done.",
    ]);
    assert.match(agent.results().join("\n"), /^\[ok.*\n1\n+\[ok.*\n2/);
  });

  it("installs from a registry after one question, and remembers it if told to", async () => {
    const source = scratchFolder({ "package/package.json": '{"name":"tiny","version":"1.0.0"}' });
    const tarball = execFileSync("tar", ["czf", "-", "package"], { cwd: source });
    const registry = await serverOutside(undefined, ({ url }, response) => {
      const versions = {
        "1.0.0": { name: "tiny", version: "1.0.0", dist: { tarball: `${address}/tiny.tgz` } },
      };
      response.end(
        url.endsWith(".tgz")
          ? tarball
          : JSON.stringify({ name: "tiny", "dist-tags": { latest: "1.0.0" }, versions }),
      );
    });
    const address = `http://127.0.0.1:${registry.port}`;
    const agent = await startAuto(
      { "package.json": "{}" },
      { answer: ({ prefixes }) => ({ allowed: true, remember: prefixes }) },
    );
    await agent.task([run(`npm install --no-audit --registry ${address} tiny`), "Done."]);
    await agent.reopen();
    await agent.task([
      calls(run(`curl -sf --noproxy "" ${address}/tiny`), run(`curl -sf --noproxy "" -p ${address}/tiny`)),
      "Done.",
    ]);
    assert.ok(existsSync(join(agent.root, "node_modules/tiny/package.json")), agent.results()[0]);
    assert.deepEqual(
      agent.asked.map(({ access }) => access),
      [{ effect: "connect", name: `localhost:${registry.port}` }],
    );
    assert.deepEqual(
      agent.results().map((text) => /dist-tags/.test(text)),
      [false, true, true],
    );
  });

  it("goes to an allowed host through the user's own proxy, and asks about each host apart", async () => {
    const proxy = await serverOutside(undefined, ({ url }, response) => response.end(`proxied ${url}`));
    proxy.server.on("connect", ({ url }, socket) =>
      socket.end(`HTTP/1.1 200 OK\r\n\r\nHTTP/1.0 200 OK\r\n\r\ntunnelled ${url}`),
    );
    const address = `http://127.0.0.1:${proxy.port}`;
    setVariables({ http_proxy: address, https_proxy: address, no_proxy: "", NO_PROXY: "" });
    const agent = await startAuto({}, { answer: ({ access }) => ({ allowed: access.name === "good.test" }) });
    await agent.task([
      calls(
        ...["http://good.test/a", "-p http://good.test/b", "http://bad.test/"].map((to) =>
          run(`curl -sf ${to}`),
        ),
      ),
      "Done.",
    ]);
    assert.match(
      agent.results().join("\n"),
      /proxied http:\/\/good.test\/a[^]*tunnelled good.test:80[^]*blocked the host "bad.test"; the user declined "bad.test"\]/,
    );
    assert.deepEqual(
      [agent.asked.map(({ access }) => access.name), proxy.connections],
      [["good.test", "bad.test"], 2],
    );
  });

  it("does not count the time of a question against the command", async () => {
    const outside = await serverOutside();
    const agent = await startAuto(
      {},
      { answer: () => new Promise((resolve) => setTimeout(resolve, 3500, { allowed: true })) },
    );
    await agent.task([run(`curl -s 127.0.0.1:${outside.port}`, { timeout_s: 3 }), "Done."]);
    assert.match(agent.results()[0], /^\[ok[^]*from outside/);
  });

  it("asks once for a .env that the tests need, and never for one that they do not", async () => {
    const test =
      'require("node:test")("a", () => require("assert").match(require("fs").readFileSync(".env", "utf8"), /URL/));';
    const agent = await startAuto(
      { ".gitignore": ".env*", ".env": "URL=1", ".env.prod": "URL=2", "a.test.js": test },
      YES,
    );
    await agent.task([run("node --test"), run("node --test a.test.js"), "Done."]);
    assert.deepEqual(
      agent.asked.map(({ access }) => access),
      [{ effect: "secret", name: ".env" }],
    );
    assert.match(agent.headers()[0], /^\[ok; exit 0; [^;]*; check "node --test" passed \(1 passed\)\]$/);
  });

  it("starts a server that the next command and the user's browser reach, and that pkill ends", async () => {
    const agent = await startAuto({ "dev-server.js": SERVER });
    await agent.task([
      run("node dev-server.js", { background: true }),
      run("until [ -s port.log ]; do sleep 0.02; done; curl -s localhost:$(cat port.log)"),
      "Done.",
    ]);
    assert.match(agent.results()[1], /from inside/);
    const url = `http://127.0.0.1:${agent.read("port.log")}`;
    assert.equal(
      await until(() =>
        fetch(url).then(
          (answer) => answer.text(),
          () => "",
        ),
      ),
      "from inside",
    );
    await agent.task([
      run("pkill node"),
      call("job", { id: 1, action: "read", wait_s: 20 }),
      run("echo b > a.txt"),
      "Done.",
    ]);
    assert.match(agent.headers().slice(-2).join(), /job 1 ended.*\[ok/);
    await until(() =>
      fetch(url).then(
        () => false,
        () => true,
      ),
    );
    assert.deepEqual(agent.asked, []);
  });

  it("asks about a job's host when the job is read", async () => {
    const outside = await serverOutside();
    const agent = await startAuto({}, YES);
    const line = get(`http://127.0.0.1:${outside.port}`);
    await agent.task([
      run(line, { background: true }),
      call("job", { id: 1, action: "read", wait_s: 20 }),
      run(line),
      "Done.",
    ]);
    assert.match(agent.results().join(), /blocked the host.*now allowed[^]*from outside/);
    assert.equal(agent.asked.length, 1);
  });

  it("ends all that a command started at Stop, a daemon too, and leaves nothing when the chat closes", async () => {
    const agent = await startAuto();
    const mark = `987.${process.pid}`;
    const ending = agent.task([run(`(setsid sleep ${mark} &); touch begun; sleep ${mark}`)]);
    await until(() => existsSync(join(agent.root, "begun")));
    agent.chat.stop();
    assert.deepEqual([(await ending).reason, isRunning(mark)], ["stopped", false]);
    await agent.task([
      run("grep -o '/[^ ]*tally-sandbox-[^/ ]*' /proc/self/mountinfo | head -1; true > b"),
      "Done.",
    ]);
    const scratch = agent.results()[1].split("\n")[1];
    assert.ok(existsSync(scratch), scratch);
    await agent.chat.close();
    assert.ok(!existsSync(scratch));
  });

  it("leaves alone a protected file that the user approved while a job ran", async () => {
    const agent = await startAuto({}, YES);
    const write = call("write_file", { path: "AGENTS.md", content: "Approved." });
    await agent.task([run("sleep 60", { background: true }), write, run("true > b"), "Done."]);
    assert.deepEqual([agent.read("AGENTS.md"), agent.warnings], ["Approved.", []]);
  });
});
