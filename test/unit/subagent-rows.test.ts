import assert from "node:assert/strict";
import { chatAsMarkdown } from "../../src/editor/history/markdown";
import { logEntryOf } from "../../src/editor/log-entries";
import { askAfter } from "../../src/webview/chat/asks";
import { createRows } from "../../src/webview/chat/rows";
import { describeSources } from "../../src/webview/parts/describe-events";
import { startAgent } from "../support/agent";
import { call, calls, edit, run, write } from "../support/model-server";
import { NODE_PROJECT } from "../support/node-project";
import { cleanUp } from "../support/scratch";
import { delegate, together } from "../support/subagents";

describe("a subagent in the editor's views", () => {
  afterEach(cleanUp);

  /** `page` has only the rows that each event was said to change, as the webview has. */
  async function watchedAgent(options = {}) {
    const agent = await startAgent({ files: NODE_PROJECT, ...options });
    agent.settings.runsChecks = false;
    const [rows, page] = [createRows(), []];
    agent.chat.subscribe((event) => {
      for (const index of rows.fold(event)) page[index] = structuredClone(rows.all[index]);
    });
    return { agent, rows, page, cards: () => page.filter(({ kind }) => kind === "call") };
  }

  it("is one row, which holds what it did apart from what it claims", async () => {
    const { agent, rows, page, cards } = await watchedAgent();
    await agent.task([
      delegate("PRIVATE task"),
      ...[run("npm test"), write("notes.md", "PRIVATE\n"), run("touch made"), "PRIVATE: all tests pass."],
      "Done.",
    ]);
    const [{ subagent }, ...others] = cards();
    assert.deepEqual([others, page], [[], structuredClone(rows.all)]);
    assert.deepEqual(
      [subagent.turns, subagent.calls, subagent.files, subagent.hasChangedSince, subagent.report],
      [4, 3, ["notes.md", "made"], true, "PRIVATE: all tests pass."],
    );
    assert.deepEqual(
      subagent.checks.map(({ outcome }) => outcome),
      ["1 failed, 1 passed"],
    );
    assert.match(page.at(-1).outputs[0], /tax on zero/);

    const { events } = agent.chat;
    assert.match(
      chatAsMarkdown(events),
      /Observed by Tally_\n\n- Changed: notes.md, made\n- npm test: 1 failed[^]*not verified_\n\n```text\nPRIVATE: all/,
    );
    const log = events.flatMap((event) => logEntryOf(event)?.join(" ") ?? []).join("\n");
    assert.match(log, /^info Subagent \S+: run_command: command_failed/m);
    assert.doesNotMatch(log, /PRIVATE/);
    const { seq } = events.find(({ type, event }) => type === "relayed" && event.type === "tool_result");
    assert.match(describeSources(events, [seq], Number).items[0].title, /^a subagent: run_command npm test/);
  });

  it("has its own questions and files, though another's calls have the same ids", async () => {
    const asked = [];
    const { agent, cards } = await watchedAgent({
      settings: { approval: "edits" },
      host: {
        async approve({ seq, access }) {
          const { subject } = cards().find(({ ask }) => ask?.seq === seq);
          const waiting = agent.chat.events.reduce((ask, event) => askAfter(event, ask), undefined);
          asked.push([subject, access.command, waiting.seq === seq]);
          return { allowed: true };
        },
      },
    });
    const touch = (name) => [call("run_command", { command: `touch ${name}` }, "call_0"), "Made."];
    await agent.task([
      calls(delegate("Task A."), delegate("Task B.")),
      ...together({ "Task A.": touch("a"), "Task B.": touch("b") }),
      "Done.",
    ]);
    assert.deepEqual(asked.sort(), [
      ["Task A.", "touch a", true],
      ["Task B.", "touch b", true],
    ]);
    assert.deepEqual(
      cards().map(({ subagent, ask }) => [subagent.files, ask]),
      [
        [["a"], undefined],
        [["b"], undefined],
      ],
    );
  });

  it("says why it did not finish, and passes that off as no report", async () => {
    const { agent, cards } = await watchedAgent();
    await agent.task([delegate("Mend it."), edit("tax.js", "1", "0"), { status: 400 }, "It failed."]);
    const [{ state, subagent }] = cards();
    assert.deepEqual([state, subagent.files, subagent.report], ["failed", ["tax.js"], undefined]);
    assert.match(subagent.whyUnfinished, /^It did not finish/);
  });
});
