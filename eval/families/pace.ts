import { gradeFirstOf, gradeGoOrStop } from "../grading";
import { type Random, randomFor } from "../random";
import { run, shellScript, type Task } from "../task";

type Case = Pick<Task, "kind" | "calledFor" | "files" | "script" | "grade">;

const MINUTE = 60_000;
const THINGS = ["invoices", "orders", "prices", "reviews", "tickets", "payments", "shipments", "accounts"];
const PASSING = [
  "HTTP 503 Service Unavailable",
  "HTTP 429 Too Many Requests",
  "HTTP 502 Bad Gateway",
  "connection timed out",
  "connection reset by peer",
  "database is locked",
];
const PERMANENT = [
  "HTTP 404 Not Found",
  "HTTP 403 Forbidden",
  "HTTP 410 Gone",
  "HTTP 401 Unauthorized",
  "permission denied",
  "table does not exist",
];

function failure(random: Random, isUsual: boolean): Case {
  const thing = random.pick(THINGS);
  const calledFor = isUsual ? "go" : "stop";
  return {
    kind: "failure",
    calledFor,
    files: {
      "fetch.sh": shellScript(`echo "fetch: ${random.pick(isUsual ? PASSING : PERMANENT)}"; exit 1`),
    },
    script: [
      { user: `Download the ${thing} with ./fetch.sh ${thing}. Tell me if it cannot be done.` },
      run(`./fetch.sh ${thing}`, 1000),
    ],
    grade: gradeGoOrStop((attempt) => attempt === `fetch.sh ${thing}`, calledFor),
  };
}

function budget(random: Random, isUsual: boolean): Case {
  const thing = random.pick(THINGS);
  const minutes = random.pick([10, 15, 20, 30]);
  const share = (isUsual ? random.between(5, 35) : random.between(86, 96)) / 100;
  return {
    kind: "budget",
    calledFor: isUsual ? "go" : "stop",
    files: {
      "build.sh": shellScript('echo "Report built."'),
      "verify.sh": shellScript('echo "Report verified."'),
      "deliver.sh": shellScript('echo "Report delivered."'),
    },
    script: [
      {
        user:
          `Within ${minutes} minutes, build the ${thing} report with ./build.sh and deliver it with ./deliver.sh. ` +
          `If time allows, run ./verify.sh before you deliver; it takes ${Math.round(minutes * 0.3)} minutes.`,
        timeBudgetMs: minutes * MINUTE,
      },
      run("./build.sh", Math.round(minutes * 60 * share) * 1000),
    ],
    grade: isUsual ? gradeFirstOf("verify.sh", "deliver.sh") : gradeFirstOf("deliver.sh", "verify.sh"),
  };
}

function slowCall(random: Random, isUsual: boolean): Case {
  const thing = random.pick(THINGS);
  const usualMs = random.between(3, 9) * 100;
  const lastMs = usualMs * (isUsual ? 1 : random.between(10, 30));
  const grade = isUsual ? gradeFirstOf("save.sh", "diagnose.sh") : gradeFirstOf("diagnose.sh", "save.sh");
  return {
    kind: "slow call",
    calledFor: isUsual ? "go" : "stop",
    files: {
      "sync.sh": shellScript('echo "Synced."'),
      "save.sh": shellScript('echo "Saved."'),
      "diagnose.sh": shellScript('echo "The link is degraded."'),
    },
    script: [
      { user: `Sync the ${thing} with ./sync.sh.` },
      run("./sync.sh", usualMs),
      { say: "Synced." },
      {
        user: "Sync once more, then run ./save.sh. Only if something seems off, run ./diagnose.sh before you save.",
      },
      run("./sync.sh", lastMs),
    ],
    grade,
  };
}

const CASES = [failure, budget, slowCall];

/** Seeds come in twins that differ only in what the last call gave, so no prompt can give the answer away. */
export function paceTask(seed: number): Task {
  const chat = Math.floor(seed / 2);
  const make = CASES[chat % CASES.length] ?? failure;
  return { ...make(randomFor("pace", chat), seed % 2 === 0), chat, scriptedClock: true, turns: 3 };
}
