import assert from "node:assert/strict";
import { draftSkill } from "../../src/authoring/draft-skill";
import { parseSkill } from "../../src/skills/parse";
import { estimateTokens } from "../../src/text/tokens";
import { startAgent } from "../support/agent";
import { run } from "../support/model-server";
import { cleanUp } from "../support/scratch";

describe("drafting a skill from a chat", () => {
  afterEach(cleanUp);
  const DESCRIPTION = "Tags a release. Use when: asked to ship #1.";
  const BODY = "1. Run:\n\n```sh\nnpm version\n```";
  const FILE = `---\nname: Other\ndescription: ${DESCRIPTION}\nallowed-tools: Bash\n---\n\n${BODY}`;

  function draft(agent, reply) {
    agent.server.onSideRequest = reply;
    return draftSkill("release", agent.chat.events, agent.settings, new AbortController().signal);
  }
  const recordSent = (agent) => agent.server.requests.at(-1).body.messages[0].content[0].text;

  it("shows the model what was asked and done, offers it no tools and logs nothing", async () => {
    const agent = await startAgent();
    await agent.task([run("echo tagged-$((1+1))"), "Shipped."], { prompt: "Ship it." });
    const logged = agent.chat.events.length;
    await draft(agent, FILE);
    assert.match(
      recordSent(agent),
      /User: Ship it\.[^]*Call run_command: .*echo[^]*tagged-2[^]*Agent: Shipped\./,
    );
    assert.deepEqual(
      [agent.server.requests.at(-1).body.tools, agent.chat.events.length],
      [undefined, logged],
    );
  });

  it("makes a clean file with the user's name from the reply, however it is wrapped", async () => {
    const agent = await startAgent();
    for (const reply of [FILE, `Here it is:\n\n\`\`\`markdown\n${FILE}\n\`\`\`\nEnjoy.`, `Sure.\n${FILE}`]) {
      const { declaredName, description, body, allowedTools, problems } = parseSkill(
        (await draft(agent, reply)).text,
      );
      assert.deepEqual(
        [declaredName, description, body, allowedTools, problems],
        ["release", DESCRIPTION, BODY, undefined, []],
      );
    }
  });

  it("keeps a reply with no front matter, flags a cut one and refuses an empty one", async () => {
    const agent = await startAgent();
    const { text, isCut } = await draft(agent, { text: BODY, stop: "max_tokens" });
    assert.deepEqual([parseSkill(text).body, /Use when TODO/.test(text), isCut], [BODY, true, true]);
    await assert.rejects(draft(agent, { text: "No.", stop: "refusal" }), /wrote no draft/);
  });

  it("fits a long chat into half the window, keeping its start and its end", async () => {
    const agent = await startAgent();
    for (let task = 1; task <= 8; task++)
      await agent.task([`Answer ${task}. ${"word ".repeat(300)}`], { prompt: `Task ${task}.` });
    agent.settings.profile = { contextWindow: 3000 };
    await draft(agent, FILE);
    assert.match(recordSent(agent), /Task 1\.[^]*entries left out[^]*Answer 8\./);
    assert.ok(estimateTokens(recordSent(agent)) < 1560);
  });
});
