import { statSync } from "node:fs";
import type { Frame, Page } from "playwright-core";
import { makeScratchFolder } from "../scripts/system/paths";
import { openWorkbench, type Workbench } from "../test/support/workbench";
import { currentChatFile, runCommand } from "./editor-steps";
import { median, report } from "./figures";
import { writeLongChat } from "./long-chat";

const RUNS = 5;
const SETTLE_MS = 3000;
const PANELS = { inspector: "Tally: Open Status Inspector", audit: "Tally: Open Status Audit" };

/** The panel, and the time at which it had drawn a turn. */
async function drawnPanel(page: Page): Promise<{ frame: Frame; at: number }> {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await page.waitForTimeout(250)) {
    for (const frame of page.frames()) {
      const at = await frame
        .evaluate<number | undefined>("document.querySelector('main h2') && window.drawnAt")
        .catch(() => undefined);
      if (at) return { frame, at };
    }
  }
  throw new Error("The panel never showed a turn.");
}

// These run in the page, so that the time of driving the browser is not counted.
const NOTE_FIRST_TURN = `{
  const timer = setInterval(() => {
    if (!document.querySelector("main h2")) return;
    clearInterval(timer);
    requestAnimationFrame(() => (window.drawnAt = Date.now()));
  }, 10);
  setTimeout(() => clearInterval(timer), 30000);
}`;
const TIME_TURN = (key: string): string => `new Promise((resolve) => {
  const heading = () => document.querySelector("main h2").textContent;
  const [before, start] = [heading(), performance.now()];
  const check = () => (heading() === before ? requestAnimationFrame(check) : resolve(performance.now() - start));
  document.querySelector(".timeline").dispatchEvent(new KeyboardEvent("keydown", { key: "${key}" }));
  requestAnimationFrame(check);
})`;

async function measure(workbench: Workbench, file: string, turns: number): Promise<void> {
  const { page } = workbench;
  writeLongChat(file, turns);
  await workbench.reload();
  const isLong = turns > 1000;
  if (isLong) console.log(`The chat of ${turns} turns has ${(statSync(file).size / 1e6).toFixed(1)} MB.`);
  for (const [name, title] of Object.entries(PANELS)) {
    const openings: number[] = [];
    const switches: number[] = [];
    // The first run also starts the extension, and is left out.
    for (let run = 0; run <= RUNS; run++) {
      await page.waitForTimeout(SETTLE_MS);
      const startedAt = await runCommand(page, title);
      const { frame, at } = await drawnPanel(page);
      if (run > 0) openings.push(at - startedAt);
      await frame.getByText(/Matches its logged hash|No drift/).waitFor();
      for (const key of ["PageUp", "Home", "ArrowDown", "End"])
        switches.push(await frame.evaluate<number>(TIME_TURN(key)));
      await runCommand(page, "View: Close All Editors");
    }
    report(`the ${name} opens on ${turns} turns`, median(openings), isLong ? 1000 : undefined);
    if (isLong) report(`the ${name} shows another turn`, median(switches), 100);
  }
}

async function main(): Promise<void> {
  const workbench = await openWorkbench({ folder: makeScratchFolder("panels") });
  try {
    await workbench.page.addInitScript(NOTE_FIRST_TURN);
    const file = await currentChatFile(workbench);
    // The short chat shows what the editor itself takes to open a panel.
    for (const turns of [40, 5000]) await measure(workbench, file, turns);
  } finally {
    await workbench.close();
  }
}

void main();
