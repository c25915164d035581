import type { Span, ToolContext } from "../../tools/tool";
import { resolvePath } from "../../workspace/workspace";
import type { Turn } from "../hooks";
import { keepSnapshot } from "../writes/snapshots";
import { hasChecks } from "../writes/work";
import type { Gate } from "./gate";

/** One call's use of the record of the workspace. */
export interface Recording {
  forTool: Pick<ToolContext, "recordEdit" | "recordWork">;
  /** Time spent on scans, which is not the tool's. */
  tookMs(): number;
}

const NO_SPAN: Span = { end: () => Promise.resolve({}), detach: () => () => undefined };

export function recordingFor({ session, signal }: Turn, callId: string, gate: Gate): Recording {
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

      async recordWork(work) {
        // Even a check that only reads must know the content that it ran on.
        if (gate.onlyReads() && !hasChecks(work)) {
          recorder.mention(work);
          return NO_SPAN;
        }
        const span = await timed(() => recorder.begin(callId, work, signal));
        return { ...span, end: (exit) => timed(() => span.end(exit)) };
      },
    },
  };
}
