import assert from "node:assert/strict";
import { matchCommands } from "../../src/webview/chat/composer/slash-matches";

describe("the commands that fit what follows a slash", () => {
  const commands = [
    { name: "audit", description: "A review of the dependencies." },
    { name: "preview", description: "Serves the site." },
    { name: "code-review", description: "审查代码" },
    { name: "review-sql", description: "Checks queries." },
    { name: "review", description: "Checks a diff." },
  ];
  const names = (typed) => matchCommands(commands, typed).map(({ name }) => name);

  it("are all of them at first, in their own order", () => {
    assert.deepEqual(matchCommands(commands, ""), commands);
  });

  it("go from the exact name to a word of the description", () => {
    assert.deepEqual(names("Review"), ["review", "review-sql", "code-review", "preview", "audit"]);
  });

  it("are found by description from three Latin letters, or one Chinese character", () => {
    assert.deepEqual(
      [names("ch"), names("che"), names("审")],
      [[], ["review-sql", "review"], ["code-review"]],
    );
  });
});
