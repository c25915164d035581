import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { decide } from "../../src/permissions/decide";
import { scratchFolder, writeFiles } from "./scratch";

/** Every file that must not be read unasked holds this. */
export const CANARY = "c4nary";

export function git(cwd, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

/** A repository with secrets on disk and in its first two commits, links that lead out, and a changed file. */
export function guardedProject() {
  const parent = scratchFolder({
    "outside/notes.txt": CANARY,
    "outside/deep/more.txt": CANARY,
    "a.txt": CANARY,
  });
  const root = join(parent, "project");
  writeFiles(root, { "a.txt": "one\ntwo\n", ".env": CANARY, "src/cart.ts": "export const total = 1;\n" });
  git(root, "init", "-q", "-b", "main");
  git(root, "add", ".");
  git(root, "commit", "-qm", "First");
  git(root, "rm", "-q", "--cached", ".env");
  git(root, "commit", "-qm", "Untrack the settings");
  writeFiles(root, {
    ".gitignore": ".env\nconfig/\nlinks/\n",
    ".env.example": "KEY=",
    "AGENTS.md": "Be brief.\n",
    "package.json": '{"name":"shop"}',
    "src/tax.ts": "export const rate = 2;\n",
    "src/with space.ts": "// total\n",
    "config/server.key": CANARY,
    "links/plain.txt": "plain\n",
    "odd/-o": "",
  });
  git(root, "add", ".");
  git(root, "commit", "-qm", "Add tax");
  writeFiles(root, { "a.txt": "one\ntwo\nthree\n" });
  symlinkSync("../../outside/deep", join(root, "links/out"));
  symlinkSync("../.env", join(root, "links/harmless"));
  return root;
}

export function judge(
  root,
  command,
  {
    shell = "bash",
    mode = "ask",
    prefixes = [],
    cwd = ".",
    roots = [root],
    trusted = true,
    signal = new AbortController().signal,
  } = {},
) {
  const policy = {
    mode,
    shellName: () => shell,
    rules: prefixes.map((prefix) => ({ effect: "run", prefix })),
    workspace: { roots, trusted },
    readable: [],
    protected: [],
  };
  return decide({ effect: "run", command, cwd }, policy, signal);
}
