import { createTurnStats, type TurnStats } from "../context/turn-stats";
import type { ChatEvent } from "../transcript/events";
import type { Damage } from "../transcript/read";
import { type AuditedTurn, createAuditor } from "./audit";

/** A transcript as the panels see it. The recount follows in slices, so a long chat opens before it is done. */
export interface Analysis {
  events: ChatEvent[];
  damage?: Damage;
  turns: TurnStats[];
  audited: AuditedTurn[];
  isRecounted(): boolean;
  /** The event that the recount could make no sense of, and has stopped at. */
  stuck?: { seq: number; cause: string };
  add(events: readonly ChatEvent[]): void;
  /** Gives up the rest of the recount. */
  abandon(): void;
}

const SLICE_MS = 20;
/** A long recount lets the page draw first, as the two may share a processor. */
const MANY_EVENTS = 2000;
const FIRST_DRAW_MS = 300;

export function createAnalysis(onProgress: () => void): Analysis {
  const stats = createTurnStats();
  const auditor = createAuditor();
  const events: ChatEvent[] = [];
  let recounted = 0;
  let nextSlice: NodeJS.Timeout | undefined;

  function recountSome(): void {
    const deadline = performance.now() + SLICE_MS;
    try {
      for (let event = events[recounted]; event && performance.now() < deadline; event = events[++recounted])
        auditor.fold(event);
      nextSlice = recounted < events.length ? setTimeout(recountSome) : undefined;
    } catch (error) {
      analysis.stuck = { seq: recounted, cause: (error as Error).message };
    }
    onProgress();
  }

  const analysis: Analysis = {
    events,
    turns: stats.turns,
    audited: auditor.turns,
    isRecounted: () => recounted === events.length,
    abandon: () => clearTimeout(nextSlice),
    add(added) {
      for (const event of added) {
        events.push(event);
        stats.fold(event);
      }
      nextSlice ??= setTimeout(recountSome, added.length > MANY_EVENTS ? FIRST_DRAW_MS : 0);
    },
  };
  return analysis;
}
