import type { EventOf } from "../transcript/events";
import { checkKey, type CheckRun } from "../transcript/facts";
import { hasNote } from "./header";
import { type Edit, type Entry, type Exchange, lateness, type Ledger } from "./ledger";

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

export interface CheckBook {
  fold(entry: Entry): void;
  /** The least recently run first. */
  pages: Map<string, CheckPage>;
}

export const MOST_FILES_COUNTED = 100;
const MOST_CHECKS = 100;
const EDITS_REMEMBERED = 200;
const RESULTS: Record<string, CheckRun["result"]> = {
  passed: "passed",
  failed: "failed",
  "timed out": "timed_out",
  unknown: "hidden",
};

/** The check runs that a result's first line reports, each with the verify command that it was part of. */
export function runsIn({ header, starts, at }: Exchange): (CheckRun & { verify?: string })[] {
  const launches = starts.filter(({ effect }) => effect === "run");
  return header.notes.flatMap(({ shape, names }, index) => {
    const [, isNamed, hasFolder, result = ""] = /^check §( \(§\))?( in §)? (.+)$/.exec(shape) ?? [];
    if (!RESULTS[result]) return [];
    const verify = header.notes.slice(index).find((note) => note.shape.startsWith("verify §"));
    const launch = launches.find((start) => start.verify === verify?.names[0]);
    const verifyExit = verify?.shape.endsWith("passed") ? "0" : /exit (\d+)/.exec(verify?.shape ?? "")?.[1];
    return {
      name: isNamed ? names[0] : undefined,
      command: names[isNamed ? 1 : 0] ?? "",
      cwd: hasFolder ? (names.at(-1) ?? "") : ".",
      result: RESULTS[result],
      exit: verifyExit === undefined ? header.exit : Number(verifyExit),
      startedAt: launch?.at ?? at,
      endedAt: at,
      verify: verify?.names[0],
    };
  });
}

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

  return {
    pages,
    fold({ event, exchange, edits: added }) {
      if (exchange && hasNote(exchange.header, /^installed packages$/)) lastInstall = exchange.at;
      if (event.type === "rewind") {
        rewind = event;
        pages.forEach((page) => (page.rewind = event));
      }
      const ended =
        event.type === "observation" && event.reading.kind === "job_end" ? event.reading.checks : [];
      for (const run of exchange ? runsIn(exchange) : ended) add(run, event.seq);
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

export function scanAge(ledger: Ledger, { decided }: CheckPage): string | undefined {
  return lateness(ledger, "files", decided.at(-1)?.endedAt);
}
