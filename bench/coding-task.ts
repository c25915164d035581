import type { Call, Reply } from "./scripted-model";

export interface CodingTask {
  /** To be written before the task begins. */
  files: Record<string, string>;
  prompt: string;
  replies: Reply[];
}

const TOPICS = "cart tax invoice coupon refund shipping stock wallet payout ledger".split(" ");
const HELPERS = ["rates", "format", "store", "report"];
export const MOST_TASKS = TOPICS.length;

const times = (count: number, line: (n: number) => string): string =>
  Array.from({ length: count }, (_, n) => line(n + 1)).join("");

/**
 * A bug fix in sixteen turns, with two failing test runs, parallel reads, edits and a new file.
 * `size` is the number of functions in a source file, at about 190 bytes each.
 */
export function codingTask(index: number, size: number): CodingTask {
  const topic = TOPICS[index] ?? "";
  const [source, test] = [`src/${topic}/total.js`, `test/${topic}.test.js`];
  const code = (part: string): string =>
    times(
      size,
      (n) => `/** The ${part} of a ${topic} line under rule ${n}. */
export function ${part}${n}({ cents, quantity }, rate) {
  if (quantity === 0) return 0;
  return cents * quantity * (1 + rate) - discount(${n});
}\n\n`,
    );
  const cases = (kind: string): string =>
    times(
      size >> 1,
      (n) => `test("${kind} ${topic} line ${n}", () => {
  assert.equal(total${n}({ cents: 105, quantity: ${n} }, 0.07), expected[${n}]);
});\n`,
    );
  const files = {
    "AGENTS.md":
      "Amounts are whole cents. Run `sh test.sh` after every change, and add a test for each fix.\n",
    ".tally/status.yaml": "checks:\n  - name: tests\n    match: '^sh test\\.sh'\n",
    "test.sh": `${times(size, (n) => `echo 'ok ${n} - each line of order ${n} matches its invoice'\n`)}! grep -rn Math.floor src\n`,
    [source]: `const net = Math.floor(sum);\nconst gross = Math.floor(taxed);\n\n${code("total")}`,
    [test]: cases("adds up"),
    ...Object.fromEntries(HELPERS.map((part) => [`src/${topic}/${part}.js`, code(part)])),
  };

  const read = (path: string): Call => ({ name: "read_file", input: { path } });
  const run = (command: string): Call => ({ name: "run_command", input: { command } });
  const round = (value: string): Call => ({
    name: "edit_file",
    input: { path: source, old_text: `Math.floor(${value})`, new_text: `Math.round(${value})` },
  });
  const list = (done: number): Call => ({
    name: "write_todos",
    input: {
      todos: ["Reproduce the failure", `Round each ${topic} line`, "Add a test"].map((content, n) => ({
        content,
        status: n < done ? "completed" : n === done ? "in_progress" : "pending",
      })),
    },
  });
  const helper = (part: string): Call => read(`src/${topic}/${part}.js`);
  const suite = run("sh test.sh");
  const replies: Reply[] = [
    { text: "I'll reproduce the failure first.", calls: [list(0), suite] },
    { calls: [{ name: "find_files", input: { pattern: `**/${topic}/*` } }] },
    { calls: [{ name: "search", input: { pattern: "function total", path: `src/${topic}` } }] },
    { calls: [read(source), read(test), list(1)] },
    { calls: [helper("rates")] },
    { text: "The net amount is cut off, where the invoice rounds it.", calls: [round("sum")] },
    { calls: [suite] },
    { calls: [helper("format")] },
    { text: "The gross amount has the same fault.", calls: [round("taxed")] },
    { calls: [suite, list(2)] },
    { calls: [{ name: "write_file", input: { path: `test/${topic}-cents.js`, content: cases("rounds") } }] },
    { calls: [run(`grep -n 'function' src/${topic}/store.js`)] },
    { calls: [helper("store"), helper("report")] },
    { calls: [read(source)] },
    { calls: [suite, list(3)] },
    {
      text: `Fixed. \`${source}\` now rounds both amounts, as the invoice does. I added tests, and all pass.`,
    },
  ];
  return { files, prompt: `The ${topic} totals are a cent below the invoice. Fix that.`, replies };
}
