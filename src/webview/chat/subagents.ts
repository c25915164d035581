import { clip } from "../../text/clip";
import { readable } from "../../text/quote";
import { restoreTags } from "../../text/tags";
import type { ChatEvent, EventOf } from "../../transcript/events";
import { type CheckRun, checkKey } from "../../transcript/facts";
import { bodyOf, describeResult } from "./call-result";
import { queuedCallRow, type Step, type Subagent } from "./call-row";
import { checkResults, runsOf } from "./check-results";

export interface SubagentDetails {
  steps: Step[];
  report?: string;
}

export interface Subagents {
  /** Returns the call of `delegate` that the event is about, with what its row now shows. */
  fold(event: ChatEvent): { callId: string; subagent: Subagent } | undefined;
  details(start: number): SubagentDetails | undefined;
}

interface Work extends SubagentDetails {
  start: EventOf<"subagent_start">;
  turns: number;
  files: Set<string>;
  /** The last run of each check, and how many changes came before it. */
  checks: Map<string, { run: CheckRun; changes: number }>;
  changes: number;
  warnings: Set<string>;
  whyUnfinished?: string;
}

const MOST_FILES = 8;
const MOST_RUNNING = 3;
const MOST_WARNINGS = 3;
const REPORT_LENGTH = 600;

export function createSubagents(): Subagents {
  const byStart = new Map<number, Work>();
  /** By the id of the call of `delegate`, until it has its result. */
  const working = new Map<string, Work>();
  /** Calls that write run one at a time, across all agents. */
  let writer: { work: Work; callId: string } | undefined;

  function workChangedBy(event: ChatEvent): Work | undefined {
    switch (event.type) {
      case "subagent_start": {
        const work: Work = {
          ...{ start: event, turns: 0, changes: 0, steps: [] },
          ...{ files: new Set(), checks: new Map(), warnings: new Set() },
        };
        byStart.set(event.seq, work);
        working.set(event.subagent, work);
        return work;
      }
      case "subagent_turn": {
        const work = working.get(event.subagent);
        if (work) work.turns = event.turn;
        return work;
      }
      case "relayed": {
        const work = working.get(event.subagent ?? "");
        const inner = event.event;
        if (!work) return undefined;
        if (inner.type === "tool_start" && inner.effect === "run" && !inner.onlyReads)
          writer = { work, callId: inner.callId };
        addStep(work, event);
        return work;
      }
      case "tool_start":
        // Two agents' calls may have the same id.
        if (event.callId === writer?.callId) writer = undefined;
        return undefined;
      case "snapshot":
        // A file tool's write is logged before it happens, so that one counts only with its result.
        if (!event.observed || event.output || event.doubt) return undefined;
        if (!writer || event.callId !== writer.callId) return undefined;
        addChange(writer.work, event.path);
        return writer.work;
      case "tool_result": {
        const work = working.get(event.callId);
        working.delete(event.callId);
        const body = work ? restoreTags(bodyOf(event.text)).trim() : "";
        if (work && event.failure) work.whyUnfinished = readable(body.split("\n", 1)[0] ?? "");
        else if (work) work.report = body;
        return work;
      }
      default:
        return undefined;
    }
  }

  return {
    fold(event) {
      const work = workChangedBy(event);
      return work && { callId: work.start.subagent, subagent: summaryOf(work) };
    },
    details(start) {
      const work = byStart.get(start);
      return work && { steps: work.steps, report: work.report };
    },
  };
}

function addChange(work: Work, path: string): void {
  work.files.add(path);
  work.changes++;
}

function addStep(work: Work, { call, event }: EventOf<"relayed">): void {
  let step = work.steps.findLast(({ callId, isFinished }) => callId === event.callId && !isFinished);
  if (!step && call) {
    const { callId, tool, subject } = queuedCallRow(call);
    work.steps.push((step = { callId, tool, subject, state: "running" }));
  }
  if (event.type !== "tool_result") return;
  const { state, outcome, warnings = [] } = describeResult(event);
  if (step) work.steps[work.steps.indexOf(step)] = { ...step, state, outcome, isFinished: true };
  const { wrote } = event.facts;
  if (wrote) addChange(work, wrote.path);
  for (const run of runsOf(event.facts)) work.checks.set(checkKey(run), { run, changes: work.changes });
  for (const warning of warnings) work.warnings.add(warning);
}

function summaryOf(work: Work): Subagent {
  const { start, turns, steps, files, checks, changes, warnings, report, whyUnfinished } = work;
  const running = steps.filter(({ isFinished }) => !isFinished);
  const runs = [...checks.values()];
  return {
    ...{ start: start.seq, name: start.name, model: start.model, turns, calls: steps.length },
    latest: running.length > 0 ? running.slice(0, MOST_RUNNING) : steps.slice(-1),
    files: [...files].slice(0, MOST_FILES),
    moreFiles: Math.max(files.size - MOST_FILES, 0),
    checks: checkResults(runs.map(({ run }) => run)),
    hasChangedSince: runs.some((each) => each.changes < changes),
    warnings: [...warnings].slice(-MOST_WARNINGS),
    whyUnfinished: whyUnfinished && clip(whyUnfinished, REPORT_LENGTH),
    report: report && clip(report, REPORT_LENGTH),
  };
}
