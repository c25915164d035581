import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { startAgent } from "../support/agent";
import { git, repositoryOf } from "../support/git";
import { cleanUp, scratchFolder, writeFiles } from "../support/scratch";
import { answer } from "../support/tool-answer";

describe("the names of files", () => {
  afterEach(cleanUp);

  it("may hold brackets, which a glob finds as typed", async () => {
    const folders = ["[...slug]", "[[...slug]]", "[id]", "[post-id]", "[a.b]", "(shop)/[...all-parts]"];
    const files = Object.fromEntries([...folders, "s"].map((name) => [`app/${name}/page.ts`, ""]));
    const agent = await startAgent({ files });
    const find = (pattern) => answer(agent, "find_files", { pattern });
    for (const name of folders)
      for (const pattern of [`app/${name}/**`, `**/${name}/*.ts`])
        assert.equal(await find(pattern), `app/${name}/page.ts`, pattern);
    assert.equal(await find("app/[r-t]/*"), "app/s/page.ts");
  });

  for (const [onDisk, given] of [
    ["Shot 9.41\u202fAM.txt", "Shot 9.41 AM.txt"],
    ["a b.txt", "a\u00a0b.txt"],
    ["cafe\u0301/menu\u30001.txt", "caf\u00e9/menu 1.txt"],
    ["caf\u00e9.txt", "cafe\u0301.txt"],
  ]) {
    it(`are found as ${encodeURI(given)} when they are ${encodeURI(onDisk)}`, async () => {
      const agent = await startAgent({ files: { [onDisk]: "old" } });
      assert.match(await answer(agent, "read_file", { path: given }), /old$/);
      await answer(agent, "edit_file", { path: given, old_text: "old", new_text: "new" });
      assert.equal(agent.read(onDisk), "new");
    });
  }

  it("are not guessed among look-alikes, and one that is a link out still asks", async () => {
    const files = { "a\u00a0b": "one", "a\u202fb": "two" };
    const agent = await startAgent({ files, settings: { approval: "ask" } });
    symlinkSync(join(scratchFolder({ far: "far" }), "far"), join(agent.root, "c\u00a0d"));
    assert.match(await answer(agent, "read_file", { path: "a b" }), /does not exist/);
    assert.match(await answer(agent, "read_file", { path: "a\u202fb" }), /two$/);
    assert.match(await answer(agent, "read_file", { path: "c d" }), /needs the user's approval/);
  });

  for (const folder of [".", "sub"]) {
    it(`are left out by .git/info/exclude in "${folder}" of a linked worktree`, async () => {
      const [main, tree] = [repositoryOf({ "sub/kept.txt": "word" }), join(scratchFolder(), "tree")];
      git(main, "worktree", "add", tree);
      writeFiles(main, { ".git/info/exclude": "private*\r\n" });
      writeFiles(tree, { "sub/private.txt": "word" });
      const agent = await startAgent({ root: join(tree, folder) });
      assert.match(await answer(agent, "find_files", { pattern: "*.txt" }), /^(sub\/)?kept.txt$/);
      assert.match(await answer(agent, "search", { pattern: "word" }), /^(sub\/)?kept.txt:1: word$/);
    });
  }
});
