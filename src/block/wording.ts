import { plural } from "../text/counts";
import { formatDuration } from "../text/time";
import { wordTotals } from "../transcript/facts";
import type { CallName } from "../transcript/tool-traits";
import type { LineName, LineValues, List, Value } from "./lines";
import { OLD_POWERSHELL } from "../transcript/readings";
import type { Line } from "./parse";

/** Quotes a name that Tally did not choose, shortened to the room that there is. */
type Quote = (name: string) => string;
type Part = string | false | 0 | undefined;

const clauses = (...parts: Part[]): string => parts.filter(Boolean).join("; ");
const advised = (text: string, advice: Part): string => (advice ? `${text} -> ${advice}` : text);
const noted = (note: Part): string => (note ? ` (${note})` : "");
const age = (ms?: number): string => (ms === undefined ? "" : ` (as of ${formatDuration(ms)} ago)`);
const plainOrQuoted = (name: string, q: Quote): string => (/^\w{1,24}$/.test(name) ? name : q(name));

/** `"a", "b" and 3 more`. */
function list<Item>({ shown, total }: List<Item>, word: (item: Item) => string): string {
  const more = total > shown.length ? ` and ${total - shown.length} more` : "";
  return shown.map((item) => word(item)).join(", ") + more;
}

export function wordCall({ tool, subject }: CallName, q: Quote): string {
  const name = tool !== undefined && (/^[a-z_]{1,20}$/.test(tool) ? tool : q(tool));
  return [name, subject !== undefined && q(subject)].filter(Boolean).join(" ");
}

// Advice names a call, because a small model otherwise says that it will act and ends its task.
const ADVICE = {
  alone: "run it by itself",
  uncut: "run it again, without head",
  "ended early": "find out what ended it",
  outside: "if it needs that, run it with unsandboxed",
  "no tests": "no test ran; run a command that runs some",
  again: "run it again",
  "again first": "run it again before relying on it",
  "find cause": "one pass proves nothing; find the cause",
  deliver: "skip optional steps; make the calls that deliver now",
  plenty: "there is time; make the calls that verify the work, then deliver",
  retry: "make the same call again, after a short wait, before giving up",
  "no retry": "do not retry it; take another way",
  "give up": "it may not exist; say what you tried",
  "search on": "do not give up yet; try other words or a wider scope",
};

const DOUBTS = {
  hid: "the command line hid its exit code",
  failed: "a command line that includes it failed",
  cut: "a filter cut it short",
  "no summary": "it ended with no summary",
  blocked: "the sandbox blocked part of it",
};

