import assert from "node:assert/strict";
import { ESLint } from "eslint";
import tseslint from "typescript-eslint";

describe("the layering rule", () => {
  // The samples are not on disk, so the rules that need types cannot run on them.
  const eslint = new ESLint({ overrideConfig: tseslint.configs.disableTypeChecked });
  const isRejected = async (filePath, code) => {
    const [{ messages, fatalErrorCount }] = await eslint.lintText(code, { filePath });
    assert.equal(fatalErrorCount, 0);
    return messages.some(({ ruleId }) => ruleId.startsWith("no-restricted-"));
  };

  for (const [file, target, rejected] of [
    ["agent/x.ts", "vscode", true],
    ["webview/x.tsx", "vscode", true],
    ["editor/x.ts", "vscode", false],
    ["audit/x.ts", "../status/status", true],
    ["audit/fields/x.ts", "../../planning/plan", true],
    ["audit/x.ts", "../../src/status/gauges", true],
    ["audit/x.ts", "../facts/facts", true],
    ["audit/x.ts", "../transcript/events", false],
    ["transcript/x.ts", "../text/hash", true],
    ["tools/x.ts", "../agent/session", true],
    ["cli/x.ts", "../editor/x", true],
    ["editor/x.ts", "../extension", true],
  ]) {
    it(`${rejected ? "rejects" : "allows"} ${target} in ${file}`, async () => {
      for (const form of [
        'import "@";',
        'import type { A } from "@";',
        'export * from "@";',
        'void import("@");',
      ])
        assert.equal(await isRejected(`src/${file}`, form.replace("@", target)), rejected, form);
    });
  }

  it("rejects a cycle of imports, even one of types", async () => {
    const filePath = "src/agent/state.ts";
    const [{ messages }] = await eslint.lintText('import type { Chat } from "./chat";', { filePath });
    assert.ok(
      messages.some(({ message }) => /^Import cycle: src.agent.chat\.ts > .*state\.ts/.test(message)),
    );
  });

  it("lets only the launcher start a process", async () => {
    for (const [filePath, count] of [
      ["src/tools/x.ts", 1],
      ["src/workspace/processes/launch.ts", 0],
    ]) {
      const [{ messages }] = await eslint.lintText('export { spawn } from "node:child_process";', {
        filePath,
      });
      assert.equal(messages.length, count);
    }
  });
});
