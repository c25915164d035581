import { asBlocked } from "../checks/result";
import type { Confinement } from "../sandbox/confinement";
import { familyOf, type Wish } from "../sandbox/wishes";
import { quote } from "../text/quote";
import type { CheckRun } from "../transcript/facts";
import type { Report, ToolContext } from "./tool";

/** How a command, or a stretch of a job, went. */
interface Outcome {
  output: string;
  hasFailed: boolean;
  /** The command's line. */
  source: string;
}

export interface Hindrance {
  /** What the sandbox kept from it, in words. */
  blocked: string[];
  /** What it may have failed for, and the user has not been asked about. */
  wishes: Wish[];
  /** The run as it stands in the light of that. */
  rejudge: (run: CheckRun) => CheckRun;
}

const MOST_TOLD = 4;
/** A program that reads more is going through every file, and needs none of them. */
const MOST_SECRETS_ASKED = 3;
export const DECLINED = "the user declined";
const NOW_ALLOWED = "the user has now allowed that; run it again as it is";

export async function hindranceOf(
  confinement: Confinement | undefined,
  { output, hasFailed, source }: Outcome,
): Promise<Hindrance> {
  const {
    seen = [],
    suggested = [],
    secrets: read = [],
    unasked = [],
  } = (await confinement?.blocks(output)) ?? {};
  // Many programs look for a file of secrets, and do as well without it.
  const grouped = new Set(
    read.map((name) =>
      read.filter((other) => familyOf(other) === familyOf(name)).length > 1 ? familyOf(name) : name,
    ),
  );
  const secrets = hasFailed && grouped.size <= MOST_SECRETS_ASKED ? [...grouped] : [];
  const wishes = [...unasked, ...secrets.map((prefix): Wish => ({ effect: "secret", prefix }))];
  const missed = read.filter((name) => hasFailed || source.includes(name));
  const blocked = [...seen, ...missed.map((name) => `reading the secret ${quote(name)}`), ...suggested];
  return {
    ...{ blocked, wishes },
    // A test that passes may well print such an error on purpose.
    rejudge: (run) =>
      seen.length > 0 || (blocked.length > 0 && run.result !== "passed") ? asBlocked(run) : run,
  };
}

/** It comes first among the notes, so that the model does not look for a fault in the code. */
export function reportHindrances(hindrances: Hindrance[], { facts, notes }: Report): void {
  const blocked = [...new Set(hindrances.flatMap((each) => each.blocked))];
  if (blocked.length === 0) return;
  facts.blocked = [...(facts.blocked ?? []), ...blocked].slice(0, MOST_TOLD);
  const isSettled = notes.some((note) => note.startsWith(DECLINED) || note === NOW_ALLOWED);
  notes.unshift(
    `the sandbox blocked ${blocked.slice(0, MOST_TOLD).join(", and ")}`,
    ...(isSettled ? [] : ["if that is needed, run it with unsandboxed"]),
  );
}

/** Returns whether the user allowed any of it. */
export async function askForMissed(hindrances: Hindrance[], context: ToolContext): Promise<boolean> {
  let isAllowed = false;
  for (const wish of hindrances.flatMap(({ wishes }) => wishes))
    if (await context.wish(wish)) isAllowed = true;
  if (isAllowed) context.report.notes.push(NOW_ALLOWED);
  return isAllowed;
}
