import assert from "node:assert/strict";
import { spell } from "../../src/proof/spelling";
import { startAgent } from "../support/agent";
import { calls, run } from "../support/model-server";
import { playInProject } from "../support/node-project";
import { isRunning, sleeper, sleeperId } from "../support/processes";
import { cleanUp, scratchFolder, setVariables } from "../support/scratch";

/** Each case is a command, its exit code, and what it prints. */
const CASES = {
  zsh: [
    ["print -l ${(U)${:-a b}} $ZSH_NAME", 0, /^A B\nzsh$/],
    ["echo ${STARTUP:-no startup file}", 0, /^no startup file$/],
    ["read line || exit 7", 7],
    ["no-such-program", 127, /was not found/],
  ],
  powershell: [
    [`Write-Output "a ""b"" $(1 + 1)" 'c\\' # a remark`, 0, /^a "b" 2\nc\\$/],
    ["@'\n测试 ✓\n'@", 0, /^测试 ✓$/],
    ["sh -c 'exit 3'", 3],
    ["sh -c 'echo out; exit 4' | Select-Object -Last 1", 4, /^out\n/],
    ["sh -c 'exit 3'; Write-Output recovered", 0],
    ["sh -c 'echo warning >&2' 2>&1", 0, /^warning$/],
    // What Windows PowerShell makes of the line above.
    ["Write-Error warning -ErrorId NativeCommandError", 0],
    ["Get-Item missing", 1, /^Get-Item[^]*Cannot find path/],
    ["no-such-program", 1, /is not recognized/],
    ["exit 5", 5],
    [spell("powershell 5.1", "Write-Output ran", "missing"), 1, /^(?![^]*^ran$)[^]*Cannot find path/m],
    ["Read-Host name", 1, /NonInteractive/],
    ["Write-Output ran |", 1, /^ParserError/],
  ],
};

for (const [shell, cases] of Object.entries(CASES)) {
  describe(`commands in ${shell}`, function () {
    this.timeout(120_000);
    beforeEach(() =>
      setVariables({
        POWERSHELL_TELEMETRY_OPTOUT: "1",
        ZDOTDIR: scratchFolder({ ".zshenv": "STARTUP=read" }),
      }),
    );
    afterEach(cleanUp);

    for (const [command, exit, output = /^/] of cases) {
      it(`${JSON.stringify(command)} exits with ${exit}`, async () => {
        const agent = await startAgent({ settings: { shell } });
        await agent.task([calls(run(command)), "Done."]);
        const [{ text, facts }] = agent.events("tool_result");
        assert.equal(facts.exit, exit, text);
        assert.match(text.replace(/^.*\n/, ""), output);
        assert.match(agent.line("workspace"), new RegExp(`, ${shell}\\b`));
      });
    }

    for (const [line, result] of [
      ["node --test; echo done", "failed"],
      ["node --test | tail -1", shell === "zsh" ? "failed" : "hidden"],
      ["node --test; git --version", shell === "zsh" ? "failed" : "hidden"],
    ]) {
      it(`give the check in ${line} the result ${result}`, async () => {
        const agent = await playInProject([run(line)], {}, { settings: { shell } });
        assert.equal(agent.events("tool_result")[0].facts.checks[0].result, result);
      });
    }

    it("end with all their processes on Stop", async () => {
      const agent = await startAgent({ settings: { shell } });
      const task = agent.task([run(`${sleeper("pid")}; echo never`)]);
      const pid = await sleeperId(agent.root, "pid");
      agent.chat.stop();
      await task;
      assert.equal(isRunning(pid), false);
    });
  });
}
