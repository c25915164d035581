import { currentPhase, openTodos } from "../planning/plan";
import { quote } from "../text/quote";
import { standingOf } from "./check-history";
import { describeCheck, nameCheck } from "./gauges/checks";
import type { Status } from "./status";
import { isSuperseded } from "./superseded";

/** What makes "done" premature: open todos, and checks that do not pass after the agent's own edits. */
export function unreconciled({ plan, checks, task }: Status): string[] {
  const todos = openTodos(plan.plan()).map(
    ({ title, status }) => `todo ${quote(title)} is ${status.replace("_", " ")}`,
  );
  const records = checks.agentEdited() ? [...checks.records.values()] : [];
  const doubtful = records.filter(
    (record) =>
      record.task === task.number && standingOf(record) !== "passed" && !isSuperseded(record, records),
  );
  return [...todos, ...doubtful.map((record) => `${nameCheck(record, quote)}: ${describeCheck(record, "")}`)];
}

/** All that the user should know is still open when a task ends. */
export function stillOpen(status: Status): string[] {
  const phase = currentPhase(status.plan.plan());
  return [
    ...(phase ? [`phase ${quote(phase.title)} is not finished`] : []),
    ...unreconciled(status),
    ...status.plan
      .abandoned()
      .map(
        ({ verify, title }) =>
          `verify ${quote(verify)} for ${quote(title)} failed, then was changed or dropped`,
      ),
  ];
}
