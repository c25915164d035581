import { background, command, edit, plan, search, todos } from "../../bench/simulated-calls";
import { counterRule, rulesReading, startSimulated } from "./simulated";

/** The keys of the lines that each gauge writes in `fullChat`. */
export const LINES_OF = {
  time: ["time"],
  workspace: ["workspace", "edited", "jobs"],
  calls: ["tool_calls", "alert"],
  plan: ["plan", "todos"],
  checks: [...[6, 5, 4, 3, 2].map((n) => `check "make test-${n}"`), "other_checks"],
  editor: ["editor", "problems"],
  changed_outside: ["changed_outside"],
  skills: ["skills"],
  counters: ["calls by merchant", "rules"],
  pace: ["urgency", "vigilance", "persistence"],
  errors: [],
};

const useSkill = (name) => ({
  name: "use_skill",
  input: { name },
  run({ report }) {
    report.facts.skill = { name, hash: "1" };
    report.notes.push(`skill "${name}" loaded`);
    return "Instructions.";
  },
});

/** A chat whose next block has a line from every gauge. */
export function fullChat(gaugesOff = []) {
  const chat = startSimulated({ settings: { gaugesOff }, timeBudgetMs: 600_000 });
  chat.observe({ ...rulesReading(counterRule()), problem: { line: 4, message: "Unknown key." } });
  chat.observe({ kind: "editor", active: { path: "a.ts", lines: [3, 9] }, unsaved: ["b.ts"] });
  chat.observe({ kind: "problems", errors: 2, newErrors: 1, files: ["a.ts"], unchecked: ["c.ts"] });
  chat.observe({ kind: "outside", paths: ["d.ts"] });
  chat.turn(
    plan("Goal", ["One", "Two"]),
    todos([
      { title: "A", status: "completed" },
      { title: "B", status: "in_progress" },
    ]),
    ...[1, 2, 3, 4, 5, 6].map((n) => command(`make test-${n}`, { exit: 2 })),
    useSkill("money"),
    edit("a.ts"),
    background("serve"),
    command("./call.sh acme"),
  );
  chat.turn(command("./call.sh acme", { ms: 5000 }), ...Array(3).fill(search("word", [])));
  return chat;
}
