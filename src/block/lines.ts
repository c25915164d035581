import type { CheckRun, Totals } from "../transcript/facts";
import type { CallName } from "../transcript/tool-traits";

/**
 * Logged with each block. Raise it when the same transcript would give other values. Blocks with another number are
 * not recounted. A change of wording needs no new number.
 */
export const COUNTING_VERSION = 5;

/** What the user can switch off. `errors` has no line: it is the input and the fix in a failed result. */
export const GAUGE_NAMES = [
  "time",
  "workspace",
  "calls",
  "plan",
  "checks",
  "editor",
  "changed_outside",
  "skills",
  "counters",
  "pace",
  "errors",
] as const;
export type GaugeName = (typeof GAUGE_NAMES)[number];

/** The first entries of a list, and how long the whole is. */
export interface List<Item> {
  shown: Item[];
  total: number;
}

/** What stands behind a todo or a phase. */
export type Evidence =
  | "verified"
  | "stale"
  | "claimed"
  | "claimed, with no work behind it"
  | "claimed, as its verify has no test"
  | "ticked by the user"
  | "verify failed"
  | "verify now fails"
  | "verify is flaky"
  | "passed, later changes unknown";

/** `ageMs` is set when the probe was late and its last reading is shown. */
type Probed<Reading> = (Reading & { ageMs?: number }) | { state: "unknown" };
type Proof = { evidence?: Evidence; ageMs?: number };

/**
 * The values of each line. The audit finds them in the text without knowing its wording, by three rules:
 * - A gauge writes its fields in the order in which the line says them.
 * - A string is said as it is, bare or quoted. A number is said in digits, or as a duration if its field ends in `Ms`.
 * - `advice` picks the words after `->`. It is no reading, and is not checked.
 */
export interface LineValues {
  turn: { number: number };
  context: { turns?: List<{ from: number; to?: number }>; messages?: number; stubs?: number };
  time: { clock: string; runningMs: number; budgetMs?: number };
  workspace:
    | { state: "unknown" }
    | {
        root: string;
        otherRoots?: List<string>;
        os: string;
        shell: string;
        git:
          | { state: "restricted mode" | "unknown" | "not a git repository" }
          | { state?: "detached"; branch?: string; changed: number };
        ageMs?: number;
      };
  edited: { count: number; files: List<string> };
  jobs: {
    count?: number;
    running?: List<{ id: number; command: string; forMs: number; age?: "started before the latest edit" }>;
    ended?: List<{ id: number; exit?: number }>;
  };
  tool_calls: {
    total: number;
    tools: { tool: string; count: number }[];
    others?: number;
    failed?: number;
    notRun?: number;
  };
  plan: {
    phase: number;
    phases: number;
    /** Missing once all are done. */
    current?: { title: string; evidence?: Evidence };
    next?: string;
    goal: string;
    done?: List<{ phase: number } & Proof>;
  };
  todos: {
    completed: number;
    total: number;
    /** The completed ones that call for nothing, by their evidence. They have no rows. */
    counted?: ({ count: number } & Proof)[];
    rows: ({ number: number; status: string; title: string } & Proof & { addedBy?: "the user" })[];
    rest?: { count: number; completed: number };
  };
  verify_dropped: { dropped: List<{ verify: string; title: string }>; verdict: "failed" };
  check: {
    name?: string;
    command: string;
    cwd?: string;
    state: "passed" | "failed" | "timed out" | "empty" | "stale" | "flaky" | "unknown";
    /** The last run's own result, where `state` puts it in doubt. */
    was?: "passed";
    exit?: number;
    runs?: { count: number; result: "passed" | "failed" }[];
    turn?: number;
    totals?: Totals;
    /** By whether they failed before the work began, where that is known. */
    broken?: List<string>;
    failing?: List<string>;
    already?: List<string>;
    since?:
      | { bound?: "at least"; files: List<string> }
      | "other content"
      | "while it ran"
      | "rewound"
      | "unknown"
      | "nothing";
    /** Why the workspace has no record. */
    why?: string;
    ageMs?: number;
    /** The latest run has no result, and this is why. */
    obscured?: { how: NonNullable<CheckRun["doubt"]>; turn: number };
    advice?:
      "alone" | "uncut" | "ended early" | "outside" | "no tests" | "again" | "again first" | "find cause";
  };
  other_checks: { count: number; notPassing: number };
  weakened: { items: List<{ path: string; what: string }> };
  editor: Probed<{ active?: { path: string; lines?: number[] }; unsaved?: List<string> }>;
  problems: Probed<{
    errors?: { count: number; new: number; files: List<string> };
    unchecked?: List<string>;
  }>;
  changed_outside: Probed<{ files: List<string> }>;
  skills: { loaded?: List<string>; changed?: List<string>; dropped?: List<string> };
  counter: {
    name: string;
    by?: string;
    scope?: "task";
    /** With no `by` and no labels there is one count, which has no key. */
    counts: { key?: string; count: number; limit?: number }[];
    limitEach?: number;
    unlisted?: { count: number; atLimit: number };
    inexact?: number;
    source?: "model-labelled";
    unlabelled?: number;
  };
  rules: { errorLine: number; inForce: "last good" | "none" };
  urgency:
    | { overMs: number }
    | { turn: "last" }
    | { turnsLeft: number }
    | { leftMs: number; advice?: "plenty" | "none" };
  persistence:
    | { call: CallName; failure: "permanent" | "passing"; advice?: "retry" }
    | { emptySearches: number; advice?: "give up" };
  vigilance:
    | { call: CallName; tookMs: number; against: "before" | "usually"; usualMs: number }
    | { call: CallName; output: "no output" };
  alert: {
    loops: List<{ call: CallName; outcome: "failed" | "same result"; times: number }>;
    advice?: "scan is late";
  };
  left_out: { count: number };
}

