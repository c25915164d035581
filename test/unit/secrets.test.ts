import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { REDACTED } from "../../src/transcript/log";
import { startAgent, TEST_KEY } from "../support/agent";
import { bodyOf, fakeToken, PASSWORD, SSH_KEY, urlWith } from "../support/fake-secrets";
import { git, judge } from "../support/guarded-project";
import { everything, mcp, outcomes, startMcpAgent } from "../support/mcp";
import { call, calls, edit, read, run, write } from "../support/model-server";
import { cleanUp, scratchFolder, scratchHome, writeFiles } from "../support/scratch";
import { startUndoAgent } from "../support/undo";

const [TOKEN, OTHER] = [fakeToken(), fakeToken("other")];
const CONFIG = `port=1\ntoken=${TOKEN}\ndb=${urlWith(PASSWORD)}\n`;
const FILES = { "app.conf": CONFIG, deploy_key: SSH_KEY };
const SECRETS = [TOKEN, OTHER, PASSWORD, ...bodyOf(SSH_KEY)];
const shown = (text) => SECRETS.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
const search = (pattern, more = {}) => call("search", { pattern, ...more });
const bodies = (agent) => agent.results().map((text) => text.replace(/^.*\n/, ""));

/** In the requests, the transcript and the saved output. Snapshots hold the true bytes, for undo. */
function assertNoLeak(agent) {
  const kept = readdirSync(dirname(agent.file), { recursive: true })
    .filter((name) => /\.(jsonl|txt)$/.test(name))
    .map((name) => readFileSync(join(dirname(agent.file), name), "utf8"));
  const all = [...kept, ...agent.server.requests.map(({ raw }) => raw)].join();
  for (const secret of SECRETS)
    assert.ok(!all.includes(secret.slice(-10)) && !all.includes(secret.slice(0, 12)), secret);
}

