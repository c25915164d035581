import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { FrameLocator, Page } from "playwright-core";
import type { Workbench } from "../test/support/workbench";

export const TALLY_ICON = '.activitybar a[aria-label^="Tally"]';

export function chatView(page: Page): FrameLocator {
  return page.frameLocator('iframe.webview[src*="purpose=webviewView"]').frameLocator("#active-frame");
}

/** Returns the time at which the command was confirmed. */
export async function runCommand(page: Page, title: string): Promise<number> {
  await page.locator(TALLY_ICON).waitFor();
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
  return lastChatFile(userDataDir);
}

/** The chat that the editor will reopen, if it has had only one folder open. */
export function lastChatFile(userDataDir: string): string {
  const names = readdirSync(userDataDir, { recursive: true, encoding: "utf8" });
  const name = names.find((each) => each.endsWith(join("chats", "current")));
  if (name === undefined) throw new Error("No chat was opened.");
  const pointer = join(userDataDir, name);
  return join(dirname(pointer), readFileSync(pointer, "utf8"));
}
