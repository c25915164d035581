import assert from "node:assert/strict";
import { lintSkill } from "../../src/skills/lint";
import { startAgent } from "../support/agent";
import { cleanUp, scratchHome } from "../support/scratch";
import { discover, skill, use } from "../support/skills";
import { answer } from "../support/tool-answer";

const filesWith = (header, body) => ({
  ".skills/port/SKILL.md": skill(`name: port\ndescription: Use when porting.${header}`, body),
});

describe("a skill that was written for another agent", () => {
  beforeEach(() => void scratchHome());
  afterEach(cleanUp);

  for (const [header, body, expected] of [
    ["", "Use the Read tool, then Bash.", "Read is read_file, Bash is run_command"],
    ["", "`Write` it, or **Edit** it.", "Write is write_file, Edit is edit_file"],
    ["", "Track it with TodoWrite.", "TodoWrite is write_todos"],
    ["\nallowed-tools: Read Grep", "Look.", "Read is read_file, Grep is search"],
    ["", "Read the file. Write a note.\n- Edit it in bash.", undefined],
  ]) {
    it(`has its tools named for ${JSON.stringify(header + body)}`, async () => {
      const agent = await startAgent({ files: filesWith(header, body) });
      const text = await answer(agent, "use_skill", { name: "port" });
      assert.ok(text.includes(body));
      assert.equal(/names a tool: (.*)\./.exec(text)?.[1], expected);
    });
  }

  it("leads to the right tool when the model calls one by its name there", async () => {
    const agent = await startAgent();
    assert.match(await answer(agent, "Bash", { command: "true" }), /Did you mean run_command\?/);
    assert.match(await answer(agent, "Grep", { pattern: "a" }), /Did you mean search\?/);
  });

  for (const [prompt, steps] of [
    ["Port it.", [use("port")]],
    ["/port", []],
  ]) {
    it(`says once that its hooks will not run, after "${prompt}"`, async () => {
      const warnings = [];
      const agent = await startAgent({
        files: filesWith("\nhooks:\n  PreToolUse:\n    - matcher: Bash\n      command: ./guard.sh", "Go."),
        host: { onWarning: (text) => warnings.push(text) },
      });
      await agent.task([...steps, "Done."], { prompt });
      await agent.task(["Done."]);
      assert.match(agent.server.requests.at(-1).raw, /does not run a skill's hooks/);
      assert.match(warnings.join("\n"), /^The skill "port" has hooks\..*$/);
      const skills = await discover(agent.root);
      const problems = await lintSkill(
        skills.find(({ name }) => name === "port"),
        skills,
      );
      assert.equal(problems.find(({ rule }) => rule === "hooks").range.start.line, 3);
    });
  }
});
