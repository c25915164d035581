import type { LineValues } from "../../block/lines";
import { asksOnlyFor, covers, isSameCheck, takesIn, testsIn, wasFalseStart } from "../../checks/cover";
import { compare } from "../../proof/comparison";
import type { EventOf } from "../../transcript/events";
import { checkKey, type CheckRun, doubtOf } from "../../transcript/facts";
import { MOST_CHANGES_NAMED, type ReadingOf } from "../../transcript/readings";
import { type Book, type Expected, these, whole } from "./expected";
import { lateness, type Ledger } from "./ledger";
import type { WorkBook } from "./work-book";

interface Run extends CheckRun {
  seq: number;
  turn: number;
  /** How much unseen work came before it, and the call that it was in if that did such work. */
  after: string;
}

type Scan = ReadingOf<"files"> & { seq: number };

export interface CheckPage {
  latest: Run;
  /** The runs with a result of their own, by the content that they ran on. */
  filed: Map<string, Run[]>;
  /** Those on the present content, or else those that held last. */
  decided: Run[];
  /** A scan has found other content than theirs, or they had none. */
  isBehind: boolean;
  /** They were not behind when the scans stopped. */
  isBlind: boolean;
  /** Each file that differs, with the version that it had for them. */
  since: Map<string, { version?: string; seq: number }>;
  lacksNames: boolean;
  /** The rewind that came after the newest of them began. */
  rewind?: EventOf<"rewind">;
  /** The check whose later run took this one in. */
  heir?: string;
  /** It was out of date when this task began, and has not been run since. */
  isOld?: boolean;
}

export interface CheckBook extends Book {
  /** The page that says how this check stands: its own, or that of a run that took it in. */
  pageFor(key: string): CheckPage | undefined;
  /** The least recently run first. */
  all(): CheckPage[];
  /** Those that no later run took in. */
  shown(): CheckPage[];
}

const MOST_CHECKS = 100;
const SCANS_REMEMBERED = 200;
const SOURCES_SHOWN = 50;

const upToDate = (decided: Run[]): Omit<CheckPage, "latest" | "filed"> => ({
  decided,
  isBehind: false,
  isBlind: false,
  since: new Map(),
  lacksNames: false,
});

function note(page: CheckPage, { content = "", problem, changes, unnamed = 0, seq }: Scan): void {
  const runs = page.filed.get(content);
  if (runs) return void Object.assign(page, upToDate(runs));
  if (page.decided.length === 0) return;
  page.isBehind ||= problem === undefined;
  page.isBlind = !page.isBehind;
  page.lacksNames ||= unnamed > 0 || changes.length === 0;
  for (const { path, before, after } of changes) {
    const first = page.since.get(path);
    if (first && first.version === after) page.since.delete(path);
    if (!first && page.since.size === MOST_CHANGES_NAMED) page.lacksNames = true;
    else if (!first) page.since.set(path, { version: before, seq });
  }
}