export type LineName = keyof LineValues;
export type Value<Name extends LineName = LineName> = {
  [Each in Name]: { line: Each } & LineValues[Each];
}[Name];

interface LineTraits {
  /** The switch that turns it off. */
  gauge?: GaugeName;
  /** The heading under which the audit reports it, if that is not its own name. */
  field?: string;
  /** No message can show it, so the recount can only compare it with what was logged when it was read. */
  observed?: boolean;
  /** When the block is too long, `first` goes before the rest, and `last` only after all lists are cut. */
  goes?: "first" | "last" | "never";
}

/** In the order of the block. */
export const LINES: Record<LineName, LineTraits> = {
  turn: { goes: "last" },
  context: { goes: "last" },
  time: { gauge: "time", observed: true },
  workspace: { gauge: "workspace", observed: true },
  edited: { gauge: "workspace", goes: "first" },
  jobs: { gauge: "workspace", observed: true, goes: "first" },
  tool_calls: { gauge: "calls" },
  plan: { gauge: "plan", goes: "last" },
  todos: { gauge: "plan", goes: "last" },
  verify_dropped: { gauge: "plan", field: "todos" },
  check: { gauge: "checks", field: "checks" },
  other_checks: { gauge: "checks", field: "checks", goes: "first" },
  weakened: { gauge: "checks", field: "checks", observed: true },
  editor: { gauge: "editor", observed: true, goes: "first" },
  problems: { gauge: "editor", observed: true, goes: "first" },
  changed_outside: { gauge: "changed_outside", observed: true },
  skills: { gauge: "skills" },
  counter: { gauge: "counters", field: "counters" },
  rules: { gauge: "counters", field: "counters", observed: true },
  urgency: { gauge: "pace", field: "pace", observed: true, goes: "never" },
  vigilance: { gauge: "pace", field: "pace", observed: true, goes: "first" },
  persistence: { gauge: "pace", field: "pace", goes: "first" },
  alert: { gauge: "calls", field: "repeats", goes: "never" },
  left_out: { field: "other" },
};

/** The lines that these switches leave on, in the order of the block. */
export function linesOn(off: readonly string[]): LineName[] {
  return (Object.keys(LINES) as LineName[]).filter((line) => !off.includes(LINES[line].gauge ?? ""));
}
