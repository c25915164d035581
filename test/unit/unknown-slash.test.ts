import assert from "node:assert/strict";
import { InputError } from "../../src/agent/input-error";
import { EDITOR_COMMANDS } from "../../src/webview/chat/composer/content";
import { startAgent } from "../support/agent";
import { cleanUp } from "../support/scratch";

describe("a message that starts with a slash and names no skill", () => {
  afterEach(cleanUp);

  it("is refused if it was meant as a command, also in the middle of a chat", async () => {
    const agent = await startAgent();
    await agent.task(["Done."]);
    const cases: [string, RegExp][] = [
      ["/nope", /no skill "nope".*put its first word in quotes/],
      ["/new fix the bug", /only in the editor's message box.*leave out --transcript/],
      [" /Model gpt", /use --model/],
      ["/models gpt", /Try \/model\./],
      ["/compcat the plan", /Try \/compact\./],
      ...EDITOR_COMMANDS.map(({ name }): [string, RegExp] => [`/${name} now`, /only in the editor/]),
    ];
    for (const [message, cause] of cases)
      await assert.rejects(
        agent.chat.send(message),
        (error) => error instanceof InputError && cause.test(error.message),
        message,
      );
    assert.equal(agent.events("user").length, 1);
  });

  it("is sent otherwise, with a warning unless it starts with a path", async () => {
    const warnings: string[] = [];
    const agent = await startAgent({ host: { onWarning: (warning: string) => warnings.push(warning) } });
    const prompts = ["/etc/hosts", "/etc", "/etc is full", "/README.md", '"/nope"', "/nope returns 500"];
    for (const prompt of prompts) await agent.task(["Done."], { prompt });
    assert.equal(agent.events("user").length, prompts.length);
    assert.deepEqual(warnings, ['There is no skill "nope". The message goes to the model as it is.']);
  });
});
