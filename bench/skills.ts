import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildSync } from "esbuild";
import type { Page } from "playwright-core";
import { makeScratchFolder, removeFolder } from "../scripts/system/paths";
import { openWorkbench } from "../test/support/workbench";
import { median, report } from "./figures";
import type { ScanTimes } from "./skills-scan";

const RUNS = 5;
const SKILLS = 1000;
const SETTLE_MS = 3000;

/** About 6 KB each, with the kinds of header that published skills have. The last needs the full YAML parser. */
function writeSkills(root: string, count: number): void {
  const body = "1. Read the code that the request names, and note what it assumes.\n".repeat(90);
  for (let n = 0; n < count; n++) {
    const when = `Use when work on service ${n} touches its billing, retries or schema. Not for its front end.`;
    const header = [
      `description: ${when}`,
      `description: '${when} Say ''service ${n}''.'`,
      `description: >-\n  ${when}\n  It covers migrations too.`,
      `description: ${when}\nlicense: MIT\nmetadata:\n  version: "1.0"\n  tags: [billing, schema]`,
      `description: ${when}\nmetadata:\n  requires:\n    bins:\n      - git\n      - node`,
    ][n % 5];
    const folder = join(root, ".skills", `service-${n}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "SKILL.md"), `---\nname: service-${n}\n${header}\n---\n${body}`);
  }
}

/** Bundled as the product is, and in a new process each time, so that loading the parser is counted. */
function measureScans(scratch: string, root: string): void {
  const outfile = join(scratch, "scan.js");
  buildSync({ entryPoints: ["bench/skills-scan.ts"], outfile, bundle: true, minify: true, platform: "node" });
  const runs = Array.from({ length: RUNS }, (_, run) => {
    const args = [outfile, root, join(scratch, `chat-${run}.jsonl`)];
    return JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" })) as ScanTimes;
  });
  if (runs.some(({ offered }) => offered !== SKILLS)) throw new Error("Not every skill was loaded.");
  report(`discover ${SKILLS} skills`, median(runs.map(({ first }) => first)), 500);
  report("look again and fit the catalog, as each task does", median(runs.map(({ task }) => task)));
  report("check them before any other turn", median(runs.map(({ turn }) => turn)), 1);
}

/** The editor's own figure, which covers loading the extension's code and its `activate`. */
async function activationTime(page: Page, url: string, folder: string): Promise<number> {
  const address = new URL(url);
  address.searchParams.set("folder", folder);
  await page.goto(address.href);
  await page.locator('.activitybar a[aria-label^="Tally"]').waitFor({ timeout: 90_000 });
  await page.waitForTimeout(SETTLE_MS);
  await page.locator(".statusbar").click({ position: { x: 640, y: 10 } });
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(">Developer: Show Running Extensions");
  await page
    .locator(".quick-input-list .monaco-list-row.focused", { hasText: "Running Extensions" })
    .waitFor();
  await page.keyboard.press("Enter");
  const figure = page
    .locator(".runtime-extensions-editor .extension", { hasText: "Tally" })
    .getByText(/Activation: \d+/);
  return Number(/\d+/.exec(await figure.innerText())?.[0]);
}

async function measureActivation(few: string, many: string): Promise<void> {
  const workbench = await openWorkbench({ folder: few });
  try {
    const times = new Map([few, many].map((folder): [string, number[]] => [folder, []]));
    for (let run = 0; run < RUNS; run++)
      for (const [folder, list] of times)
        list.push(await activationTime(workbench.page, workbench.url, folder));
    const [withOne = NaN, withMany = NaN] = [...times.values()].map(median);
    report("activation with 1 skill", withOne);
    // The margin is for noise. It is a fraction of what a scan takes, so a scan that was waited for would show.
    report(`activation with ${SKILLS} skills`, withMany, withOne + 50);
  } finally {
    await workbench.close();
  }
}

async function main(): Promise<void> {
  const scratch = makeScratchFolder("skills");
  try {
    const [few, many] = [join(scratch, "few"), join(scratch, "many")];
    writeSkills(few, 1);
    writeSkills(many, SKILLS);
    // A file that was written moments ago is read again by every scan.
    await sleep(SETTLE_MS);
    measureScans(scratch, many);
    await measureActivation(few, many);
  } finally {
    removeFolder(scratch);
  }
}

void main();
