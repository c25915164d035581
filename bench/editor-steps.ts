import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Page } from "playwright-core";
import type { Workbench } from "../test/support/workbench";

/** Returns the time at which the command was confirmed. */
export async function runCommand(page: Page, title: string): Promise<number> {
  await page.locator('.activitybar a[aria-label^="Tally"]').waitFor();
  await page.locator(".statusbar").click({ position: { x: 640, y: 10 } });
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(`>${title}`);
  await page.locator(".quick-input-list .monaco-list-row.focused", { hasText: title }).waitFor();
  const confirmedAt = Date.now();
  await page.keyboard.press("Enter");
  return confirmedAt;
}

/** Has the extension start a chat, and returns the file that it will reopen. */
export async function currentChatFile({ page, userDataDir }: Workbench): Promise<string> {
  await runCommand(page, "Tally: Open Status Inspector");
  await page.getByRole("tab", { name: "Status Inspector" }).waitFor();
  await runCommand(page, "View: Close All Editors");
  const names = readdirSync(userDataDir, { recursive: true, encoding: "utf8" });
  const pointer = join(userDataDir, names.find((name) => name.endsWith(join("chats", "current"))) ?? "");
  return join(dirname(pointer), readFileSync(pointer, "utf8"));
}
