import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { repositoryOf } from "../support/git";
import { run } from "../support/model-server";
import { andThen } from "../support/recovery";
import { serverOutside } from "../support/sandbox";
import { cleanUp } from "../support/scratch";
import { openTally, UI_TIMEOUT_MS } from "../support/tally-ui";

(process.platform === "linux" ? describe : describe.skip)(
  "the sandbox in the installed extension",
  function () {
    this.timeout(2 * UI_TIMEOUT_MS);
    let ui, folder;
    const question = (name) => ui.chat.getByRole("group", { name });

    before(async () => {
      folder = repositoryOf({ "AGENTS.md": "Be brief.\n", ".gitignore": ".env\n", ".env": "PORT=1\n" });
      ui = await openTally({ folder });
    });
    after(cleanUp);

    it("says why the mode cannot be saved, and keeps the question", async () => {
      await ui.send("Tidy up.", [run("echo more >> AGENTS.md"), run("touch made"), "Done."]);
      await question("Run this command?").waitFor();
      await ui.screenshot("sandbox-offer", ["light"]);
      const [file] = ui.stored(/User.settings\.json$/);
      const settings = readFileSync(file, "utf8");
      writeFileSync(file, `${settings} }`);
      await ui.click("Use Auto Mode");
      await ui.toast(/Unable to write into user settings/).waitFor();
      writeFileSync(file, settings);
      assert.equal(readFileSync(join(folder, "AGENTS.md"), "utf8"), "Be brief.\n");
      await ui.command("Notifications: Clear All Notifications");
    });

    andThen("is one click away on the first question, and holds that very command", async () => {
      await ui.click("Use Auto Mode");
      await ui.finished();
      await ui.log.getByText("The sandbox blocked a write outside the workspace").waitFor();
      assert.ok(existsSync(join(folder, "made")));
    });

    andThen("asks about a host, a secret and running outside, in a small window too", async () => {
      const { port } = await serverOutside();
      await ui.page.setViewportSize({ width: 800, height: 600 });
      const steps = [run(`curl -s 127.0.0.1:${port}`), run("sh -c '. ./.env; test -n \"$PORT\"'")];
      await ui.send("Go on.", [...steps, run("touch outside", { unsandboxed: true }), "Done."]);
      for (const [name, asked, answer] of [
        ["host", `Let this chat's commands reach localhost:${port}?`, "Always Allow"],
        ["secret", "Let this chat's commands read .env?", "Reject"],
        ["outside", "Run this command outside the sandbox", "Approve"],
      ]) {
        await question(asked).waitFor();
        await ui.screenshot(`sandbox-${name}`, ["dark"]);
        await ui.click(answer);
      }
      await ui.finished();
      assert.match(ui.server.requests.at(-3).results[0], /from outside/);
      assert.ok(existsSync(join(folder, "outside")));
    });
  },
);
