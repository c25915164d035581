import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { openChat } from "../src/agent/chat";
import { DEFAULT_SETTINGS } from "../src/agent/settings";
import { median, report } from "./figures";
import { type Block, startInstantServer } from "./instant-server";

const TURNS_A_TASK = 20;
const FILES = 50;
const WINDOW = 128_000;
const RUNS = 5;
/** A request for a summary has the tools and history of a turn, so only its last words tell it from one. */
const ASKS_FOR_NOTES = "Write the notes and nothing else";

function blockFor(turn: number): Block {
  const use = (name: string, input: object): Block => ({ type: "tool_use", id: `call_${turn}`, name, input });
  const step = turn % TURNS_A_TASK;
  if (step === 0) return { type: "text", text: `Part ${turn / TURNS_A_TASK} is done, and its totals match.` };
  if (step === 1)
    return use("write_todos", { todos: [{ content: `Check part ${turn}`, status: "in_progress" }] });
  if (step === 19)
    return use("write_todos", { todos: [{ content: `Check part ${turn - 18}`, status: "completed" }] });
  return use("read_file", { path: `src/part${turn % FILES}.ts` });
}

/** The real loop against an instant server. Returns the time that it took. */
async function runChat(root: string, file: string, turns: number): Promise<number> {
  let turn = 0;
  const server = await startInstantServer(({ chunks }) =>
    Buffer.concat(chunks).includes(ASKS_FOR_NOTES)
      ? { type: "text", text: "Notes. ".repeat(200) }
      : blockFor(++turn),
  );
  const settings = {
    ...DEFAULT_SETTINGS,
    endpoint: { url: server.url },
    model: "local",
    profile: { contextWindow: WINDOW },
  };
  const chat = openChat(file, {
    workspace: { roots: [root], trusted: true },
    settings: () => Promise.resolve(settings),
  });
  const startedAt = performance.now();
  while (turn < turns) {
    const { reason, message } = await chat.send(
      `Check that the totals of part${turn % 997} match the invoice.`,
    );
    if (reason !== "done") throw new Error(message);
  }
  const ms = performance.now() - startedAt;
  await chat.close();
  server.close();
  return ms;
}

type Opening = Record<"openMs" | "openMegabytes" | "restMs" | "restMegabytes", number>;

/** In a process of its own, bundled as the product is, so that the peak memory is that of opening alone. */
function openCold(folder: string, root: string, file: string): Opening[] {
  const outfile = join(folder, "open.js");
  const contents = `
    import { openChat } from "../src/agent/chat";
    import { catchUp } from "../src/agent/state";
    const peak = () => process.resourceUsage().maxRSS / 1024;
    const startedAt = performance.now();
    const chat = openChat(process.argv[2], { workspace: { roots: [process.argv[3]], trusted: true } });
    const [openMs, openMegabytes] = [performance.now() - startedAt, peak()];
    catchUp(chat.state);
    const restMs = performance.now() - startedAt - openMs;
    console.log(JSON.stringify({ openMs, openMegabytes, restMs, restMegabytes: peak() }));`;
  const options = { bundle: true, minify: true, platform: "node" as const, mainFields: ["module", "main"] };
  buildSync({ ...options, stdin: { contents, resolveDir: __dirname }, outfile });
  // A child starts out with the peak of the process that forked it, so a small shell comes in between.
  const args = ["-c", '"$@"; true', "sh", process.execPath, outfile, file, root];
  return Array.from(
    { length: RUNS },
    () => JSON.parse(execFileSync("sh", args, { encoding: "utf8" })) as Opening,
  );
}

async function main(): Promise<void> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "tally-bench-")));
  try {
    const root = join(folder, "workspace");
    mkdirSync(join(root, "src"), { recursive: true });
    for (let part = 0; part < FILES; part++) {
      const lines = Array.from(
        { length: 10 + (part % 10) * 6 },
        (_, n) => `export const part${part}Total${n} = (line) => line.cents * ${n};`,
      );
      writeFileSync(join(root, "src", `part${part}.ts`), lines.join("\n"));
    }
    const [short, long] = [join(folder, "short.jsonl"), join(folder, "long.jsonl")];
    await runChat(root, join(folder, "warm-up.jsonl"), 300);
    const [shortMs, longMs] = [await runChat(root, short, 1000), await runChat(root, long, 10_000)];
    report("a turn, in a chat of 1,000", shortMs / 1000);
    report("a turn, in a chat of 10,000", longMs / 10_000);
    report("time for ten times the turns", longMs / shortMs, 12, "×");
    report("transcript of 10,000 turns", statSync(long).size / 2 ** 20, undefined, "MB");
    report("disk for ten times the turns", statSync(long).size / statSync(short).size, 12, "×");
    const runs = openCold(folder, root, long);
    const figure = (name: keyof Opening): number => median(runs.map((run) => run[name]));
    report("open 10,000 turns", figure("openMs"), 1000);
    report("peak memory of opening them", figure("openMegabytes"), 200, "MB");
    report("the folds left for their next request", figure("restMs"));
    report("peak memory with those", figure("restMegabytes"), undefined, "MB");
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

void main();
