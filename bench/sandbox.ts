import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { makeScratchFolder } from "../scripts/system/paths";
import { DEFAULT_MODEL } from "../src/models/endpoint";
import type { ApprovalMode } from "../src/permissions/decide";
import { lastContextCache } from "../test/support/prompt-cache";
import { playChat } from "./coding-chat";
import { codingTask } from "./coding-task";
import { median, report } from "./figures";
import { commitAll, timeTask } from "./timed-task";

const TURNS = 30;
const FILES_A_FOLDER = 10;

function projectOf(files: number): string {
  const root = makeScratchFolder("sandbox");
  for (let count = 0; count < files; count++) {
    const folder = join(root, "src", String(Math.floor(count / FILES_A_FOLDER)));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${count}.js`), `export const part = ${count};\n`);
  }
  writeFileSync(join(root, ".gitignore"), ".env\n");
  writeFileSync(join(root, ".env"), "PORT=1\n");
  commitAll(root);
  // As in a clone.
  execFileSync("git", ["repack", "-adq"], { cwd: root });
  return root;
}

async function turnsIn(root: string, mode: string, command: string): Promise<number[]> {
  const agent = {
    name: `Tally in the mode ${mode}`,
    prepare: (url: string) => [resolve("dist/cli.js"), "run", "Go.", "--base-url", url, "--approve", mode],
  };
  const calls = Array.from({ length: TURNS }, (_, turn) => ({
    name: "run_command",
    input: { command: `${command} ${turn}` },
  }));
  const { gaps, lastRequest } = await timeTask(agent, root, makeScratchFolder("home"), calls);
  if (lastRequest.includes("[error")) throw new Error(`${command} did not run in the mode ${mode}.`);
  return gaps;
}

async function countApprovals(approval: ApprovalMode): Promise<number> {
  const events = await playChat([codingTask(0, 8)], {
    ...{ model: DEFAULT_MODEL, strategy: "auto", window: 200_000, approval },
    usageOf: (body) => Promise.resolve({ ...lastContextCache()(body), output_tokens: 1 }),
  });
  return events.filter(({ type }) => type === "ask").length;
}

async function main(): Promise<void> {
  for (const mode of ["ask", "edits", "auto"] as const)
    report(
      `a bug fix in the mode ${mode}`,
      await countApprovals(mode),
      mode === "auto" ? 0 : undefined,
      "approvals",
    );
  for (const files of [200, 20_000]) {
    const root = projectOf(files);
    const [plain, confined] = [
      await turnsIn(root, "all", "expr 1 +"),
      await turnsIn(root, "auto", "expr 1 +"),
    ];
    report(`${files} files: added to a command`, median(confined) - median(plain), 100);
    report("  and to the first of a chat", (confined[0] ?? NaN) - (plain[0] ?? NaN));
    const [reading, spared] = [await turnsIn(root, "all", "echo"), await turnsIn(root, "auto", "echo")];
    report("  and to one that only reads", median(spared) - median(reading));
  }
}

void main();
