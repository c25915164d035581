import assert from "node:assert/strict";
import { delimiter, dirname } from "node:path";
import * as vscode from "vscode";
import { ripgrepIn } from "../../src/workspace/ripgrep";
import { guardedProject, judge } from "../support/guarded-project";
import { cleanUp, setVariables } from "../support/scratch";

describe("judging an rg command", () => {
  afterEach(cleanUp);

  it("lets ripgrep say which files it would open", async () => {
    const root = guardedProject();
    setVariables({ PATH: dirname(ripgrepIn(vscode.env.appRoot)) + delimiter + process.env.PATH });
    for (const line of ["rg KEY", "rg --hidden KEY", "rg -u -t ts KEY"])
      assert.deepEqual(await judge(root, line), { verdict: "allow", onlyReads: true }, line);
    for (const line of ["rg -g '.e*' KEY", "rg -u KEY", "rg KEY config"])
      assert.match((await judge(root, line)).concerns[0].why, /It would read "(\.env|config\/server\.key)"/);
  });
});
