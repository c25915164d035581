import { join } from "node:path";
import type { Page } from "playwright-core";
import { makeScratchFolder } from "../scripts/system/paths";
import { openWorkbench, type Workbench } from "../test/support/workbench";
import { chatView, lastChatFile, runCommand, TALLY_ICON } from "./editor-steps";
import { median, report } from "./figures";
import { writeLongChat } from "./long-chat";
import { writeSkills } from "./skills-folder";

const RUNS = 5;
const SKILLS = 1000;
const TURNS = 2500;
/** The editor is busy with its own start for a while. */
const SETTLE_MS = 3000;

interface Times {
  activation: number;
  usable: number;
}

/** The editor's own figure, which covers loading the extension's code and its `activate`. */
async function activationTime(page: Page): Promise<number> {
  await runCommand(page, "Developer: Show Running Extensions");
  const figure = page
    .locator(".runtime-extensions-editor .extension", { hasText: "Tally" })
    .getByText(/Activation: \d+/);
  return Number(/\d+/.exec(await figure.innerText())?.[0]);
}

/** From the first click on Tally's icon. It covers all that activation leaves for later, and the editor's webview. */
async function timeUntilUsable(page: Page, hasMessages: boolean): Promise<number> {
  const chat = chatView(page);
  const parts = [
    chat.getByLabel("Message", { exact: true }),
    ...(hasMessages ? [chat.getByLabel(`Turn ${TURNS}`)] : []),
  ];
  const start = performance.now();
  await page.locator(TALLY_ICON).click();
  // Not `waitFor`, which comes to look only twice a second.
  for (const part of parts)
    while (
      !(await part
        .first()
        .isVisible()
        .catch(() => false))
    ) {
      if (performance.now() - start > 60_000) throw new Error("The chat did not appear.");
      await page.waitForTimeout(10);
    }
  const time = performance.now() - start;
  // So that the next window opens without the chat.
  await page.locator('.activitybar a[aria-label^="Explorer"]').click();
  await page.getByRole("button", { name: /^Hide Secondary Side Bar/ }).click();
  return time;
}

async function measure({ page, url }: Workbench, folder: string, hasMessages: boolean): Promise<Times> {
  const address = new URL(url);
  address.searchParams.set("folder", folder);
  await page.goto(address.href);
  await page.locator(TALLY_ICON).waitFor({ timeout: 90_000 });
  await page.waitForTimeout(SETTLE_MS);
  const usable = await timeUntilUsable(page, hasMessages);
  return { usable, activation: await activationTime(page) };
}

async function main(): Promise<void> {
  const scratch = makeScratchFolder("activation");
  const [small, large] = [join(scratch, "small"), join(scratch, "large")];
  writeSkills(small, 1);
  writeSkills(large, SKILLS);
  // No request is made. With no server the chat would show how to connect one.
  const workbench = await openWorkbench({
    folder: large,
    settings: { "tally.baseUrl": "http://127.0.0.1:1" },
  });
  try {
    await timeUntilUsable(workbench.page, false);
    writeLongChat(lastChatFile(workbench.userDataDir), TURNS);
    for (const [name, folder] of [
      ["1 skill, new chat", small],
      [`${SKILLS} skills, ${TURNS} turns`, large],
    ] as const) {
      const runs: Times[] = [];
      while (runs.length < RUNS) runs.push(await measure(workbench, folder, folder === large));
      report(`activation: ${name}`, median(runs.map(({ activation }) => activation)), 100);
      report(`click to usable chat: ${name}`, median(runs.map(({ usable }) => usable)));
    }
  } finally {
    await workbench.close();
  }
}

void main();
