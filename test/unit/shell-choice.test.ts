import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { argumentsFor, currentShell, findShell, whyUnfit } from "../../src/workspace/processes/shell";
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

  /** A Windows with WSL and these files. */
  function windowsWith(files, onPath = []) {
    const names = ["Windows/System32/bash.exe", "Local/Microsoft/WindowsApps/bash.exe", ...files];
    const root = scratchFolder(Object.fromEntries(names.map((name) => [name, ""])));
    const folders = ["Windows/System32", "Local/Microsoft/WindowsApps", ...onPath];
    setVariables({
      SystemRoot: join(root, "Windows"),
      ProgramFiles: join(root, "Program Files"),
      LOCALAPPDATA: join(root, "Local"),
      PATH: folders.map((folder) => join(root, folder)).join(delimiter),
    });
    return root;
  }

  for (const [top, ...onPath] of [
    ["Git", "Git/cmd"],
    ["Git", "Git/bin"],
    ["Git", "Git/mingw64/bin"],
    ["Program Files/Git"],
    ["Local/Programs/Git"],
  ])
    it(`on Windows is the bash in ${top}, with ${onPath[0] ?? "no git"} on PATH`, () => {
      const files = ["cmd/git.exe", "bin/git.exe", "mingw64/bin/git.exe", "bin/bash.exe"];
      const root = windowsWith(
        [...files.map((file) => `${top}/${file}`), "seven/pwsh.exe"],
        ["seven", ...onPath],
      );
      for (const choice of ["auto", "bash"])
        assert.deepEqual(findShell(choice, "win32"), {
          name: "bash",
          program: join(root, top, "bin/bash.exe"),
        });
      assert.equal(findShell("powershell", "win32").program, join(root, "seven/pwsh.exe"));
    });

  it("on Windows without Git is PowerShell 7, from the Store too, else the built-in one, and never WSL's bash", () => {
    const root = windowsWith([]);
    assert.throws(() => findShell("bash", "win32"), /bash was not found/);
    assert.equal(findShell("cmd", "win32").program, join(root, "Windows/System32/cmd.exe"));
    const old = findShell("auto", "win32");
    assert.equal(old.program, join(root, "Windows/System32/WindowsPowerShell/v1.0/powershell.exe"));
    assert.deepEqual(argumentsFor(old, "npm test").args.slice(0, 2), ["-ExecutionPolicy", "RemoteSigned"]);
    // Like an app execution alias, it is listed but cannot be followed.
    const alias = join(root, "Local/Microsoft/WindowsApps/pwsh.exe");
    symlinkSync("nowhere", alias);
    assert.deepEqual(findShell("auto", "win32"), { name: "powershell", program: alias });
  });

  it("tells the model that Windows PowerShell has no &&", async () => {
    setVariables({ PATH: scratchFolder() });
    // The shell that is found is kept for each PATH.
    Object.assign(currentShell(), { name: "powershell", isOld: true });
    const agent = await startAgent();
    await agent.task(["Done."]);
    assert.match(agent.line("workspace"), /, powershell 5\.1\b.* -> this shell has no &&/);
  });

  it("keeps the line off the command line of Git's bash, and out of what that starts", () => {
    const line = String.raw`echo 'a\\b' "$TALLY_LINE"; exit 0 # remark`;
    const { args, variables } = argumentsFor({ name: "bash" }, line, undefined, "win32");
    assert.doesNotMatch(args.join(), /\\/);
    const env = { PATH: process.env.PATH, ...variables };
    assert.equal(execFileSync("bash", args, { env, encoding: "utf8" }), "a\\\\b \n");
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
