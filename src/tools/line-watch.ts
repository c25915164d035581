import { type Line, mayBeCheck, type Site } from "../checks/line";
import { isWork, type Observed, readParts } from "../checks/runs";
import { type Stretch, stretchOf } from "../checks/stretch";
import type { Part } from "../checks/trace/part";
import { createTrace, type Trace } from "../checks/trace/trace";
import { checkKey, type CheckRun } from "../transcript/facts";
import { shellQuote } from "../workspace/processes/command-line";
import { type Permit, type RanOn, type Span, type ToolContext } from "./tool";

/** A command that ran, with the run of a check that it was. */
export interface Step {
  part: Part;
  run?: CheckRun;
}

export interface LineRun {
  steps: Step[];
  installed: boolean;
  didWork: boolean;
  /** Every command that ran is among the steps. */
  isWhole: boolean;
}

/** Follows a running line: it admits the commands that are counted, and scans between a check and a change. */
export interface LineWatch {
  trace: Trace;
  /** Settles with the reason when a command was not admitted. The line is then waiting to be killed. */
  refused: Promise<unknown>;
  /** Settles when Tally is not holding the line. */
  settled(): Promise<unknown>;
  /** `exit` is missing for a line that was killed. */
  finish(exit: number | undefined): Promise<LineRun>;
}

export interface Holds {
  /** Lets the line go on, after it was held for this long. */
  release(heldMs: number): void;
  /** Keeps the line's time limit from running out while the user is asked. */
  during(question: Promise<boolean>): Promise<boolean>;
}

/** Each takes a while in a large workspace. A check that then has a change beside it is stale. */
const MOST_SCANS = 8;

/** Without `holds`, the line is a job, which outlives its call and so is never held. */
export function watchLine(
  { line, source }: { line: Line; source: string },
  { permit, span }: { permit: Permit; span: Span },
  context: ToolContext,
  holds?: Holds,
): LineWatch {
  const counted = new Set(permit.held.flatMap((index) => line.sites[index]?.id ?? []));
  const trace = createTrace(line, source, holds && { counted, onWait });
  const steps: Step[] = [];
  const setup = new Set<string>();
  let stretch: { part: Part; run?: Observed }[] = [];
  let [since, scans, installed] = [permit.startedAt, 0, false];
  let holding: Promise<unknown> = Promise.resolve();
  let refuse: (reason: unknown) => void;
  const refused = new Promise((resolve) => (refuse = resolve));

  async function read(parts: Part[], lineFailed: boolean): Promise<Stretch> {
    const runs = await readParts(parts, {
      ...{ workspace: context.workspace, since, lineFailed, setup },
      failingTests: context.failingTests(),
      isCheck: (check) => context.isCheck(checkKey(check)),
      redact: (text) => context.keys.redact(text),
    });
    stretch.push(...parts.map((part, index) => ({ part, run: runs[index] })));
    const seen = stretch.map(({ part, run }) => ({ ...part, isCheck: !!run }));
    const unseen = trace.unseen.filter((site) => !site.isCheck && !seen.some((each) => each.site === site));
    return stretchOf([...seen, ...unseen.map((site) => ({ site, isCheck: false, cwd: site.directory }))]);
  }

  async function close(scan: () => Promise<RanOn>, { installs }: Stretch): Promise<void> {
    const times = { startedAt: since, endedAt: Date.now() };
    const ranOn = await scan();
    steps.push(...stretch.map(({ part, run }) => ({ part, run: run && { ...run, ...times, ...ranOn } })));
    installed ||= !!installs && stretch.every(({ part }) => part.exit !== undefined || !part.wasKilled);
    [stretch, since] = [[], Date.now()];
  }

  async function scanBefore(next: Site): Promise<void> {
    const soFar = await read(trace.take(), false);
    const hasWritten = soFar.writers.length > 0 || stretch.some(({ run }) => run?.kind === "other");
    const isDue =
      (mayBeCheck(next) && hasWritten) || (soFar.checks.length > 0 && next.mayWrite && !next.isCheck);
    if (isDue && scans++ < MOST_SCANS) await close(() => span.step(soFar), soFar);
  }

  function onWait(site: Site, words: string[] | undefined): void {
    holding = holding.then(async () => {
      const begin = performance.now();
      try {
        const asWritten = site.command.source?.words.map(({ start, end }) => line.source.slice(start, end));
        if (counted.has(site.id)) await permit.admit(words?.map(shellQuote) ?? asWritten ?? [], !!words);
        if (!site.command.pipeline?.stage) await scanBefore(site);
        holds?.release(performance.now() - begin);
      } catch (error) {
        refuse(error);
      }
    });
  }

  return {
    trace,
    refused,
    settled: () => holding,
    async finish(exit) {
      const parts = trace.finish({ exit });
      await holding;
      const rest = await read(parts, exit !== 0);
      await close(() => span.end(rest, exit), rest);
      const didWork = steps.some(({ part, run }) => isWork(part.site, run));
      return { steps, installed: installed && exit !== undefined, didWork, isWhole: !trace.isIncomplete() };
    },
  };
}
