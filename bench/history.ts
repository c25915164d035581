import { copyFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { makeScratchFolder } from "../scripts/system/paths";
import { searchChats } from "../src/editor/history/search";
import { type ChatSummary, listChatFiles, summarize } from "../src/editor/history/summaries";
import { report } from "./figures";
import { writeLongChat } from "./long-chat";

const CHATS = 200;
const TURNS = 500;

async function main(): Promise<void> {
  const folder = makeScratchFolder("history");
  const first = join(folder, "0.jsonl");
  writeLongChat(first, TURNS);
  for (let n = 1; n < CHATS; n++) copyFileSync(first, join(folder, `${n}.jsonl`));
  report(`${CHATS} chats of ${TURNS} turns`, (CHATS * statSync(first).size) / 1e6, undefined, "MB");

  const chats: ChatSummary[] = [];
  let start = performance.now();
  for (const file of await listChatFiles(folder)) {
    if (chats.push(await summarize(file)) === 20) report("list the newest 20", performance.now() - start);
  }
  report("list them all", performance.now() - start);
  start = performance.now();
  const hits = searchChats(chats, "totals zebra");
  report("search them for a word that none has", performance.now() - start, 50);
  if (hits.length > 0 || searchChats(chats, "totals").length !== CHATS)
    throw new Error("The search is wrong.");
}

void main();
