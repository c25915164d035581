import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Locator, Page } from "playwright-core";
import { makeScratchFolder } from "../scripts/system/paths";
import { openWorkbench } from "../test/support/workbench";
import { chatView, currentChatFile, runCommand } from "./editor-steps";
import { median, report } from "./figures";
import { writeLongChat } from "./long-chat";
import { startModelServer } from "./scripted-model";

const MESSAGES = 5000;
/** Each is a reply, and the user's message or the result that it answers. */
const TURNS = MESSAGES / 2;
const RUNS = 3;
const SETTLE_MS = 2000;
const TOKENS = 600;
const TOKEN_EVERY_MS = 15;

/** A table, paths and code, of which every fifth block is 300 lines long. */
function explain(task: number): string {
  const table = Array.from({ length: 6 }, (_, n) => `| src/cart${n}.ts:${task + 1} | \`${n}\` cents |`);
  const code = Array.from(
    { length: task % 5 === 4 ? 300 : 20 },
    (_, n) => `export const total${n} = (line: Line) => round(${task}, "up");`,
  );
  return ["\n", "| Place | Error |", "| --- | --- |", ...table, "", "```ts", ...code, "```"].join("\n");
}

/** Paragraphs and blocks of code, with each token's number at its end. */
function token(number: number): string {
  const place = number % 100;
  if (place === 60) return `\n\n\`\`\`ts\n// t${number}x`;
  if (place > 60) return `\nconst total = round(cents, "up"); // t${number}x`;
  const start = place === 0 && number > 0 ? "\n```\n\n" : place % 20 === 0 ? "\n\n" : " ";
  return `${start}**word** t${number}x`;
}

/** Notes the time at which each token is sent. */
async function* tokens(sentAt: number[]): AsyncIterable<string> {
  await sleep(SETTLE_MS);
  for (let number = 0; number < TOKENS; number++) {
    sentAt.push(Date.now());
    yield token(number);
    await sleep(TOKEN_EVERY_MS);
  }
}

// These run in the page, so that the time of driving the browser is not counted. A new ResizeObserver is called
// after the page's own work for a frame, and a message that it posts arrives once that frame has been painted.
const PAINTED = `const painted = (read) => new Promise((resolve) => requestAnimationFrame(() => {
  new ResizeObserver((_, observer) => {
    observer.disconnect();
    const [value, { port1, port2 }] = [read(), new MessageChannel()];
    port1.onmessage = () => resolve(value);
    port2.postMessage(0);
  }).observe(document.body);
}));`;
const TIME_OPENING = `while (!(await painted(() => document.querySelector(".log .turn"))));
return Date.now();`;
const TIME_TOKENS = `const seenAt = [];
const lastBlock = () => [...document.querySelectorAll(".markdown")].at(-1)?.lastChild?.textContent ?? "";
while (seenAt.length < ${TOKENS}) {
  const latest = /t(\\d+)x\\s*$/.exec((await painted(lastBlock)).slice(-20))?.[1] ?? -1;
  while (seenAt.length <= latest) seenAt.push(Date.now());
}
return seenAt;`;
const timeFrames = (move: string): string => `const [log, frames] = [document.querySelector(".log"), []];
let last = await painted(() => performance.now());
for (let frame = 0; frame < 200; frame++) {
  ${move};
  const now = await painted(() => performance.now());
  frames.push(now - last);
  last = now;
}
return frames;`;

function inPage<Result>(chat: Locator, body: string): Promise<Result> {
  return chat
    .elementHandle()
    .then((element) => element?.ownerFrame())
    .then((frame) => frame?.evaluate(`(async () => { ${PAINTED} ${body} })()`) as Promise<Result>);
}

async function timeOpening(page: Page, chat: Locator): Promise<number> {
  await runCommand(page, "Tally: New Chat");
  await chat.getByText("Describe a task.").waitFor();
  await runCommand(page, "Tally: Open Earlier Chat");
  await page.locator(".quick-input-list .monaco-list-row.focused", { hasText: "off by a cent" }).waitFor();
  const drawn = inPage<number>(chat, TIME_OPENING);
  await sleep(SETTLE_MS);
  const confirmedAt = Date.now();
  await page.keyboard.press("Enter");
  return (await drawn) - confirmedAt;
}

async function main(): Promise<void> {
  const server = await startModelServer();
  const settings = { "tally.baseUrl": server.url };
  const workbench = await openWorkbench({ folder: makeScratchFolder("chat"), settings });
  try {
    const { page } = workbench;
    page.setDefaultTimeout(120_000);
    writeLongChat(join(dirname(await currentChatFile(workbench)), "long.jsonl"), TURNS, explain);
    const chat = chatView(page).locator(".chat");

    const openings = [];
    for (let run = 0; run < RUNS; run++) openings.push(await timeOpening(page, chat));
    report(`a chat of ${MESSAGES} messages opens`, median(openings), 1000);

    await sleep(SETTLE_MS);
    const steps = await inPage<number[]>(chat, timeFrames("log.scrollTop -= 120"));
    report("the longest frame, scrolling 120 px a frame", Math.max(...steps), 50);
    const jumps = await inPage<number[]>(chat, timeFrames("log.scrollTop -= log.scrollHeight / 210"));
    report("the longest frame, dragging from end to start", Math.max(...jumps), 50);

    await runCommand(page, "Tally: New Chat");
    await chat.getByText("Describe a task.").waitFor();
    const sentAt: number[] = [];
    server.script.push({ thinking: "", tokens: tokens(sentAt) });
    const seen = inPage<number[]>(chat, TIME_TOKENS);
    await chat.locator("textarea").fill("Explain.");
    await page.keyboard.press("Enter");
    const delays = (await seen).map((at, number) => at - (sentAt[number] ?? NaN)).sort((a, b) => a - b);
    report("a token is on screen, median", median(delays), 50);
    report("a token is on screen, 95th percentile", delays[Math.floor(TOKENS * 0.95)] ?? NaN, 50);
    report("a token is on screen, slowest", delays.at(-1) ?? NaN);
  } finally {
    await workbench.close();
    await server.close();
  }
}

void main();
