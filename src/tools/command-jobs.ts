import { expectedOf } from "../checks/stretch";
import type { CheckRun } from "../transcript/facts";
import type { Job } from "../workspace/processes/jobs";
import { runsIn, worstOf } from "./command-checks";
import { type Command, type Running, start, tellOutcome } from "./command-start";
import { type Hindrance, hindranceOf } from "./sandboxed";
import type { ToolContext } from "./tool";

/** What a job's result tells of, besides its output. */
interface News {
  /** Once it has ended. */
  checks: CheckRun[];
  /** What the sandbox has kept from it since the last call, given its new output. */
  hindrances(output: string): Promise<Hindrance[]>;
}

type ShellEnd = Promise<{ exit?: number; leftRunning?: boolean; checks: CheckRun[]; hindrance: Hindrance }>;

export const newsOfJobs = new WeakMap<Job, News>();

export async function runInBackground(command: Command, context: ToolContext): Promise<number> {
  const running = await start(command, context);
  const { started, watch, confinement } = running;
  const { exited, gone } = started.process;
  context.report.facts.didWork = expectedOf(command.line.all).writers.length > 0 || undefined;
  // A shell that is killed may be gone before it is seen to exit.
  const shellEnd = Promise.race([exited, gone]).then(async (end) => {
    confinement?.sweep();
    const { steps } = await watch.finish(end?.exit);
    const hindrance = await hindranceOf(confinement, {
      output: started.live.recent,
      hasFailed: !!end?.exit,
      source: command.source,
    });
    return { ...end, checks: runsIn(steps).map(hindrance.rejudge), hindrance };
  });
  return addJob(running, context, shellEnd);
}

/** Without `shellEnd`, the job is what a shell left running. */
export function addJob(
  { started, span, confinement }: Running,
  context: ToolContext,
  shellEnd?: ShellEnd,
): number {
  const { processes, report } = context;
  const { live } = started;
  const id = processes.nextJobId();
  const release = span.detach();
  const untold: Hindrance[] = [];
  const news: News = {
    checks: [],
    // A server that misses a secret file mostly goes on, and fails later.
    async hindrances(output) {
      confinement?.sweep();
      return [
        ...untold.splice(0),
        await hindranceOf(confinement, { output, hasFailed: !job.end, source: live.line }),
      ];
    },
  };
  void shellEnd?.then(({ hindrance }) => untold.push(hindrance));
  const ended = Promise.all([shellEnd, started.process.gone]).then(([end]) => {
    release();
    const exit = job.stopped ? undefined : end?.exit;
    const checks = job.stopped ? [] : (end?.checks ?? []);
    job.end = { exit };
    news.checks = worstOf(checks);
    processes.onJobEnd({ id, exit, checks });
    tellOutcome(
      live,
      job.stopped ? "stopped" : exit === undefined ? "ended" : `exit ${exit}`,
      !!exit || checks.some(({ result }) => result === "failed"),
      context,
    );
  });
  const awaited = shellEnd?.then((end) => {
    if (!end.leftRunning || job.stopped) return ended;
    job.shellExit = end.exit;
    return undefined;
  });
  const job: Job = { ...started, stopped: false, ended, awaited: awaited ?? ended };
  processes.jobs.set(id, job);
  newsOfJobs.set(job, news);
  report.facts.jobs = [...(report.facts.jobs ?? []), { id, command: live.line }];
  tellOutcome(live, `running as job ${id}`, false, context);
  live.jobId = id;
  return id;
}
