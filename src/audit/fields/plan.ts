import type { Block } from "../block";
import { type CheckBook, scanAge, verdictOf } from "../check-book";
import { type Expected, type Field, joined, soFar } from "../field";
import type { Ledger } from "../ledger";
import { emptyPlanBook, foldPlanBook, isDone, type Item } from "../plan-book";

export function planField(ledger: Ledger, checks: CheckBook): Field {
  const book = emptyPlanBook();

  function evidence(item: Item): string {
    if (!isDone(item)) return item.proof?.passed === false ? "verify failed" : "";
    if (item.usersTick) return "ticked by the user";
    if (!item.proof?.passed)
      return item.workAtClosing === item.workAtOpening ? "claimed, with no work behind it" : "claimed";
    const page = checks.pages.get(item.proof.check);
    if (!page) return "stale";
    const age = scanAge(ledger, page);
    const holds = age === undefined ? "passed, later changes unknown" : `verified${age}`;
    return {
      passed: holds,
      failed: "verify now fails",
      flaky: "verify is flaky",
      stale: "stale",
      unknown: "stale",
    }[verdictOf(page)];
  }

  const bracketed = (text: string): string => text && ` (${text})`;

  function phases(block: Block): string {
    if (book.phases.length === 0) return "";
    const [current, next] = book.phases.filter((phase) => !isDone(phase));
    const number = current ? book.phases.indexOf(current) + 1 : book.phases.length;
    const done = book.phases.flatMap((phase, index) =>
      isDone(phase) ? [`phase ${index + 1} ${evidence(phase)}`] : [],
    );
    return joined(
      `phase ${number}/${book.phases.length} ${current ? block.name(current.title) + bracketed(evidence(current)) : "completed"}`,
      next && `next ${block.name(next.title)}`,
      `goal ${block.name(book.goal)}`,
      done.length > 0 && `done: ${block.list("plan", done.reverse())}`,
    );
  }

  function todos(block: Block): string {
    if (book.todos.length === 0) return "";
    const claimed = block.valueAt("todos");
    const isCut = /\n {2}and \d+ more/.test(claimed);
    const isShown = (todo: Item, index: number): boolean =>
      !isCut || todo.state === "in_progress" || claimed.includes(`\n  ${index + 1} `);
    const rows = [`${book.todos.filter(isDone).length}/${book.todos.length} completed`];
    book.todos.forEach((todo, index) => {
      const notes = bracketed(joined(evidence(todo), todo.usersOwn && "added by the user"));
      if (isShown(todo, index)) rows.push(`  ${index + 1} ${todo.state} ${block.name(todo.title)}${notes}`);
    });
    const rest = book.todos.filter((todo, index) => !isShown(todo, index));
    if (rest.length > 0) rows.push(`  and ${rest.length} more (${rest.filter(isDone).length} completed)`);
    return rows.join("\n");
  }

  function dropped(block: Block): string {
    const unmet = book.dropped.filter(
      ({ check }) => checks.pages.get(check)?.decided.at(-1)?.result !== "passed",
    );
    const listed = block.list(
      "verify_dropped",
      unmet.map(({ verify, title }) => `${block.name(verify)} for ${block.name(title)}`),
    );
    return listed && `${listed} failed, then was changed or dropped`;
  }

  function line(field: string, key: string, text: string): Expected {
    return { gauge: "plan", field, basis: "recounted", key, text, sources: soFar(book.sources) };
  }

  return {
    fold: (entry) => foldPlanBook(book, entry),
    expect: (block) => [
      line("plan", "plan", phases(block)),
      line("todos", "todos", todos(block)),
      line("todos", "verify_dropped", dropped(block)),
    ],
  };
}