const TEXTS: { [Name in LineName]: (value: LineValues[Name], q: Quote) => string } = {
  turn: ({ number }) => String(number),

  context: ({ turns, messages, stubs }) =>
    advised(
      clauses(
        turns && `turns out of view: ${list(turns, ({ from, to }) => (to ? `${from}-${to}` : `${from}`))}`,
        messages && `${plural(messages, "message")} of the user's out of view`,
        stubs && `results cut to stubs in ${plural(stubs, "turn")}`,
      ),
      "use recall, and do not guess",
    ),

  time: ({ clock, runningMs, budgetMs }) =>
    `${clock}; task running ${formatDuration(runningMs)}${budgetMs ? ` of ${formatDuration(budgetMs)}` : ""}`,

  workspace(value, q) {
    if ("state" in value) return value.state;
    const { root, otherRoots, os, shell, git, ageMs } = value;
    const repository =
      "changed" in git
        ? `git ${git.branch === undefined ? git.state : q(git.branch)}, ${plural(git.changed, "file")} changed`
        : `${git.state === "unknown" ? "git " : ""}${git.state}`;
    return advised(
      clauses(q(root), otherRoots && `other roots ${list(otherRoots, q)}`, `${os}, ${shell}`, repository) +
        age(ageMs),
      git.state === "restricted mode"
        ? "nothing can be written or run"
        : shell === OLD_POWERSHELL && "this shell has no && or ||: write a; if ($?) { b }",
    );
  },

  edited: ({ count, files }, q) => `${plural(count, "file")} in this task: ${list(files, q)}`,

  jobs: ({ count, running, ended }, q) =>
    clauses(
      running &&
        `${count} running: ${list(running, (job) => `job ${job.id} ${q(job.command)} for ${formatDuration(job.forMs)}${noted(job.age)}`)}`,
      ended &&
        `just ended: ${list(ended, ({ id, exit }) => `job ${id}${noted(exit !== undefined && `exit ${exit}`)}`)}`,
    ),

  tool_calls({ total, tools, others, failed, notRun }) {
    const counts = [
      ...tools.map(({ tool, count }) => `${tool} ${count}`),
      ...(others ? [`others ${others}`] : []),
    ];
    return clauses(
      total + noted(counts.join(", ")),
      failed && `${failed} failed${noted(notRun && `${notRun} not run`)}`,
    );
  },

  plan: ({ phase, phases, current, next, goal, done }, q) =>
    clauses(
      `phase ${phase}/${phases} ${current ? q(current.title) + noted(current.evidence) : "completed"}`,
      next && `next ${q(next)}`,
      `goal ${q(goal)}`,
      done && `done: ${list(done, (each) => `phase ${each.phase} ${each.evidence}${age(each.ageMs)}`)}`,
    ),

  todos: ({ completed, total, counted = [], rows, rest }, q) =>
    [
      clauses(
        `${completed}/${total} completed`,
        ...counted.map(({ count, evidence, ageMs }) => `${count} ${evidence}${age(ageMs)}`),
      ),
      ...rows.map(({ number, status, title, evidence, ageMs, addedBy }) => {
        const notes = clauses(evidence && evidence + age(ageMs), addedBy && `added by ${addedBy}`);
        return `${number} ${status} ${q(title)}${noted(notes)}`;
      }),
      ...(rest ? [`and ${rest.count} more (${rest.completed} completed)`] : []),
    ].join("\n  "),

  verify_dropped: ({ dropped, verdict }, q) =>
    advised(
      `${list(dropped, ({ verify, title }) => `${q(verify)} for ${q(title)}`)} ${verdict}, then was changed or dropped`,
      "make it pass, or tell the user",
    ),

  check(
    { state, was, exit, runs, turn, totals, broken, failing, already, since, why, ageMs, obscured, advice },
    q,
  ) {
    const doubt = obscured && `${DOUBTS[obscured.how]} at turn ${obscured.turn}`;
    if (!since) return advised(`${state}, ${doubt}`, advice && ADVICE[advice]);
    const result = runs
      ? `${state} (${runs.map((each) => `${each.count} ${each.result}`).join(", ")}), last run`
      : `${state}${was ? `, ${was}` : ""}${noted(exit !== undefined && `exit ${exit}`)}`;
    const changes =
      typeof since === "object"
        ? `${since.bound ? `${since.bound} ` : ""}${list(since.files, q)} changed since`
        : {
            rewound: "the chat was rewound since",
            "other content": "it may have run on other content",
            "while it ran": "files changed while it ran",
            unknown: `file changes since are unknown, as ${why ? `the workspace has no record: ${q(why)}` : "the scan is not done"}`,
            nothing: `nothing changed since${age(ageMs)}`,
          }[since];
    const figures = [
      totals && wordTotals(totals),
      broken && `${list(broken, q)} broken since the work began`,
      failing && list(failing, q),
      already && `${list(already, q)} already failing`,
    ];
    return advised(
      clauses(`${result} at turn ${turn}`, ...figures, changes, doubt),
      advice && ADVICE[advice],
    );
  },

  other_checks: ({ count, notPassing }) => `${count}; ${notPassing} not passing`,

  weakened: ({ items }, q) =>
    advised(
      list(items, ({ path, what }) => `${q(path)} ${what}`),
      "undo it, or tell the user why",
    ),

  editor(value, q) {
    if ("state" in value) return value.state;
    const { active, unsaved, ageMs } = value;
    const selected = active?.lines
      ? `, line${active.lines.length > 1 ? "s" : ""} ${active.lines.join("-")} selected`
      : "";
    return (
      clauses(active && `active ${q(active.path)}${selected}`, unsaved && `unsaved ${list(unsaved, q)}`) +
      age(ageMs)
    );
  },

  problems(value, q) {
    if ("state" in value) return value.state;
    const { errors, unchecked, ageMs } = value;
    const text = clauses(
      errors &&
        `${plural(errors.count, "error")} (${errors.new} new in this task) in ${list(errors.files, q)}`,
      unchecked && `unknown for ${list(unchecked, q)}`,
    );
    return advised(text + age(ageMs), errors?.new && "fix the new ones");
  },

  changed_outside: (value, q) =>
    "state" in value
      ? value.state
      : advised(list(value.files, q) + age(value.ageMs), "read again before editing"),

  skills: ({ loaded, changed, dropped }, q) =>
    advised(
      clauses(
        loaded && `loaded ${list(loaded, q)}`,
        changed && `changed on disk ${list(changed, q)}`,
        dropped && `out of view ${list(dropped, q)}`,
      ),
      (changed || dropped) && "load such a skill again, if it is on offer, before relying on it",
    ),

  counter({ counts, limitEach, unlisted, inexact, source, unlabelled }, q) {
    const readings = counts.map(
      ({ key, count, limit }) =>
        `${key === undefined ? "" : `${q(key)} `}${count}${limit === undefined ? "" : `/${limit}`}`,
    );
    // It has no advice: told that one key is at its limit, a small model stops calling all the others too.
    return clauses(
      readings.join(", ") ||
        (!unlisted && `none yet${limitEach === undefined ? "" : `, limit ${limitEach} each`}`),
      unlisted && `${unlisted.count} not listed (${unlisted.atLimit} at the limit)`,
      inexact && `${plural(inexact, "call")} could not be counted exactly`,
      source,
      unlabelled && `${plural(unlabelled, "result")} not labelled yet`,
    );
  },

  rules: ({ errorLine, inForce }) =>
    `.tally/status.yaml has an error at line ${errorLine}; ${inForce === "none" ? "none of its rules is" : "the last good rules are"} in force`,

  urgency(value) {
    if ("overMs" in value)
      return advised(
        `${formatDuration(value.overMs)} over the time budget`,
        "stop and report where things stand",
      );
    if ("turn" in value) return advised("this is the last turn", "report where things stand");
    if ("turnsLeft" in value) return advised(`${plural(value.turnsLeft, "turn")} left`, ADVICE.deliver);
    return advised(
      `${formatDuration(value.leftMs)} left`,
      value.advice !== "none" && ADVICE[value.advice ?? "deliver"],
    );
  },

  persistence: (value, q) =>
    "call" in value
      ? advised(
          `${wordCall(value.call, q)} hit a ${value.failure} failure`,
          ADVICE[value.advice ?? "no retry"],
        )
      : advised(
          `${value.emptySearches} searches in a row found nothing`,
          ADVICE[value.advice ?? "search on"],
        ),

  vigilance: (value, q) =>
    "tookMs" in value
      ? advised(
          `${wordCall(value.call, q)} took ${formatDuration(value.tookMs)}, ${value.against} ${formatDuration(value.usualMs)}`,
          "this is unusual; make a call that finds out why before you go on",
        )
      : advised(
          `${wordCall(value.call, q)} succeeded at once with no output, where it had output before`,
          "confirm that it did its work",
        ),

  alert: ({ loops, advice }, q) =>
    advised(
      list(loops, ({ call, outcome, times }) =>
        outcome === "failed"
          ? `${wordCall(call, q)} failed ${times} times with the same output`
          : `${wordCall(call, q)} gave the same result ${times} times`,
      ),
      `${advice ? "unless files changed in between, " : ""}change approach; do not repeat ${loops.total > 1 ? "this cycle" : "it"}`,
    ),

  left_out: ({ count }) => `${plural(count, "line")} that did not fit`,
};

function keyOf(value: Value, q: Quote): string {
  if (value.line === "check") {
    const { name, command, cwd } = value;
    const title = name === undefined ? q(command) : `${q(name)} (${q(command)})`;
    return `check ${title}${cwd === undefined ? "" : ` in ${q(cwd)}`}`;
  }
  if (value.line !== "counter") return value.line;
  const { name, by, scope } = value;
  // With "by" in it, a key cannot be taken for one of Tally's own.
  const title =
    by === undefined ? `counter ${q(name)}` : `${plainOrQuoted(name, q)} by ${plainOrQuoted(by, q)}`;
  return scope ? `${title} in this ${scope}` : title;
}

export function wordLine<Name extends LineName>(value: Value<Name>, q: Quote): Line {
  return { key: keyOf(value as Value, q), text: TEXTS[value.line](value, q) };
}
