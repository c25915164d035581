import type { LineValues } from "../../block/lines";
import type { EventOf } from "../../transcript/events";
import { checkKey, type CheckRun } from "../../transcript/facts";
import { type Book, type Expected, these } from "./expected";
import { type Edit, lateness, type Ledger } from "./ledger";

interface Run extends CheckRun {
  seq: number;
  turn: number;
}

export interface CheckPage {
  latest: Run;
  /** The runs with a result of their own since the last change before the newest of them. */
  decided: Run[];
  passes: number;
  /** What changed after the newest decided run began, by path. */
  since: Map<string, Edit>;
  /** The rewind that came after that run began. */
  rewind?: EventOf<"rewind">;
}

export interface CheckBook extends Book {
  /** The least recently run first. */
  pages: Map<string, CheckPage>;
}

const MOST_FILES_COUNTED = 100;
const MOST_CHECKS = 100;
const EDITS_REMEMBERED = 200;
const SOURCES_SHOWN = 50;

export function createCheckBook(ledger: Ledger): CheckBook {
  const pages = new Map<string, CheckPage>();
  const edits: Edit[] = [];
  let lastInstall = 0;
  let rewind: EventOf<"rewind"> | undefined;

  function breakAt(page: CheckPage, time: number): void {
    while ((page.decided[0]?.startedAt ?? Infinity) < time)
      if (page.decided.shift()?.result === "passed") page.passes--;
  }

  function note(key: string, page: CheckPage, edit: Edit): void {
    const newest = page.decided.at(-1);
    if (!newest || edit.outputOf?.includes(key)) return;
    if (edit.at <= newest.startedAt) return breakAt(page, edit.at);
    if (page.since.has(edit.path) || page.since.size < MOST_FILES_COUNTED) page.since.set(edit.path, edit);
  }

  function add(found: CheckRun, seq: number): void {
    const key = checkKey(found);
    const latest = { ...found, seq, turn: ledger.requests };
    const page: CheckPage = { decided: [], passes: 0, since: new Map(), ...pages.get(key), latest };
    pages.delete(key);
    pages.set(key, page);
    for (const oldest of pages.keys()) if (pages.size > MOST_CHECKS) pages.delete(oldest);
    if (latest.result === "hidden" || latest.startedAt < (page.decided.at(-1)?.startedAt ?? 0)) return;
    page.decided.push(latest);
    page.passes += Number(latest.result === "passed");
    for (const time of [lastInstall, rewind?.at ?? 0]) breakAt(page, Math.min(time, latest.startedAt));
    page.rewind = rewind && rewind.at > latest.startedAt ? rewind : undefined;
    const candidates = [...page.since.values(), ...edits.slice(-EDITS_REMEMBERED)];
    page.since = new Map();
    for (const edit of candidates) note(key, page, edit);
  }

  /** The newest, and then those that do not pass. The block has room for as many as it has lines. */
  let shownCount = 1;
  function ranked(): CheckPage[] {
    const [newest, ...older] = [...pages.values()].reverse();
    return newest ? [newest, ...older.filter((page) => !passes(page)), ...older.filter(passes)] : [];
  }

  return {
    pages,
    lines: {
      check(claims) {
        shownCount = Math.max(claims.length, 1);
        return ranked()
          .slice(0, shownCount)
          .map((page) => expectCheck(page, ledger));
      },
      other_checks() {
        const rest = ranked().slice(shownCount);
        const value = { count: rest.length, notPassing: rest.length - rest.filter(passes).length };
        return [[rest.length > 0 && value, these(...rest.map(({ latest }) => latest.seq))]];
      },
    },
    fold({ event, exchange, edits: added, checks }) {
      if (exchange?.launches.some(({ installed }) => installed)) lastInstall = exchange.at;
      if (event.type === "rewind") {
        rewind = event;
        pages.forEach((page) => (page.rewind = event));
      }
      for (const run of checks) add(run, event.seq);
      for (const edit of added) {
        edits.push(edit);
        pages.forEach((page, key) => note(key, page, edit));
      }
    },
  };
}

export function verdictOf({
  decided,
  passes,
  since,
  latest,
  rewind,
}: CheckPage): "passed" | "failed" | "flaky" | "stale" | "unknown" {
  if (decided.length === 0) return "unknown";
  if (passes === 0) return "failed";
  if (passes < decided.length) return "flaky";
  if (since.size > 0 || rewind) return "stale";
  return latest.result === "hidden" && latest.exit !== 0 ? "unknown" : "passed";
}

const passes = (page: CheckPage): boolean => verdictOf(page) === "passed";

export function scanAge(ledger: Ledger, { decided }: CheckPage): ReturnType<typeof lateness> {
  return lateness(ledger, "files", decided.at(-1)?.endedAt);
}

function expectCheck(page: CheckPage, ledger: Ledger): Expected<"check"> {
  const { latest, decided, since, rewind } = page;
  const { name, command, cwd } = latest;
  const [verdict, age, newest] = [verdictOf(page), scanAge(ledger, page), decided.at(-1)];
  const value: LineValues["check"] = { name, command, cwd: cwd === "." ? undefined : cwd, state: verdict };
  if (latest.result === "hidden")
    value.obscured = { how: latest.exit === 0 ? "hid" : "failed", turn: latest.turn };
  if (newest) {
    value.turn = newest.turn;
    if (verdict === "stale" || verdict === "unknown") value.was = "passed";
    if (verdict === "failed")
      Object.assign(value, newest.exit === undefined ? { state: "timed out" } : { exit: newest.exit });
    if (verdict === "flaky")
      value.runs = [
        { count: page.passes, result: "passed" },
        { count: decided.length - page.passes, result: "failed" },
      ];
    if (verdict === "flaky" && !age) value.state = "mixed";
    const isCapped = since.size === MOST_FILES_COUNTED || since.has("");
    if (since.size > 0) value.since = { bound: isCapped ? "at least" : undefined, files: since.size };
    else if (rewind) value.since = "rewound";
    else Object.assign(value, { since: age ? "nothing" : "unknown" }, age);
  }
  const behind = [...decided.slice(-SOURCES_SHOWN), ...since.values()].map(({ seq }) => seq);
  return [value, these(latest.seq, rewind?.seq, ...behind)];
}
