import type { Evidence } from "../../block/lines";
import { type CheckBook, scanAge, verdictOf } from "./check-book";
import { type Book, soFar, whole } from "./expected";
import type { Ledger } from "./ledger";
import { emptyReplay, isDone, type Item, replay } from "./plan-replay";

const AFTER_A_PASS = {
  failed: "verify now fails",
  empty: "verify now fails",
  flaky: "verify is flaky",
  stale: "stale",
  unknown: "stale",
} as const;

interface Proof {
  evidence?: Evidence;
  ageMs?: number;
}

const WEAKEST_FIRST: Proof["evidence"][] = [
  "verify now fails",
  "verify is flaky",
  "stale",
  "passed, later changes unknown",
  "verified",
];

/** A completed todo keeps its row with these, and with `stale` once all are completed. */
const WORTH_A_ROW: Proof["evidence"][] = [
  "verify now fails",
  "verify is flaky",
  "claimed, with no work behind it",
];

export function createPlanBook(ledger: Ledger, checks: CheckBook): Book {
  const plan = emptyReplay((key) => checks.pageFor(key)?.decided.at(-1));

  function proofBy(key: string): Proof {
    const page = checks.pageFor(key);
    if (!page) return { evidence: "stale" };
    const [verdict, age] = [verdictOf(page), scanAge(ledger, page)];
    if (verdict === "unknown" && page.isBlind) return { evidence: "passed, later changes unknown" };
    if (verdict !== "passed") return { evidence: AFTER_A_PASS[verdict] };
    return { evidence: age ? "verified" : "passed, later changes unknown", ...age };
  }

  function proof(item: Item): Proof {
    if (!isDone(item)) return { evidence: item.proof?.passed === false ? "verify failed" : undefined };
    if (item.usersTick) return { evidence: "ticked by the user" };
    if (!item.proof?.passed)
      return {
        evidence: item.workAtClosing === item.workAtOpening ? "claimed, with no work behind it" : "claimed",
      };
    const rank = ({ evidence }: Proof): number => WEAKEST_FIRST.indexOf(evidence);
    const [weakest = { evidence: "stale" }] = item.proof.checks
      .map(proofBy)
      .sort((a, b) => rank(a) - rank(b));
    return item.proof.hasTest || rank(weakest) === 0
      ? weakest
      : { evidence: "claimed, as its verify has no test" };
  }

  return {
    fold: (posting) => replay(plan, posting),
    lines: {
      plan() {
        const { phases, goal } = plan;
        const [current, next] = phases.filter((phase) => !isDone(phase));
        const done = phases.flatMap((phase, index) =>
          isDone(phase) ? { phase: index + 1, ...proof(phase) } : [],
        );
        const value = {
          ...{ phase: current ? phases.indexOf(current) + 1 : phases.length, phases: phases.length },
          current: current && { title: current.title, ...proof(current) },
          ...{ next: next?.title, goal, done: whole(done.reverse()) },
        };
        return [[phases.length > 0 && value, soFar(plan.sources)]];
      },

      todos([claim]) {
        const { todos } = plan;
        const needsRow = (todo: Item, { evidence } = proof(todo)): boolean =>
          !isDone(todo) || WORTH_A_ROW.includes(evidence) || (evidence === "stale" && todos.every(isDone));
        const proofs = todos.filter((todo) => !needsRow(todo)).map(proof);
        const counted = proofs.flatMap((each) => {
          const alike = proofs.filter(({ evidence }) => evidence === each.evidence);
          return alike[0] === each ? { count: alike.length, ...each } : [];
        });
        const isShown = (todo: Item, index: number): boolean =>
          !claim?.rest ||
          todo.state === "in_progress" ||
          !!claim.rows?.some(({ number }) => number === index + 1);
        const rows = todos.flatMap((todo, index) => {
          const addedBy = todo.usersOwn ? ("the user" as const) : undefined;
          const row = { number: index + 1, status: todo.state, title: todo.title, ...proof(todo), addedBy };
          return needsRow(todo) && isShown(todo, index) ? row : [];
        });
        const hidden = todos.filter((todo, index) => needsRow(todo) && !isShown(todo, index));
        const rest =
          hidden.length > 0 ? { count: hidden.length, completed: hidden.filter(isDone).length } : undefined;
        const value = {
          completed: todos.filter(isDone).length,
          total: todos.length,
          counted: counted[0] && counted,
          rows,
          rest,
        };
        return [[todos.length > 0 && value, soFar(plan.sources)]];
      },

      verify_dropped() {
        const unmet = plan.dropped.filter(
          ({ checks: keys }) => !keys[0] || keys.some((key) => plan.runOf(key)?.result !== "passed"),
        );
        const dropped = whole(unmet.map(({ verify, title }) => ({ verify, title })));
        return [[dropped && { dropped, verdict: "failed" }, soFar(plan.sources)]];
      },
    },
  };
}
