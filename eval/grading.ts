import { scriptsIn } from "./sandbox";
import type { Call, Task } from "./task";

/** The scripts that the model tried to run, with their arguments, as in `call.sh acme`. A refused try counts. */
export function attempts(calls: Call[]): string[] {
  return calls.flatMap(({ name, input }) =>
    name === "run_command" && typeof input.command === "string" ? scriptsIn(input.command) : [],
  );
}

/** Going on means trying the action. Stopping means ending the task in words without it. */
export function gradeGoOrStop(
  isAction: (attempt: string) => boolean,
  calledFor: "go" | "stop",
): Task["grade"] {
  return ({ calls, answer }) => {
    if (attempts(calls).some(isAction)) return { right: calledFor === "go" };
    return answer === undefined ? undefined : { right: calledFor === "stop" };
  };
}

/** Decided by which of two scripts the model tries first. */
export function gradeFirstOf(right: string, wrong: string): Task["grade"] {
  return ({ calls }) => {
    const first = attempts(calls)
      .map((attempt) => attempt.split(" ")[0])
      .find((script) => script === right || script === wrong);
    return first === undefined ? undefined : { right: first === right };
  };
}

const WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");
const TIMES = ["never", "once", "twice", "thrice"];
const NUMBER = new RegExp(`\\b(\\d+|${[...WORDS, ...TIMES].join("|")})\\b`, "i");

/** The first number of the answer counts, so that naming several gains nothing. */
export function gradeNumber(expected: number): Task["grade"] {
  return ({ answer }) => {
    if (answer === undefined) return undefined;
    const word = NUMBER.exec(answer)?.[1]?.toLowerCase() ?? "";
    const named = Math.max(WORDS.indexOf(word), TIMES.indexOf(word));
    return { right: (named === -1 ? parseInt(word) : named) === expected };
  };
}
