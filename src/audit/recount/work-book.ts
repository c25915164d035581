import { asRenamed } from "../../proof/comparison";
import { isDependencies } from "../../proof/file-kinds";
import type { CheckRun } from "../../transcript/facts";
import type { Receipt } from "../../transcript/proof";
import type { Book } from "./expected";
import type { Ledger } from "./ledger";
import { rejudged } from "./run-results";

/** The work that is not yet proven: when it began, what it has changed, and the runs from before that. */
export interface WorkBook extends Book {
  began: number;
  /** A command ran while the workspace had no record. */
  isBlind: boolean;
  changedPaths(): string[];
  runsBefore(): CheckRun[];
}

export function createWorkBook(ledger: Ledger): WorkBook {
  /** For each path that the agent wrote, its first version and its latest. */
  const versions = new Map<string, [first: string, latest: string]>();
  const differing = new Set<string>();
  const runs = new Map<string | undefined, CheckRun[]>();
  /** The versions that a receipt left unproven, each with its first version and the content under it. */
  const leftOpen = new Map<string, [first: string, content?: string]>();
  let wasBroughtBack = false;
  let keptPaths: string[] = [];
  let base: { content?: string; isHeld?: boolean } = {};
  let receipt: Receipt | undefined;

  const short = (hash = "", mode = 0): string => hash && `${hash.slice(0, 16)}${mode & 0o100 ? "x" : ""}`;
  const file = (run: CheckRun, content = run.content): unknown =>
    content &&
    !run.mixed &&
    runs.set(content, [...(runs.get(content) ?? []).slice(-199), { ...run, content }]);

  function moveTo(path: string, version = ""): void {
    const pair = versions.get(path);
    if (pair) differing[pair[0] === (pair[1] = version) ? "delete" : "add"](path);
  }

  function isOver(): boolean {
    if (!receipt || differing.size === 0) return true;
    const isAccepted =
      keptPaths.length > 0 &&
      !receipt.weakened.some(({ path }) => differing.has(path) && !keptPaths.includes(path));
    return receipt.verdict === "review" ? isAccepted : !["failing", "unverified"].includes(receipt.verdict);
  }

  const book: WorkBook = {
    ...{ began: 0, isBlind: false, lines: {} },
    changedPaths: () => [...differing],
    runsBefore: () => asRenamed(runs.get(base.content) ?? [], ledger.observed.tests?.renamed),
    fold({ event, scan, checks, edit, exchange }) {
      if (event.type === "user" && (differing.size === 0 || !receipt || (isOver() && !wasBroughtBack))) {
        versions.clear();
        differing.clear();
        [keptPaths, base] = [[], { content: ledger.observed.files?.content }];
        Object.assign(book, { began: event.at, isBlind: false });
      }
      if (event.type === "task_end" || event.type === "receipt") {
        [receipt, wasBroughtBack] = [event.receipt, false];
        const isClosed = isOver();
        for (const [path, [first, latest]] of versions) {
          if (isClosed) leftOpen.delete(`${latest}:${path}`);
          else if (first !== latest) leftOpen.set(`${latest}:${path}`, [first, base.content]);
        }
      }
      if (event.type === "review" && event.action === "keep") keptPaths.push(...event.paths);
      if (event.type === "snapshot" && !event.output && !event.keeps) {
        const { path, callId, doubt = "", observed } = event;
        const first = short(event.before, event.mode);
        if (callId && !/saved|chat/.test(doubt) && !versions.has(path)) versions.set(path, [first, first]);
        const last = short(event.after, event.modeAfter ?? event.mode);
        const back = !callId && leftOpen.get(`${last}:${path}`);
        if (back) {
          versions.set(path, [back[0], back[0]]);
          [base.content, wasBroughtBack] = [back[1], true];
        }
        if (observed || !callId) moveTo(path, last);
      }
      if (exchange?.wrote && edit?.after) moveTo(edit.path, short(edit.after, edit.mode));
      book.isBlind ||= !!exchange?.didWork && !!ledger.observed.files?.problem;
      for (const run of checks) file(run);
      if (event.type === "proof" && event.on === "old")
        for (const run of event.checks) file(rejudged(run), base.content);
      if (!scan) return;
      for (const { path, after } of scan.changes) moveTo(path, after);
      const installs = scan.changes.some((change) => change.assumed || isDependencies(change.path));
      base.isHeld ||= installs && book.runsBefore().some(({ result }) => result === "passed");
      if (differing.size === 0 && !base.isHeld) base.content = scan.content;
    },
  };
  return book;
}
