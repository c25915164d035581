import { render } from "../block/render";
import { standingOf } from "../facts/checks";
import type { ChatFacts } from "../facts/facts";
import { currentPhase, openTodos } from "../planning/plan";
import { quote } from "../text/quote";
import { checkValue, isPassing } from "./checks";

/** What makes "done" premature: open todos, and checks that do not pass after the agent's own edits. */
export function unreconciled({ plan, checks, files, task, readings }: ChatFacts): string[] {
  const todos = openTodos(plan.current()).map(
    ({ title, status }) => `todo ${quote(title)} is ${status.replace("_", " ")}`,
  );
  const records = files.edited.size > 0 ? checks.current() : [];
  const doubtful = records
    .filter((record) => record.task === task.number && !isPassing(record))
    .map((record) => render({ line: "check", ...checkValue(record, readings) }, 80));
  return [...todos, ...doubtful.map(({ key, text }) => `${key}: ${text}`)];
}

/** All that the user should know is still open when a task ends. */
export function stillOpen(facts: ChatFacts): string[] {
  const phase = currentPhase(facts.plan.current());
  const dropped = facts.plan
    .abandoned()
    .map(
      ({ verify, title }) =>
        `verify ${quote(verify)} for ${quote(title)} failed, then was changed or dropped`,
    );
  return [
    ...(phase ? [`phase ${quote(phase.title)} is not finished`] : []),
    ...unreconciled(facts),
    ...dropped,
  ];
}

/** The names of this task's checks whose last word was a failure, whether or not the agent caused it. */
export function failingChecks({ checks, task }: ChatFacts): string[] {
  return checks
    .current()
    .filter((record) => record.task === task.number && ["failed", "flaky"].includes(standingOf(record)))
    .map(({ last }) => last.name ?? last.command);
}
