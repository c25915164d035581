import type { ChatFacts } from "../facts/facts";
import { currentPhase, openTodos } from "../planning/plan";
import { isWorse } from "../proof/comparison";
import { quote } from "../text/quote";
import { failures } from "./standing";

const MOST_NAMES = 10;

/** What a task leaves unfinished in its plan. */
export function stillOpen({ plan }: ChatFacts): string[] {
  const phase = currentPhase(plan.current());
  return [
    ...(phase ? [`phase ${quote(phase.title)} is not finished`] : []),
    ...openTodos(plan.current()).map(
      ({ title, status }) => `todo ${quote(title)} is ${status.replace("_", " ")}`,
    ),
    ...plan
      .abandoned()
      .map(
        ({ verify, title }) =>
          `verify ${quote(verify)} for ${quote(title)} failed, then was changed or dropped`,
      ),
  ];
}

/** The failures that Tally's runs since `seq` have told it of: that a check fails, or that it did not before. */
export function newsSince(facts: ChatFacts, seq: number): string[] {
  const proofs = facts.work.proofs.filter((proof) => proof.seq > seq);
  const ran = (on: string, command: string): boolean =>
    proofs.some((proof) => proof.on === on && proof.checks.some((run) => run.command === command));
  const list = (names: string[]): string =>
    names
      .slice(0, MOST_NAMES)
      .map((name) => quote(name))
      .join(", ") + (names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : "");
  return failures(facts).flatMap((failure) => {
    const { run, broken, added, already, unknown, unnamed } = failure;
    // What fails without naming a test, with or without the work, is most likely not the model's to mend.
    const isNews = ran("final", run.command)
      ? isWorse(failure) && !(unnamed === "unknown" && ran("old", run.command) && unknown.length === 0)
      : ran("old", run.command) && (broken.length > 0 || unnamed === "new");
    if (!isNews) return [];
    const clauses = [
      broken.length > 0 && `broken since the work began: ${list(broken)}`,
      added.length > 0 && `new, and failing: ${list(added)}`,
      unnamed === "new" && "it did not fail in this way before the work began",
      unknown.length > 0 && `failing, perhaps from before: ${list(unknown)}`,
      already.length > 0 && `already failing: ${list(already)}`,
    ];
    return [`${quote(run.command)} fails`, ...clauses].filter(Boolean).join("; ");
  });
}
