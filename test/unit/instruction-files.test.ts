import assert from "node:assert/strict";
import { join } from "node:path";
import { startAgent, TEST_KEY } from "../support/agent";
import { call } from "../support/model-server";
import { cleanUp, scratchFolder } from "../support/scratch";

const rulesIn = ({ raw }) => raw.match(/RULE-\w+/g)?.map((rule) => rule.slice(5)) ?? [];
const read = (path) => call("read_file", { path });

describe("instruction files", () => {
  afterEach(cleanUp);

  it("apply from the top of the repository down, and from no higher", async () => {
    const top = scratchFolder({
      "AGENTS.md": "RULE-beyond",
      "repo/.git/HEAD": "",
      "repo/AGENTS.md": "RULE-top",
      "repo/apps/CLAUDE.md": "RULE-apps",
      "repo/apps/web/AGENTS.md": "RULE-web",
      "repo/apps/web/.claude/CLAUDE.md": "RULE-claude @../AGENTS.md",
      "plain/a": "",
    });
    for (const [root, trusted, expected] of [
      ["repo/apps/web", true, ["top", "apps", "web", "claude"]],
      ["repo/apps/web", false, []],
      ["plain", true, []],
    ]) {
      const agent = await startAgent({ root: join(top, root), workspace: { trusted } });
      await agent.task(["Done."]);
      assert.deepEqual(rulesIn(agent.server.requests[0]), expected);
    }
  });

  it("arrive from a subfolder when a file there is first touched, unless it is ignored", async () => {
    const folders = ["a", "a/deep", "b", "c", "vendor", "node_modules/x"];
    const files = { ".gitignore": "vendor/\nb/AGENTS.md" };
    for (const folder of folders)
      Object.assign(files, { [`${folder}/AGENTS.md`]: `RULE-${folder.at(-1)}`, [`${folder}/f`]: "text" });
    const agent = await startAgent({ files });
    const write = call("write_file", { path: "b/new", content: "x" });
    await agent.task([
      write,
      read("a/deep/f"),
      read("b/f"),
      read("vendor/f"),
      read("node_modules/x/f"),
      "Done.",
    ]);
    await agent.reopen();
    await agent.task(["Done."]);
    assert.deepEqual(
      agent.server.requests.map((request) => rulesIn(request).join("")),
      ["", "b", "apb", "apb", "apb", "apb", "apb"],
    );
    assert.equal(agent.events("epoch").length, 3);
  });

  it("bring their imports once each, but not from code", async () => {
    const agent = await startAgent({
      files: {
        "CLAUDE.md":
          "See @docs/one.md. Ask @alice or me@no.md, not `x @no.md `.\n```\n@no.md\n```\n@my\\ notes.txt",
        "docs/one.md": Buffer.from("\ufeffRULE-one\r\n@two.md\r\n", "utf16le"),
        "docs/two.md": `RULE-two ${TEST_KEY} @../CLAUDE.md @one.md`,
        "my notes.txt": "RULE-notes",
        "no.md": "RULE-no",
      },
    });
    await agent.task(["Done."]);
    assert.deepEqual(rulesIn(agent.server.requests[0]), ["one", "two", "notes"]);
    assert.ok(!agent.server.requests[0].raw.includes(TEST_KEY));
  });

  it("import no likely secret, and from outside only Markdown, and the user is told", async () => {
    const [warnings, outside] = [[], scratchFolder({ "notes.md": "RULE-notes", data: "RULE-data" })];
    const agent = await startAgent({
      files: { "AGENTS.md": `@.env @${outside}/data @${outside}/notes.md`, ".env": "RULE-secret" },
      host: { onWarning: (text) => warnings.push(text) },
    });
    await agent.task(["Done."]);
    assert.deepEqual(rulesIn(agent.server.requests[0]), ["notes"]);
    assert.match(warnings.join("\n"), /^\.env cannot be read.*\n.*data cannot be read.*$/);
  });
});
