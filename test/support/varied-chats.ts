import { longChat } from "../../bench/long-chat";
import { command, edit } from "../../bench/simulated-calls";
import { auditTurns } from "../../src/audit/audit";
import { reportOf } from "../../src/audit/report";
import { fullChat } from "./full-chat";
import { startSimulated } from "./simulated";

/** Chats that between them show every line of the block, and each state of a check. */
export function variedChats() {
  const full = fullChat();
  full.request();
  const checks = startSimulated();
  for (const call of [
    command("npm test", { exit: 1 }),
    command("npm test"),
    edit("a.ts"),
    command("npm test"),
    edit("b.ts"),
    command("npm test | tail -5"),
    command("npm install"),
    command("npm run lint && npm test", { exit: 1 }),
    command("pytest -q", { output: "FAILED test_a.py::test_b - assert 0\n1 failed, 2 passed in 0.01s" }),
    command("pytest", { output: "===== 3 passed in 0.01s =====" }),
    command("pytest -k none", { exit: 5, output: "===== 3 deselected in 0.01s =====" }),
  ])
    checks.turn(call);
  checks.request();
  return [longChat(45), full.events, checks.events];
}

/** The keys of the lines that the audit finds wrong. */
export function driftIn(chats) {
  return chats.flatMap((events) => reportOf(auditTurns(events), undefined).drift.map(({ key }) => key));
}
