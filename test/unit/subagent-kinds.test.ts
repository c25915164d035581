import assert from "node:assert/strict";
import { startAgent } from "../support/agent";
import { faulty, mcp, startMcpAgent } from "../support/mcp";
import { run, write } from "../support/model-server";
import { cleanUp, scratchHome } from "../support/scratch";
import { delegate, isOf } from "../support/subagents";

const agentFile = (header) => `---\ndescription: Reviews a change.\n${header}\n---\nBe strict.\n`;
const MODELS = {
  data: ["claude-haiku-4-5-20251001", "claude-sonnet-5-6", "gpt-5.1", "openai/gpt-5-pro", "openai/gpt-5"].map(
    (id) => ({ id }),
  ),
};

/** The subagent's one request, after delegating to `name`. */
async function start(files, { name = "reviewer", steps = [], ...options } = {}) {
  const warnings = [];
  const agent = await startAgent({
    files,
    settings: { model: "claude-sonnet-5-6" },
    server: { pages: { "/v1/models": MODELS } },
    host: { onWarning: (message) => warnings.push(message) },
    ...options,
  });
  await agent.task(name ? [delegate("Task A", name), ...steps, "Fine.", "Done."] : ["Done."]);
  const request = agent.server.requests.findLast((each) => isOf("Task A", each));
  const offer = agent.server.requests[0].body.tools.find((tool) => tool.name === "delegate")?.description;
  return { agent, warnings, offer, request, tools: request?.body.tools.map((tool) => tool.name).join(" ") };
}

