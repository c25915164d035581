import type { ChatEvent } from "../transcript/events";
import { endsRound } from "./task";

/** Counts of the calls that have a result, refused ones too. */
export interface Calls {
  fold(event: ChatEvent): void;
  total: number;
  failed: number;
  notRun: number;
  byTool: Map<string, number>;
  bySignature: Map<string, number>;
}

export function foldCalls(): Calls {
  let offered = new Set<string>();
  const add = (counts: Map<string, number>, key: string): unknown =>
    counts.set(key, (counts.get(key) ?? 0) + 1);
  return {
    ...{ total: 0, failed: 0, notRun: 0, byTool: new Map(), bySignature: new Map() },
    fold(event) {
      if (event.type === "epoch") offered = new Set(event.tools.map(({ name }) => name));
      if (event.type !== "tool_result") return;
      // A made-up tool name is the model's own text, so it stays out of the block.
      add(this.byTool, offered.has(event.tool) ? event.tool : "unknown_tool");
      add(this.bySignature, event.facts.signature);
      this.total++;
      if (event.failure) this.failed++;
      if (event.failure === "refused" || event.failure === "not_run") this.notRun++;
    },
  };
}

/** The commands that went on after their call. */
export interface Jobs {
  fold(event: ChatEvent): void;
  running: Map<number, { command: string; startedAt: number; predatesEdit?: boolean }>;
  /** Those whose end the model has yet to answer. */
  justEnded: { id: number; exit?: number; wasSent?: boolean }[];
  lastId: number;
}

export function foldJobs(): Jobs {
  return {
    ...{ running: new Map(), justEnded: [], lastId: 0 },
    fold(event) {
      if (event.type === "request") for (const job of this.justEnded) job.wasSent = true;
      if (event.type === "reply" && endsRound(event))
        this.justEnded = this.justEnded.filter((job) => !job.wasSent);
      const isEdit =
        event.type === "snapshot"
          ? event.observed && !event.doubt && !event.output
          : event.type === "tool_result" && event.facts.wrote;
      if (isEdit) for (const job of this.running.values()) job.predatesEdit = true;
      if (event.type === "tool_result") {
        for (const { id, command } of event.facts.jobs ?? []) {
          this.running.set(id, { command, startedAt: event.at - event.durationMs });
          this.lastId = Math.max(this.lastId, id);
        }
      }
      if (
        event.type === "observation" &&
        event.reading.kind === "job_end" &&
        this.running.delete(event.reading.id)
      )
        this.justEnded.push({ id: event.reading.id, exit: event.reading.exit });
    },
  };
}
