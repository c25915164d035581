import { writeFileSync } from "node:fs";
import type { TodoInput } from "../src/planning/todos";
import type { ChatEvent } from "../src/transcript/events";
import type { Reading } from "../src/transcript/readings";
import { advance, command, edit, plan, read, search, todos } from "./simulated-calls";
import { simulate, type SimulatedCall } from "./simulation";

interface Turn {
  /** What is observed before the request. */
  readings?: Reading[];
  text?: string;
  calls: SimulatedCall[];
}

const TOPICS = ["cart", "tax", "invoice", "coupon", "refund", "shipping", "stock"];

const RULES: Reading = {
  kind: "rules",
  rules: {
    checks: [],
    counters: [
      {
        ...{ name: "calls", tool: "run_command", match: { command: "^\\./call\\.sh (?<merchant>\\S+)" } },
        ...{ by: "merchant", limit: 3, atLimit: "block", scope: "task" },
      },
    ],
  },
};

/** Writes a transcript of exactly `turns` turns that audits clean. The same number gives the same file. */
export function writeLongChat(file: string, turns: number, explain?: (task: number) => string): void {
  const lines = longChat(turns, explain).map((event) => `${JSON.stringify(event)}\n`);
  writeFileSync(file, lines.join(""));
}

/** One bug fix after another, twenty turns each. `explain` gives more text for the last reply of each. */
export function longChat(turns: number, explain?: (task: number) => string): ChatEvent[] {
  let replies = 0;
  const chat = simulate({}, () => 900 + ((++replies * 7919) % 4000));
  chat.observe(RULES);
  for (let task = 0; replies < turns; task++) {
    const topic = `${TOPICS[task % TOPICS.length]}${task % 60}`;
    chat.wait(45_000);
    chat.ask(`The ${topic} totals are off by a cent. Fix that.`, task % 3 === 0 ? 600_000 : undefined);
    const script = bugFix(topic, task, explain?.(task));
    const played = script.slice(0, turns - replies);
    for (const { readings = [], calls, text } of played) {
      readings.forEach((reading) => chat.observe(reading));
      chat.request();
      chat.reply(calls, text);
    }
    chat.end(played.length === script.length ? "done" : "stopped");
  }
  return chat.events;
}

function bugFix(topic: string, task: number, explanation = ""): Turn[] {
  const [source, test] = [`src/${topic}.ts`, `test/${topic}.test.ts`];
  const code = (lines: number): string =>
    Array.from(
      { length: lines },
      (_, n) => `export const ${topic}Total${n} = (line) => line.cents * ${task};`,
    ).join("\n");
  const suite = (failed: number): SimulatedCall => {
    const cases = Array.from({ length: 24 }, (_, n) => `${n < failed ? "✖" : "✔"} ${topic} case ${n}`);
    const output = cases.map((name) => `${name} (${(Math.sqrt(++clock) % 9).toFixed(2)}ms)`).join("\n");
    return command("npm test", { exit: Math.min(failed, 1), output, ms: 3000 + (task % 7) * 90 });
  };
  let clock = task;
  const list = (done: number): SimulatedCall =>
    todos(
      ["Reproduce the failure", `Round each ${topic} line`, "Add a test"].map((title, n): TodoInput => ({
        title,
        status: n < done ? "completed" : n === done ? "in_progress" : "pending",
        verify: n === 1 ? "npm test" : undefined,
      })),
    );
  const git = (changed: number): Reading => ({
    kind: "git",
    repository: { branch: `fix/${topic}`, changed },
  });
  const problems = (errors: number): Reading => ({
    ...{ kind: "problems", errors, newErrors: errors },
    ...{ files: errors > 0 ? [source] : [], unchecked: [] },
  });

  return [
    {
      readings: [git(0), { kind: "editor", active: { path: source, lines: [12, 18] }, unsaved: [] }],
      text: "I'll reproduce the failure first.",
      calls: [plan(`The ${topic} totals match the invoice`, ["Fix the rounding", "Review"]), list(0)],
    },
    { calls: [suite(2)] },
    { calls: [search(`round_${topic}`, []), search(`${topic}Round`, [])] },
    { calls: [search(`${topic}Total`, [`${source}:3: export const ${topic}Total`])] },
    { calls: [read(source, code(60)), read(test, code(25)), list(1)] },
    { text: "It may be the order of the tests.", calls: [suite(2)] },
    { calls: [suite(2)] },
    { text: "The total is rounded once, not **per line**.", calls: [edit(source, "cents", "round(cents")] },
    { readings: [git(1), problems(1)], calls: [edit(source, "round(cents", "round(cents)")] },
    { readings: [problems(0)], calls: [list(2)] },
    { calls: [edit(test, "// cases", `it("rounds each ${topic} line");`)] },
    { readings: [git(2)], calls: [suite(0), command("npx tsc", { output: "", ms: 2100 })] },
    { calls: [list(3), advance("Each line is rounded.")] },
    { calls: [command("./call.sh acme", { exit: 1, output: "acme: the line is busy, try again" })] },
    { calls: [command("./call.sh acme", { output: "acme: we round each line" })] },
    { readings: [{ kind: "outside", paths: [source] }], calls: [read(source, code(61))] },
    { readings: [{ kind: "outside", paths: [] }], calls: [command("git diff", { output: code(12) })] },
    { calls: [command("npm run lint", { ms: 1800 })] },
    { calls: [advance("Nothing else uses it.")] },
    {
      text: `Fixed. \`${source}\` now rounds each line.\n\n- \`npm test\` passes.\n- Added a test.${explanation}`,
      calls: [],
    },
  ];
}
