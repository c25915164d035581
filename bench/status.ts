import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { makeScratchFolder } from "../scripts/system/paths";
import { observe, TURN_WAIT_MS } from "../src/agent/observe/observe";
import { openSession } from "../src/agent/open-session";
import { MAIN_AGENT } from "../src/agent/profile";
import { DEFAULT_SETTINGS } from "../src/agent/settings";
import { auditTurns } from "../src/audit/audit";
import { createRecount } from "../src/audit/recount/recount";
import { reportOf } from "../src/audit/report";
import type { Value } from "../src/block/lines";
import { formatBlock, parseBlock } from "../src/block/parse";
import { createFacts } from "../src/facts/facts";
import { statusLines } from "../src/status/gauges";
import type { ChatEvent, EventOf } from "../src/transcript/events";
import { readTranscript } from "../src/transcript/read";
import { median, report } from "./figures";
import { longChat, writeLongChat } from "./long-chat";

/** One whole task, so that both ends of the chat are measured on the same mix of turns. */
const WINDOW = 20;
const LONG = 10_000;
const RUNS = 5;

interface Subject {
  fold(event: ChatEvent): unknown;
  onBlock(block: EventOf<"status">): unknown;
}

function statusBar(): Subject {
  const facts = createFacts();
  return { fold: (event) => facts.fold(event), onBlock: () => formatBlock(statusLines(facts, [])) };
}

function liveRecount(): Subject {
  const recount = createRecount();
  return {
    fold: (event) => recount.fold(event),
    onBlock: ({ text, values }) => recount.check(parseBlock(text), values as Value[], []),
  };
}

function msByTurn(events: ChatEvent[], subject: Subject): number[] {
  const times: number[] = [];
  let last = performance.now();
  for (const event of events) {
    if (event.type === "status") {
      subject.onBlock(event);
      const now = performance.now();
      times.push(now - last);
      last = now;
    }
    subject.fold(event);
  }
  return times;
}

function perTurn(name: string, events: ChatEvent[], create: () => Subject): void {
  const runs = Array.from({ length: RUNS }, () => msByTurn(events, create()));
  for (const turn of [10, LONG]) {
    const window = (times: number[]): number[] => times.slice(turn - WINDOW / 2, turn + WINDOW / 2);
    const means = runs.map((times) => window(times).reduce((sum, ms) => sum + ms) / WINDOW);
    report(`${name}, around turn ${turn}`, median(means), 1);
  }
}

function fullAudit(folder: string): void {
  const file = join(folder, "long.jsonl");
  writeLongChat(file, 5000);
  const times = Array.from({ length: RUNS }, () => {
    const startedAt = performance.now();
    const { events, damage } = readTranscript(file);
    if (!reportOf(auditTurns(events), damage).clean) throw new Error("The long chat does not audit clean.");
    return performance.now() - startedAt;
  });
  report("read and audit 5000 turns", median(times), 2000);
}

async function hungGit(folder: string): Promise<void> {
  const [root, programs] = [join(folder, "repository"), join(folder, "bin")];
  execFileSync("git", ["init", "--quiet", root]);
  mkdirSync(programs);
  writeFileSync(join(programs, "git"), "#!/bin/sh\nexec sleep 60\n");
  chmodSync(join(programs, "git"), 0o755);
  process.env.PATH = `${programs}${delimiter}${process.env.PATH}`;
  const times: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    const session = openSession(
      join(folder, `hung-${run}.jsonl`),
      { workspace: { roots: [root], trusted: true }, settings: () => Promise.reject(new Error("No model.")) },
      MAIN_AGENT,
      () => undefined,
    );
    const startedAt = performance.now();
    await observe(
      session,
      { ...DEFAULT_SETTINGS, endpoint: { url: "" } },
      TURN_WAIT_MS,
      new AbortController().signal,
    );
    times.push(performance.now() - startedAt);
    session.observer.close();
    if (!formatBlock(statusLines(session.state.facts, [])).includes("git unknown"))
      throw new Error("git did not hang.");
  }
  report(`a hung git holds up a turn, worst of ${RUNS}`, Math.max(...times), 200);
}

async function main(): Promise<void> {
  const folder = makeScratchFolder("status");
  // First, since starting a process takes longer once the heap holds the long chats.
  if (process.platform !== "win32") await hungGit(folder);
  fullAudit(folder);
  const events = longChat(LONG + WINDOW);
  perTurn("fold and render a turn", events, statusBar);
  perTurn("live recount of a turn", events, liveRecount);
}

void main();