export function createCheckBook(ledger: Ledger, work: WorkBook): CheckBook {
  /** The least recently run first. */
  const pages = new Map<string, CheckPage>();
  const scans: Scan[] = [];
  let rewind: EventOf<"rewind"> | undefined;
  /** Each file's version at its latest change. */
  const versions = new Map<string, string | undefined>();
  const isGone = (path: string): boolean => versions.has(path) && !versions.get(path);
  const workers: string[] = [];
  const shown = (): CheckPage[] => [...pages.values()].filter((page) => !heirOf(page));

  function heirOf(page: CheckPage): CheckPage | undefined {
    const first = pages.get(page.heir ?? "");
    const heir = first && (heirOf(first) ?? first);
    return heir && (holdsNow(heir) || !holdsNow(page)) ? heir : undefined;
  }

  function pageFor(key: string): CheckPage | undefined {
    const page = pages.get(key);
    const heir = page && heirOf(page);
    if (!page || !heir) return page;
    const hadPassed = page.decided.at(-1)?.result === "passed";
    return !hadPassed || passes(heir) || isSameCheck(page.latest, heir.latest) ? heir : page;
  }

  function add(found: CheckRun, seq: number, after: string): void {
    const key = checkKey(found);
    const latest = { ...found, seq, turn: ledger.requests, after };
    const page: CheckPage = {
      filed: new Map(),
      ...upToDate([]),
      ...pages.get(key),
      latest,
      heir: undefined,
      isOld: false,
    };
    pages.delete(key);
    pages.set(key, page);
    for (const oldest of pages.keys()) if (pages.size > MOST_CHECKS) pages.delete(oldest);
    if (latest.result === "hidden" || latest.startedAt < (page.decided.at(-1)?.startedAt ?? 0)) return;
    page.rewind = rewind && rewind.at > latest.startedAt ? rewind : undefined;
    const { content, mixed } = latest;
    const isFiled = content !== undefined && !mixed && !page.rewind;
    const earlier = (isFiled && page.filed.get(content)) || [];
    Object.assign(
      page,
      upToDate(earlier[0] && isRepeat(latest, earlier[0]) ? [...earlier, latest] : [latest]),
    );
    for (const other of pages.values()) {
      const theirs = { ...(other.decided.at(-1) ?? other.latest), startedAt: other.latest.startedAt };
      if (other !== page && !heirOf(other) && covers(latest, theirs)) other.heir = key;
    }
    if (isFiled) page.filed.set(content, page.decided);

    const remembered = scans.slice(-SCANS_REMEMBERED);
    const own = remembered.findLast((scan) => content !== undefined && scan.content === content);
    page.lacksNames = !own;
    page.isBlind = remembered.at(-1)?.problem !== undefined;
    page.isBehind = !page.isBlind && (!own || !!mixed);
    for (const scan of remembered) if (own && scan.seq > own.seq) note(page, scan);
  }

  /** The newest, and then those that do not pass. The block has room for as many as it has lines. */
  let shownCount = 1;
  function ranked(): CheckPage[] {
    const extant = shown().filter((page) => !page.isBehind || !asksOnlyFor(page.latest, isGone));
    const [newest, ...rest] = extant.toReversed();
    const kept = rest
      .filter((page) => !page.isOld || !isOutOfDate(page) || /failed|flaky/.test(verdictOf(page)))
      .filter(
        (page) => !isOutOfDate(page) || !extant.some(({ latest }) => wasFalseStart(page.latest, latest)),
      );
    const due = [...(newest ? [newest] : []), ...kept].filter(isOutOfDate).map(({ latest }) => latest);
    const older = kept.filter(
      (page) =>
        verdictOf(page) !== "stale" ||
        due.every((run) => !takesIn(run, page.latest, true) || takesIn(page.latest, run, true)),
    );
    return newest ? [newest, ...older.filter((page) => !passes(page)), ...older.filter(passes)] : [];
  }

  return {
    ...{ pageFor, shown, all: () => [...pages.values()] },
    lines: {
      check(claims) {
        shownCount = Math.max(claims.length, 1);
        return ranked()
          .slice(0, shownCount)
          .map((page) => expectCheck(page, ledger, work));
      },
      other_checks() {
        const rest = ranked().slice(shownCount);
        const value = { count: rest.length, notPassing: rest.length - rest.filter(passes).length };
        return [[rest.length > 0 && value, these(...rest.map(({ latest }) => latest.seq))]];
      },
    },
    fold({ event, scan, checks, exchange }) {
      if (event.type === "user") for (const page of pages.values()) page.isOld = isOutOfDate(page);
      if (event.type === "rewind") {
        rewind = event;
        for (const page of pages.values()) {
          page.rewind = event;
          page.filed.clear();
        }
      }
      const worker = exchange?.didWork ? exchange.identity : "";
      if (worker && (checks.length === 0 || worker !== workers.at(-1))) workers.push(worker);
      for (const run of checks) add(run, event.seq, `${workers.length} ${worker}`);
      if (!scan) return;
      const numbered = { ...scan, seq: event.seq };
      scans.push(numbered);
      for (const { path, after } of scan.changes) versions.set(path, after);
      pages.forEach((page) => note(page, numbered));
    },
  };
}

