// Runs a command many times, and reports how often it fails. Exits 0 if it never did, 1 if it did, 2 on bad input.
import { spawn } from "node:child_process";
import { once } from "node:events";

const MAX_RUNS = 1000;
const TAIL_CHARACTERS = 4000;

async function runOnce(command) {
  const child = spawn(command, { shell: true, stdio: ["ignore", "pipe", "pipe"] });
  let tail = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => (tail = (tail + text).slice(-TAIL_CHARACTERS)));
  }
  const [code, signal] = await once(child, "close");
  return { passed: code === 0, ending: signal ?? `exit ${code}`, tail };
}

const [count = "", command, ...extra] = process.argv.slice(2);
const runs = Number(count);
if (!/^\d+$/.test(count) || runs < 1 || runs > MAX_RUNS || !command?.trim() || extra.length > 0) {
  console.error(
    `Usage: node repeat.mjs RUNS "COMMAND"\nRUNS is 1 to ${MAX_RUNS}. Put the command in quotes.`,
  );
  process.exit(2);
}

let failures = 0;
for (let run = 1; run <= runs; run++) {
  const { passed, ending, tail } = await runOnce(command);
  if (passed) continue;
  // Printed at once, so that a timeout loses nothing.
  console.log(`Run ${run} failed (${ending}).`);
  if (++failures === 1) console.log(`The end of its output:\n${tail.trimEnd()}\n`);
}
console.log(`${failures} of ${runs} runs failed.`);
process.exitCode = failures > 0 ? 1 : 0;