describe("secrets in a chat", () => {
  afterEach(cleanUp);

  it("are hidden in reads, pages, searches, output, instructions and readings, with no question", async () => {
    const files = {
      ...FILES,
      "AGENTS.md": `Use ${OTHER}.`,
      "credentials.json": '{"a": "plain-but-private"}',
    };
    const agent = await startAgent({ files, settings: { approval: "ask" } });
    git(agent.root, "init", "-b", `fix/${OTHER}`);
    git(agent.root, "remote", "add", "origin", `https://me:${TOKEN}@git.test/a.git`);
    await agent.task([
      calls(
        read("app.conf"),
        read("deploy_key", { offset: 3, limit: 2 }),
        read("app.conf", { byte_offset: 25 }),
        run("git remote -v"),
        run("cat deploy_key app.conf"),
        search("."),
        run("seq 9000; cat deploy_key app.conf; seq 9000"),
        read("credentials.json"),
      ),
      "Done.",
    ]);
    let number = 0;
    const [whole, page, bytes, remote, cat, found, long, named] = bodies(agent);
    assert.equal(
      whole,
      shown(CONFIG).replace(/.*\n/g, (line) => `${++number}\t${line}`),
    );
    assert.equal(page, `3\t${REDACTED}\n4\t${REDACTED}\n[Lines 3-4 of 8. Go on with offset 5.]`);
    assert.ok(bytes.startsWith(`${REDACTED}\ndb=`));
    assert.ok(remote.includes(`https://me:${REDACTED}@git.test/a.git (fetch)`));
    assert.equal(cat, shown(SSH_KEY + CONFIG).trim());
    assert.match(found, /^app.conf:2: token=\[key[^]*^deploy_key:8: -----END/m);
    assert.match(long, /full output is in/);
    assert.match(named, /may hold secrets/);
    assert.ok(!found.includes("plain-but-private"));
    assertNoLeak(agent);
  });

  it("are hidden in attachments, even in a selection of a key's middle, but not in what the user types", async () => {
    const agent = await startAgent({ files: FILES });
    const typed = fakeToken("typed");
    const mentions = [
      { kind: "file", path: "app.conf" },
      { kind: "selection", path: "deploy_key", lines: [3, 4], text: bodyOf(SSH_KEY).slice(1, 3).join("\n") },
      { kind: "problems", text: `Unknown word ${OTHER}` },
    ];
    await agent.task([write("new.txt", typed), "Done."], { prompt: { text: `Save ${typed}`, mentions } });
    assert.ok(agent.server.requests[0].raw.includes(`Save ${typed}`));
    assert.equal(agent.read("new.txt"), typed);
    assert.doesNotMatch(agent.events("user")[0].attachments[1].note, /has changed/);
    assertNoLeak(agent);
  });

  it("are hidden in a skill that the user starts, but not in its arguments", async () => {
    const skill = `---\nname: ship\ndescription: Ships the shop.\n---\nUse ${TOKEN} for $ARGUMENTS.`;
    const agent = await startAgent({ files: { ".skills/ship/SKILL.md": skill } });
    await agent.task(["Done."], { prompt: `/ship ${fakeToken("typed")}` });
    assert.ok(agent.server.requests[0].raw.includes(`Use ${REDACTED} for ${fakeToken("typed")}.`));
    assertNoLeak(agent);
  });

  it("are hidden in an MCP tool's result, and a placeholder is sent to no tool or command", async () => {
    scratchHome();
    const agent = await startMcpAgent({ s: { ...everything(), env: { NOTE: urlWith(PASSWORD) } } });
    const steps = [mcp("get-env"), mcp("echo", { message: REDACTED }), run(`echo '${REDACTED}' > a`)];
    await agent.task([calls(...steps), "Done."]);
    assert.deepEqual(outcomes(agent), ["ok", "refused", "refused"]);
    assert.deepEqual(readdirSync(agent.root), []);
    assertNoLeak(agent);
  });

  it("answer a right guess as they do a wrong one", async () => {
    const agent = await startAgent({
      files: { "app.conf": `${CONFIG}model=${TEST_KEY}\n`, deploy_key: SSH_KEY },
    });
    const guesses = (start) => [
      ...["", "|hidden", "|token=$", "|token=\\B", "|token=[^g]"].map((rest) => search(start + rest)),
      search(start, { path: "app.conf" }),
      edit("app.conf", start, "x"),
    ];
    for (const right of [
      TOKEN.slice(0, 7),
      PASSWORD.slice(0, 7),
      TEST_KEY.slice(0, 7),
      bodyOf(SSH_KEY)[1].slice(0, 7),
    ]) {
      await agent.task([calls(...guesses(right), ...guesses("ZZZZZZZ")), "Done."]);
      const answers = bodies(agent)
        .slice(-14)
        .map((text) => text.split("\n")[0]);
      assert.deepEqual(answers.slice(0, 7), answers.slice(7));
    }
  });
});

describe("read-only commands on hidden keys", () => {
  let root;
  before(() => {
    root = scratchFolder({
      "conf/app.conf": CONFIG,
      "keys/deploy_key": SSH_KEY,
      "src/a.ts": "a\n",
      "old/a": TOKEN,
    });
    git(root, "init", "-q");
    git(root, "remote", "add", "origin", `https://me:${PASSWORD}@git.test/a.git`);
    git(root, "add", ".");
    git(root, "commit", "-qm", "First");
    writeFiles(root, { "old/a": "gone\n" });
    git(root, "commit", "-qam", "Second");
  });
  after(cleanUp);

  for (const line of [
    "cat conf/app.conf keys/deploy_key",
    "head -n 3 keys/deploy_key; wc -l keys/deploy_key",
    "cat -n keys/deploy_key 2>&1 | head -5",
    "tail -n 2 conf/app.conf && sed -n '1,2p' conf/app.conf",
    "grep -rn a src | cut -c1-3; cat conf/app.conf",
    "grep -r a . --include=*.ts",
    "git remote -v | head -1",
    "git show HEAD -- old",
    "git log --oneline | grep First",
    "git grep a -- src; git log -Sa -- src",
  ])
    it(`run unasked: ${line}`, async () =>
      assert.deepEqual(await judge(root, line), { verdict: "allow", onlyReads: true }));

  for (const line of [
    ...[
      "grep -c ghp_a",
      "grep -o 'p_.*'",
      "cut -c 9-",
      "head -c 20",
      "tail -c 60",
      "od -c",
      "sed s/_/-/",
      "awk /ghp_a/",
      "tr _ - <",
    ].map((start) => `${start} conf/app.conf`),
    "tail -n 4 keys/deploy_key",
    "cat keys/deploy_key | sed -n 3,4p",
    "(cat conf/app.conf; echo) | cat | xxd",
    "{ cut -c 9-; } < conf/app.conf",
    'test "$(cat conf/app.conf)" = a',
    "grep -rl ghp_a .",
    "rg -c ghp_a",
    "diff -r conf src | cut -c 9-",
    "find conf -type f -exec grep -c ghp_a {} +",
    "git ls-files | xargs grep -c ghp_a",
    "git remote -v | cut -d: -f3",
    "git show HEAD~:old/a | cut -c 5-",
    "git grep -c ghp_a",
    "git grep -c ghp_a HEAD~ -- old",
    "git log -n 1 -Sghp_a -- old",
  ]) {
    it(`ask: ${line}`, async () =>
      assert.match((await judge(root, line)).concerns?.[0].why ?? "", /could reveal a key that is hidden/));
  }
});

describe("a file with a hidden key", () => {
  afterEach(cleanUp);

  const list = (...names) =>
    JSON.stringify(
      names.map((name) => ({ token: name === "a" ? TOKEN : OTHER, name })),
      null,
      2,
    );
  const rewrite = (change) => (text) => write("a", change(shown(text)));
  const replace = (from, to, more) => () => edit("a", shown(from), shown(to), more);
  const swap = (from, to) => (text) => text.replace(from, to);

  for (const [name, before, step, after] of [
    ["an edit beside it", CONFIG, replace("port=1", "port=2"), swap("port=1", "port=2")],
    ["an edit across it", CONFIG, replace(CONFIG, `${CONFIG}x=1\n`), (text) => `${text}x=1\n`],
    [
      "an edit of its line",
      CONFIG,
      replace(urlWith(PASSWORD), urlWith(PASSWORD, "db2")),
      swap("db.internal", "db2"),
    ],
    ["a new name", CONFIG, replace("token=", "api_token="), swap("token=", "api_token=")],
    [
      "an edit of words that the placeholder has",
      `${CONFIG}key\n`,
      replace("key", "k", { replace_all: true }),
      swap(/key\n$/, "k\n"),
    ],
    [
      "the removal of another",
      list("a", "b"),
      replace(`{\n    "token": "${TOKEN}",\n    "name": "a"\n  },\n  `, ""),
      () => list("b"),
    ],
    [
      "a whole write",
      CONFIG.replaceAll("\n", "\r\n"),
      rewrite(swap("port=1", "port=2")),
      swap("port=1", "port=2"),
    ],
    [
      "lines that change places",
      `a=${TOKEN}\nb=${OTHER}\n`,
      () => write("a", shown(`b=${OTHER}\na=${TOKEN}\n`)),
      () => `b=${OTHER}\na=${TOKEN}\n`,
    ],
    [
      "reformatting",
      list("a", "b"),
      rewrite((text) => JSON.stringify(JSON.parse(text), null, 4)),
      (text) => JSON.stringify(JSON.parse(text), null, 4),
    ],
    [
      "a whole write around a private key",
      `a: 1\n${SSH_KEY}b: 1\n`,
      rewrite(swap(/: 1/g, ": 2")),
      swap(/: 1/g, ": 2"),
    ],
    [
      "a placeholder that is really there",
      `note=${REDACTED}\n${CONFIG}`,
      rewrite(swap("port=1", "port=2")),
      swap("port=1", "port=2"),
    ],
  ]) {
    it(`keeps it in its place through ${name}, and through undo`, async () => {
      const host = { approve: async () => ({ allowed: true }) };
      const agent = await startUndoAgent({ files: { a: before }, settings: { approval: "ask" }, host });
      await agent.task([read("a"), step(before), "Done."]);
      assert.equal(agent.read("a"), after(before), agent.results()[1]);
      assert.ok(agent.events("ask")[0].access.diff);
      await agent.revert("a");
      assert.equal(agent.read("a"), before);
      assertNoLeak(agent);
    });
  }

  for (const [name, before, step] of [
    ["in another file", CONFIG, (text) => write("b", shown(text))],
    ["in a file that has a key of its own", CONFIG, replace("port=1", `port=${TOKEN}`)],
    ["twice", CONFIG, rewrite((text) => `${text}token=${REDACTED}\n`)],
    ["under another name", CONFIG, rewrite(swap("token=", "public="))],
    ["where it would no longer be hidden", CONFIG, replace("@db.internal", " ")],
    ["in a key that would lose its markers", SSH_KEY, replace("PRIVATE", "PUBLIC", { replace_all: true })],
    ["where it could be either of two", list("a", "b"), () => write("a", shown(list("b")))],
    ["in entries that change places", list("a", "b"), () => write("a", shown(list("b", "a")))],
  ]) {
    it(`refuses a placeholder ${name}`, async () => {
      const agent = await startAgent({ files: { a: before } });
      await agent.task([read("a"), step(before), "Done."]);
      assert.match(agent.results()[1], /^\[error: refused[^]*own place/);
      assert.deepEqual([agent.read("a"), readdirSync(agent.root)], [before, ["a"]]);
    });
  }

  it("lets the key be taken out, and says so", async () => {
    const agent = await startAgent({ files: { a: CONFIG } });
    await agent.task([edit("a", `token=${REDACTED}`, "token=$TOKEN"), "Done."]);
    assert.equal(
      agent.read("a"),
      CONFIG.replace(TOKEN, () => "$TOKEN"),
    );
    assert.match(agent.results()[0], /removed a hidden key/);
  });
});
