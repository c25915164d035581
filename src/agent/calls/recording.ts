import type { Span, ToolContext } from "../../tools/tool";
import type { CheckRun } from "../../transcript/facts";
import { resolvePath } from "../../workspace/workspace";
import type { Turn } from "../hooks";
import { FINAL_WAIT_MS } from "../observe/observe";
import { mainOf } from "../session";
import { keepSnapshot } from "../writes/snapshots";
import { hasChecks } from "../writes/work";
import type { Gate } from "./gate";

/** One call's use of the record of the workspace. */
export interface Recording {
  forTool: Pick<ToolContext, "recordEdit" | "recordWork" | "freshPasses">;
  /** Time spent on scans, which is not the tool's. */
  tookMs(): number;
}

export const NO_SPAN: Span = {
  step: () => Promise.resolve({}),
  end: () => Promise.resolve({}),
  detach: () => () => undefined,
};

export function recordingFor(
  { session, signal }: Pick<Turn, "session" | "signal">,
  callId: string,
  gate: Gate,
): Recording {
  const { recorder, host } = session;
  let tookMs = 0;

  function timed<Result>(scanning: () => Promise<Result>): Promise<Result> {
    const startedAt = performance.now();
    return scanning().finally(() => (tookMs += performance.now() - startedAt));
  }

  return {
    tookMs: () => tookMs,
    forTool: {
      recordEdit(path, before, after, write) {
        const queuedAt = performance.now();
        const keepAndWrite = async (): Promise<void> => {
          tookMs += performance.now() - queuedAt;
          await keepSnapshot(session, callId, path, before, after);
          await write();
        };
        return recorder.edit(resolvePath(host.workspace, path), keepAndWrite, signal);
      },

      async freshPasses(keys) {
        const passes = (): CheckRun[] | undefined => {
          const runs = keys.flatMap((key) => session.state.facts.checks.freshPass(key) ?? []);
          // Only the chat knows of work by other subagents that no scan sees.
          const { checks } = mainOf(session).state.facts;
          return runs.length === keys.length && keys.every((key) => checks.freshPass(key)) ? runs : undefined;
        };
        if (!passes()) return undefined;
        const late = await timed(() => recorder.refresh(FINAL_WAIT_MS, signal));
        recorder.log();
        return late.length === 0 ? passes() : undefined;
      },

      async recordWork(work) {
        // Even a check that only reads must know the content that it ran on.
        if (gate.onlyReads() && !hasChecks(work)) {
          recorder.mention(work);
          return NO_SPAN;
        }
        const span = await timed(() => recorder.begin(callId, work, signal));
        return {
          ...span,
          step: (ran) => timed(() => span.step(ran)),
          end: (ran, exit) => timed(() => span.end(ran, exit)),
        };
      },
    },
  };
}