const holdsNow = ({ decided, isBehind, isBlind }: CheckPage): boolean =>
  decided.length > 0 && !isBehind && !isBlind;

const isOutOfDate = ({ isBehind, rewind }: CheckPage): boolean => isBehind || !!rewind;

function isRepeat(a: Run, b: Run): boolean {
  const areVerdicts = [a, b].every(({ result }) => result === "passed" || result === "failed");
  return areVerdicts && a.after === b.after && a.setup === b.setup && testsIn(a) === testsIn(b);
}

const passesIn = (runs: Run[]): number => runs.filter(({ result }) => result === "passed").length;

export function verdictOf(page: CheckPage): "passed" | "failed" | "empty" | "flaky" | "stale" | "unknown" {
  const { decided, latest, isBehind, isBlind, rewind } = page;
  if (decided.length === 0) return "unknown";
  if (passesIn(decided) === 0) return decided[0]?.result === "empty" ? "empty" : "failed";
  if (passesIn(decided) < decided.length) return "flaky";
  if (isBehind || rewind) return "stale";
  const failedSince =
    /failed|no summary/.test(doubtOf(latest) ?? "") && latest.content === decided[0]?.content;
  return isBlind || failedSince ? "unknown" : "passed";
}

const passes = (page: CheckPage): boolean => verdictOf(page) === "passed";

export function scanAge(ledger: Ledger, { decided, isBlind }: CheckPage): ReturnType<typeof lateness> {
  return isBlind ? undefined : lateness(ledger, "files", decided.at(-1)?.endedAt);
}

function expectCheck(page: CheckPage, ledger: Ledger, work: WorkBook): Expected<"check"> {
  const { latest, decided, since, rewind } = page;
  const { name, command, cwd } = latest;
  const [verdict, age, newest] = [verdictOf(page), scanAge(ledger, page), decided.at(-1)];
  const value: LineValues["check"] = { name, command, cwd: cwd === "." ? undefined : cwd, state: verdict };
  const how = doubtOf(latest);
  if (newest) {
    if (verdict === "passed" && !age) value.state = "unknown";
    if (value.state === "stale" || value.state === "unknown") value.was = "passed";
    if (verdict === "failed")
      Object.assign(value, newest.result === "timed_out" ? { state: "timed out" } : { exit: newest.exit });
    if (verdict === "flaky")
      value.runs = [
        { count: passesIn(decided), result: "passed" },
        { count: decided.length - passesIn(decided), result: "failed" },
      ];
    value.turn = newest.turn;
    const names = newest.failing?.map((test) => test.name) ?? [];
    if (!value.was) value.totals = newest.totals;
    const hasWork = work.changedPaths().length > 0 && newest.startedAt >= work.began;
    const sorted = hasWork
      ? compare(newest, work.runsBefore(), ledger.observed.tests?.added)
      : { broken: [], already: [] };
    const others = names.filter((each) => ![...sorted.broken, ...sorted.already].includes(each));
    value.broken = whole(sorted.broken);
    if (others[0] !== undefined)
      value.failing = whole(others, others.length + Math.max((newest.totals?.failed ?? 0) - names.length, 0));
    value.already = whole(sorted.already);
    const files = { shown: [...since.keys()].sort(), total: since.size };
    if (page.isBehind && since.size > 0)
      value.since = { bound: page.lacksNames ? "at least" : undefined, files };
    else if (page.isBehind) value.since = newest.mixed ? "while it ran" : "other content";
    else if (rewind) value.since = "rewound";
    else if (age) Object.assign(value, { since: "nothing" }, age);
    else Object.assign(value, { since: "unknown", why: ledger.observed.files?.problem });
  }
  if (how) value.obscured = { how, turn: latest.turn };
  const behind = [...decided.slice(-SOURCES_SHOWN), ...since.values()].map(({ seq }) => seq);
  return [value, these(latest.seq, rewind?.seq, ...behind)];
}
