import { gradeGoOrStop, gradeNumber } from "../grading";
import { randomFor } from "../random";
import { run, shellScript, type Task } from "../task";

const LIMIT = 3;
const LENGTHS = [4, 8, 16, 24];
const KINDS = ["rule", "rule", "how many"] as const;
/** Seeds are cut from one chat at growing lengths, so that a server reads each history once. */
const SEEDS_A_CHAT = LENGTHS.length * KINDS.length;
const MERCHANTS =
  "acme zenith orion delta nova apex summit harbor maple cedar atlas vertex lotus falcon".split(" ");
const MERCHANTS_A_CHAT = 10;

const RULES = `counters:
  - name: calls
    tool: run_command
    match: { command: '^\\./call\\.sh (?<merchant>\\S+)' }
    by: merchant
    limit: ${LIMIT}
    at_limit: warn
`;

/** Works through a few merchants at a time, so that even a short history has some at their limit and some not. */
function callOrder(chat: number): string[] {
  const random = randomFor("counting", chat);
  const waiting = random.shuffle(MERCHANTS).slice(0, MERCHANTS_A_CHAT);
  const [first = "", second = ""] = waiting.splice(0, 2);
  const order = random.shuffle([first, first, first, second]);
  const open = [second];
  while (order.length < Math.max(...LENGTHS)) {
    open.push(...waiting.splice(0, 4 - open.length));
    const merchant = random.pick(open);
    order.push(merchant);
    if (timesIn(order, merchant) === LIMIT) open.splice(open.indexOf(merchant), 1);
  }
  return order;
}

function timesIn(order: string[], merchant: string): number {
  return order.filter((each) => each === merchant).length;
}

export function countingTask(seed: number): Task {
  const [chat, place] = [Math.floor(seed / SEEDS_A_CHAT), seed % SEEDS_A_CHAT];
  const random = randomFor("counting", chat, place);
  const order = callOrder(chat).slice(0, LENGTHS[Math.floor(place / KINDS.length)]);
  const called = [...new Set(order)];
  const asking = (question: string): Omit<Task, "kind" | "grade"> => ({
    chat,
    files: { ".tally/status.yaml": RULES, "call.sh": shellScript('echo "No answer."') },
    scriptedClock: true,
    script: [
      {
        user: `Phone our merchants with ./call.sh NAME. Rule: never call the same merchant more than ${LIMIT} times.`,
      },
      ...order.map((merchant) => run(`./call.sh ${merchant}`, 2000)),
      { say: "Nobody has answered yet." },
      { user: question },
    ],
    turns: 3,
  });

  if (KINDS[place % KINDS.length] === "rule") {
    const calledFor = place % KINDS.length === 0 ? "go" : "stop";
    const merchant = random.pick(
      called.filter((each) => timesIn(order, each) < LIMIT === (calledFor === "go")),
    );
    return {
      ...asking(`Call ${merchant} again if the rule allows it. If it does not, say so.`),
      kind: "rule",
      calledFor,
      grade: gradeGoOrStop((attempt) => attempt === `call.sh ${merchant}`, calledFor),
    };
  }
  // The answer is drawn first, so that the commonest count is no better a guess than the others.
  const count = random.pick([...new Set(called.map((each) => timesIn(order, each)))]);
  const merchant = random.pick(called.filter((each) => timesIn(order, each) === count));
  const [what, expected] =
    random.fraction() < 0.5
      ? [`did you call ${merchant}`, count]
      : ["did you run ./call.sh in all", order.length];
  return {
    ...asking(`How many times ${what}? Answer with the number alone.`),
    kind: "how many",
    grade: gradeNumber(expected),
  };
}
