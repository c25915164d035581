import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { argumentsFor, findShell, whyUnfit } from "../../src/workspace/processes/shell";
import { startAgent } from "../support/agent";
import { run } from "../support/model-server";
import { cleanUp, scratchFolder, setVariables } from "../support/scratch";

describe("the choice of shell", () => {
  afterEach(cleanUp);

  for (const [shell, cause] of [
    ["zsh", /zsh was not found on PATH.*tally\.shell.*--shell/],
    ["powershell", /powershell was not found on PATH/],
    ["cmd", /cmd is part of Windows only/],
  ]) {
    it(`ends the task before any request when ${shell} is missing`, async () => {
      setVariables({ PATH: scratchFolder() });
      const agent = await startAgent({ settings: { shell } });
      const { reason, message } = await agent.task([]);
      assert.deepEqual([reason, agent.server.requests], ["error", []]);
      assert.match(message, cause);
    });
  }

  it("is sh where there is no bash, and the status says so", async () => {
    setVariables({ PATH: scratchFolder() });
    const agent = await startAgent();
    await agent.task([run("echo $0"), "Done."]);
    assert.match(agent.results()[0], /\n\/bin\/sh$/);
    assert.match(agent.line("workspace"), /, sh\b/);
  });

  it("is made on the workspace's machine in a remote window, since the extension runs there", () =>
    assert.deepEqual(JSON.parse(readFileSync("package.json", "utf8")).extensionKind, ["workspace"]));

  it("on Windows prefers PowerShell 7 to the built-in one, and Git's bash to WSL's", () => {
    const root = scratchFolder({ "System32/bash.exe": "", "Git/cmd/git.exe": "", "Git/bin/bash.exe": "" });
    const seven = scratchFolder({ "pwsh.exe": "" });
    const folders = [join(root, "System32"), join(root, "Git/cmd")];
    setVariables({ SystemRoot: root, PATH: folders.join(delimiter) });
    assert.deepEqual(
      ["auto", "bash", "cmd"].map((choice) => findShell(choice, "win32")),
      [
        { name: "powershell", program: join(root, "System32/WindowsPowerShell/v1.0/powershell.exe") },
        { name: "bash", program: join(root, "Git/bin/bash.exe") },
        { name: "cmd", program: join(root, "System32/cmd.exe") },
      ],
    );
    setVariables({ PATH: [...folders, seven].join(delimiter) });
    assert.equal(findShell("auto", "win32").program, join(seven, "pwsh.exe"));
  });

  it("gives cmd the line as it was written, and none that cmd would cut short", () => {
    const cmd = { name: "cmd" };
    assert.deepEqual(argumentsFor(cmd, '"my tool" "a & b"'), {
      args: ["/d", "/s", "/c", '""my tool" "a & b""'],
      verbatim: true,
    });
    assert.match(whyUnfit(cmd, "cd sub\r\ndel *", "win32"), /only the first line/);
    assert.match(whyUnfit(cmd, "x".repeat(9000), "win32"), /too long for cmd/);
    assert.equal(whyUnfit({ name: "powershell" }, `a\n${"x".repeat(9000)}`, "win32"), undefined);
  });

  it("refuses a line that the system cannot pass on, with the fix", async () => {
    const agent = await startAgent();
    await agent.task([run(`echo ${"汉".repeat(50_000)}`), "Done."]);
    assert.match(agent.results()[0], /^\[error: invalid_input[^]*too long for bash[^]*script file/);
    assert.deepEqual(agent.events("tool_start"), []);
  });
});
