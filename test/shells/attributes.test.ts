import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { startAgent } from "../support/agent";
import { calls, edit, read, write } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { startUndoAgent } from "../support/undo";

/** user::rw-, user:12345:rw-, group::---, mask::rw-, other::---, as Linux stores it. */
const ACL =
  "0x02000000 01000600ffffffff 0200060039300000 04000000ffffffff 10000600ffffffff 20000000ffffffff".replaceAll(
    " ",
    "",
  );

describe("a file's access and attributes", () => {
  before(function () {
    if (process.platform !== "linux") this.skip();
  });
  afterEach(cleanUp);

  const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8" });
  /** The dump holds the ACL too. */
  const attributesOf = (file) => [
    fs.statSync(file).mode,
    run("getfattr", "--absolute-names", "-d", "-m", "-", "-e", "hex", file).split("\n").sort(),
  ];
  function shareWithOneUser(file) {
    fs.chmodSync(file, 0o600);
    run("setfattr", "-n", "system.posix_acl_access", "-v", ACL, file);
    run("setfattr", "-n", "user.origin", "-v", "mine", file);
  }

  for (const isLinked of [false, true]) {
    it(`stay through an edit, a whole write, a revert and its undo${isLinked ? ", with a hard link" : ""}`, async () => {
      const agent = await startUndoAgent({ files: { f: "a\n" } });
      const file = agent.at("f");
      shareWithOneUser(file);
      if (isLinked) fs.linkSync(file, agent.at("twin"));
      const [before, { ino }] = [attributesOf(file), fs.statSync(file)];
      const expect = (text) => assert.deepEqual([agent.read("f"), attributesOf(file)], [text, before]);
      await agent.task([edit("f", "a", "b"), "Done."]);
      expect("b\n");
      assert.equal(fs.statSync(file).ino === ino, isLinked, "only a linked file is written in place");
      await agent.task([read("f"), write("f", "c\n"), "Done."]);
      expect("c\n");
      const revert = await agent.revert("f", { force: true });
      expect("a\n");
      await agent.undo(revert, { force: true });
      expect("c\n");
    });
  }

  it("gain nothing from the folder's default ACL", async () => {
    const agent = await startAgent({ files: { f: "a" } });
    const file = join(agent.root, "f");
    fs.chmodSync(file, 0o640);
    run("setfattr", "-n", "system.posix_acl_default", "-v", ACL, agent.root);
    const before = attributesOf(file);
    await agent.task([edit("f", "a", "b"), "Done."]);
    assert.deepEqual([agent.read("f"), attributesOf(file)], ["b", before]);
  });

  it("do not open a deleted file to its group when a revert brings it back", async () => {
    const agent = await startUndoAgent({ files: { acl: "a", group: "a" } });
    shareWithOneUser(agent.at("acl"));
    fs.chmodSync(agent.at("group"), 0o660);
    await agent.task([calls(edit("acl", "a", "b"), edit("group", "a", "b")), "Done."]);
    for (const [name, mode] of [
      ["acl", 0o600],
      ["group", 0o660],
    ]) {
      fs.rmSync(agent.at(name));
      await agent.revert(name, { force: true });
      assert.deepEqual([agent.read(name), fs.statSync(agent.at(name)).mode & 0o777], ["a", mode]);
    }
  });
});