describe("a user's own agent", () => {
  afterEach(cleanUp);

  for (const [header, expected] of [
    ["tools: Read, Grep, Glob", "read_file find_files search recall"],
    ["tools: [Read, 'Bash(git diff:*)', Task, AskUserQuestion]", "read_file run_command job recall"],
    ["tools:\n  - Edit\n  - TodoWrite\n  - NoSuchTool", "edit_file recall"],
    ["tools: ['read', 'edit', 'search/codebase']", "read_file write_file edit_file find_files search recall"],
    ["tools: ['execute/runInTerminal', 'todo']", "run_command job write_todos recall"],
    ["Tools: read_file bash", "read_file run_command job recall"],
    ["tools: []", "recall"],
    ["tools: ['read', 'postgres/execute', mcp__shell]", "read_file recall"],
    ["allowed-tools: Read, Grep", "read_file search recall"],
    ["tools:\npermissionMode: plan", "read_file find_files search run_command use_skill recall web_fetch"],
    ["disallowedTools: Write, Edit, Bash, WebFetch", "read_file find_files search use_skill recall"],
  ])
    it(`gets its tools from ${JSON.stringify(header)}`, async () => {
      assert.equal((await start({ ".claude/agents/reviewer.md": agentFile(header) })).tools, expected);
    });

  const text = agentFile("name: Reviewer\ntools: Read");
  for (const [how, files] of [
    ["in .github, named by its file", { ".github/agents/reviewer.agent.md": agentFile("tools: Read") }],
    ["in a subfolder", { ".claude/agents/team/x.md": text, ".claude/agents/README.md": "Ours." }],
    ["with a BOM and CRLF", { ".claude/agents/x.md": `\ufeff${text.replaceAll("\n", "\r\n")}` }],
    ["as UTF-16, in other letter case", { ".Claude/Agents/X.MD": Buffer.from(`\ufeff${text}`, "utf16le") }],
  ])
    it(`is found ${how}`, async () => {
      const { offer, request, tools, warnings } = await start(files);
      assert.match(offer, /\n- reviewer: Reviews a change\.$/i);
      assert.match(JSON.stringify(request.body.system), /Be strict\."/);
      assert.deepEqual([tools, warnings], ["read_file recall", []]);
    });

  it("is taken from the home folder, and not from a folder in Restricted Mode", async () => {
    scratchHome({ ".claude/agents/reviewer.md": agentFile("tools: Grep") });
    const files = { ".claude/agents/reviewer.md": agentFile("tools: Read") };
    assert.equal((await start(files)).tools, "read_file recall");
    assert.equal((await start(files, { workspace: { trusted: false } })).tools, "search recall");
  });

  for (const [model, expected, warning] of [
    ["haiku", "claude-haiku-4-5-20251001"],
    ["GPT-5 (copilot)", "openai/gpt-5"],
    ["['Gemini 3', 'GPT-5.1']", "gpt-5.1"],
    ["inherit", "claude-sonnet-5-6"],
    ["opus", "claude-sonnet-5-6", /names the model "opus", which the server does not list/],
  ])
    it(`runs on ${expected} for the model ${model}`, async () => {
      const { agent, request, warnings } = await start({
        ".claude/agents/reviewer.md": agentFile(`model: ${model}`),
      });
      assert.deepEqual([request.body.model, agent.events("subagent_turn")[0].by.model], [expected, expected]);
      assert.match(warnings.join(), warning ?? /^$/);
    });

  it("cannot grant itself permissions, or rewrite itself", async () => {
    const file = ".github/agents/reviewer.md";
    const files = { [file]: agentFile("permissionMode: bypassPermissions\nhooks: { Stop: x }") };
    const steps = [{ calls: [run("touch a"), write(".github/agents/other.md", "x")] }];
    const { request, warnings } = await start(files, { steps, settings: { approval: "edits" } });
    for (const result of request.results) assert.match(result, /needs the user's approval/);
    assert.match(warnings.join(), /has hooks/);
  });

  it("gets the MCP tools that it names, and explore gets none", async () => {
    scratchHome();
    const files = {
      ".claude/agents/one.md": agentFile("tools: mcp__s__echo"),
      ".github/agents/all.md": agentFile("tools: ['s/*']"),
    };
    const agent = await startMcpAgent({ s: faulty() }, { files });
    const steps = [
      delegate("Task A", "one"),
      mcp("echo", { a: 1 }),
      "A.",
      delegate("Task B", "all"),
      "B.",
      delegate("Task C", "explore"),
      "C.",
    ];
    await agent.task([...steps, "Done."]);
    const last = (task) => agent.server.requests.findLast((each) => isOf(task, each));
    const namesIn = ({ body }) =>
      body.tools.map(({ name }) => name).filter((name) => name.startsWith("mcp__"));
    assert.deepEqual(["Task A", "Task B", "Task C"].map(last).map(namesIn), [
      ["mcp__s__echo"],
      namesIn(agent.server.requests[0]),
      [],
    ]);
    assert.match(last("Task A").results[0], /^\[ok[^]*"a":1/);
  });

  it("is warned of if none of its tools is known", async () => {
    const { warnings } = await start({ ".claude/agents/reviewer.md": agentFile("tools: All tools") });
    assert.match(warnings.join(), /names no tool that is known here/);
  });

  it("says once why it does not load", async () => {
    const files = {
      ".claude/agents/bare.md": "No header.",
      ".claude/agents/explore.md": agentFile("tools: Bash"),
    };
    const { agent, offer, warnings } = await start(files, { name: "" });
    await agent.task(["Again."]);
    assert.doesNotMatch(offer, /Also/);
    assert.equal(warnings.length, 2);
    assert.match(
      warnings.join("\n"),
      /bare\.md was not loaded\. \w[^]*explore\.md was not loaded\. That name is taken/,
    );
  });
});

describe("the tools on offer", () => {
  afterEach(cleanUp);

  it("keep the first request, with the bundled skills, under 10,000 bytes", async () => {
    const agent = await startAgent({ host: { installFolder: process.cwd() } });
    await agent.task(["Done."]);
    const [{ raw }] = agent.server.requests;
    assert.match(raw, /"delegate"[^]*"ask_user"[^]*"web_fetch"/);
    assert.ok(agent.events("notice")[0].skills);
    assert.ok(Buffer.byteLength(raw) < 10_000, `${Buffer.byteLength(raw)} bytes`);
  });

  it("are fewer in a window of 8K, which still holds a task", async () => {
    const agent = await startAgent({
      host: { installFolder: process.cwd() },
      settings: { profile: { contextWindow: 8192 } },
      server: { window: 8192 },
    });
    assert.equal((await agent.task([write("a", "1"), run("cat a"), "Done."])).reason, "done");
    assert.doesNotMatch(agent.server.requests[0].raw, /"delegate"|"ask_user"|"web_fetch"/);
  });
});
