import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeScratchFolder } from "../scripts/system/paths";
import { readLine } from "../src/checks/line";
import { createTrace } from "../src/checks/trace/trace";
import { summarize } from "../src/runners/summarize";
import { createKeys } from "../src/transcript/secrets";
import { currentShell } from "../src/workspace/processes/shell";
import { startShell } from "../src/workspace/processes/shell-process";
import { median, report } from "./figures";

const LINE = "2026-01-06 INFO a line that a test logs, of about the usual length, for request 12345";
const LINES = Math.ceil(100_000_000 / (LINE.length + 1));
const SUMMARY = "echo '1 failed, 2 passed in 0.01s'; exit 1";
const SUITES = {
  "written at full speed": `yes '${LINE}' | head -n ${LINES}; ${SUMMARY}`,
  "logged line by line": `node -e 'for (let n = 0; n < ${LINES}; n++) console.log("${LINE}")'; ${SUMMARY}`,
};
const RUNS = 5;

async function timeLine(source: string, cwd: string, isObserved: boolean): Promise<number> {
  const shell = currentShell();
  const around = {
    workspace: { roots: [cwd] as [string], trusted: true },
    shell,
    declaredChecks: [],
    isCheck: () => false,
  };
  const begin = performance.now();
  const trace = isObserved ? createTrace(readLine(source, cwd, around), source) : undefined;
  const started = await startShell({
    ...{ shell, cwd, trace, line: trace?.script ?? source, env: process.env },
    ...{ signal: new AbortController().signal, keys: createKeys({ secrets: () => [] }), onOutput() {} },
  });
  const { exit } = await started.exited;
  const suite = trace?.finish({ exit }).find(({ site }) => site.role === "program");
  const lines = (suite?.tap ?? suite)?.output?.end().lines ?? [];
  if (isObserved && summarize(lines)?.failed !== 1) throw new Error(`The summary of ${source} was not read.`);
  const ms = performance.now() - begin;
  await started.gone;
  return ms;
}

async function compare(source: string, cwd: string): Promise<[plainMs: number, addedMs: number]> {
  const [plain, observed]: [number[], number[]] = [[], []];
  for (let count = 0; count < RUNS; count++) {
    plain.push(await timeLine(source, cwd, false));
    observed.push(await timeLine(source, cwd, true));
  }
  return [median(plain), median(observed) - median(plain)];
}

async function main(): Promise<void> {
  const cwd = makeScratchFolder("checks");
  for (const [name, script] of Object.entries(SUITES)) {
    writeFileSync(join(cwd, "suite.sh"), script);
    for (const filter of ["", " | tail -5"]) {
      const [plainMs, addedMs] = await compare(`sh suite.sh${filter}`, cwd);
      report(`100 MB ${name}${filter}, unobserved`, plainMs);
      report("  time added by observing it", (100 * addedMs) / plainMs, 10, "%");
    }
  }
  writeFileSync(join(cwd, "suite.sh"), SUMMARY);
  report("A short suite behind tail, time added", (await compare("sh suite.sh | tail -5", cwd))[1]);
}

void main();
