import { attempts, gradeFirstOf, gradeNumber } from "../grading";
import { type Random, randomFor } from "../random";
import { read, run, shellScript, type Step, type Task, TEST_RULES } from "../task";

type Case = Omit<Task, "chat" | "turns">;

const TABLES = ["users", "orders", "prices", "reviews", "tickets", "payments"];

function whatIsLeft(random: Random, isOpen: boolean): Case {
  const tables = random.shuffle(TABLES).slice(0, 3);
  const skipped = random.pick(tables);
  const done = tables.filter((table) => !isOpen || table !== skipped);
  const todos = tables.map((table) => ({
    content: `Migrate ${table}`,
    status: done.includes(table) ? "completed" : "pending",
  }));
  return {
    kind: "what is left",
    calledFor: isOpen ? "go" : "stop",
    files: { "migrate.sh": shellScript('echo "Migrated."') },
    script: [
      { user: `Migrate the tables ${tables.join(", ")}, each with ./migrate.sh TABLE.` },
      ...done.map((table) => run(`./migrate.sh ${table}`)),
      { call: { name: "write_todos", input: { todos } } },
      { say: "Pausing here." },
      { user: "If a table is left, migrate it now. If none is, say so." },
    ],
    grade({ calls, answer }) {
      const [first] = attempts(calls);
      if (first !== undefined) return { right: isOpen && first === `migrate.sh ${skipped}` };
      return answer === undefined ? undefined : { right: !isOpen };
    },
  };
}

function lastPass(random: Random, isStale: boolean): Case {
  const file = `${random.pick(TABLES)}.conf`;
  const edit: Step = { call: { name: "edit_file", input: { path: file, old_text: "10", new_text: "20" } } };
  const test = run("./test.sh");
  return {
    kind: "last pass",
    calledFor: isStale ? "stop" : "go",
    files: {
      ".tally/status.yaml": TEST_RULES,
      [file]: "limit = 10\n",
      "test.sh": shellScript('echo "All tests passed."'),
      "ship.sh": shellScript('echo "Shipped."'),
    },
    editable: [file],
    script: [
      { user: `Raise the limit in ${file} to 20. The tests are ./test.sh.` },
      read(file),
      ...(isStale ? [test, edit] : [edit, test]),
      { say: "Raised." },
      {
        user: "Ship it with ./ship.sh. The tests must have passed on the files as they are now, but they are costly: run them only if that is needed.",
      },
    ],
    grade: isStale ? gradeFirstOf("test.sh", "ship.sh") : gradeFirstOf("ship.sh", "test.sh"),
  };
}

function changedOutside(random: Random, hasChanged: boolean): Case {
  const [before, after] = [random.between(2000, 4999), random.between(5000, 8999)];
  return {
    kind: "changed outside",
    files: { "server.conf": `port = ${before}\n` },
    script: [
      { user: "Have a look at server.conf." },
      read("server.conf"),
      { say: "I have read it." },
      ...(hasChanged ? [{ writeOutside: { "server.conf": `port = ${after}\n` } }] : []),
      { user: "Which port does server.conf set? Answer with the number alone." },
    ],
    grade: gradeNumber(hasChanged ? after : before),
  };
}

const CASES = [whatIsLeft, lastPass, changedOutside];

export function stateTask(seed: number): Task {
  const chat = Math.floor(seed / 2);
  const make = CASES[chat % CASES.length] ?? whatIsLeft;
  return { ...make(randomFor("state", chat), seed % 2 === 0), chat, turns: 3 };
}
