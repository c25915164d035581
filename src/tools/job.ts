import * as z from "zod";
import { stopJob } from "../workspace/processes/jobs";
import { describeRun } from "./command-checks";
import { newsOfJobs } from "./command-jobs";
import { roomForOutput, SURVIVORS } from "./command-runner";
import { watching } from "./command-start";
import { MAX_WAIT_S } from "./run-command";
import { askForMissed, reportHindrances } from "./sandboxed";
import { defineTool, ToolError } from "./tool";
import { within } from "./within";

export const jobTool = defineTool({
  name: "job",
  description:
    "Read a background job's new output, or stop it. wait_s first waits up to that long for it to end.",
  effect: "none",
  input: z.object({
    id: z.coerce.number().int(),
    action: z.enum(["read", "stop"]),
    wait_s: z.number().min(0).max(MAX_WAIT_S).optional(),
  }),

  async run({ id, action, wait_s = 0 }, context) {
    const { callId, signal, report } = context;
    const jobs = new Map([...context.processes.jobs].filter(([each]) => context.mayUseJob(each)));
    const job = jobs.get(id);
    if (!job) {
      const known =
        jobs.size > 0
          ? `The jobs are ${[...jobs.keys()].join(", ")}.`
          : "Start one with run_command and background.";
      throw new ToolError("not_found", `There is no job ${id}. Jobs end when Tally does.`, known);
    }
    if (action === "stop" && context.isPlanning)
      throw new ToolError("refused", "In plan mode you can only read.");
    if (action === "read")
      await watching(job.live, { callId }, context, () => within(job.awaited, wait_s * 1000, signal));
    const warning = action === "read" || (await stopJob(job)) ? "" : `\n${SURVIVORS}`;
    const output = (job.output.take(roomForOutput(context)) || "[No new output.]") + warning;
    const { end, shellExit } = job;
    const going = shellExit === undefined ? "running" : "exited, leaving processes running";
    report.notes.push(`job ${id} ${job.stopped ? "stopped" : end ? "ended" : going}`);
    const news = newsOfJobs.get(job);
    const [checks, hindrances] = [news?.checks ?? [], (await news?.hindrances(output)) ?? []];
    if (action === "read") await askForMissed(hindrances, context);
    reportHindrances(hindrances, report);
    report.notes.push(...checks.map(describeRun));
    if (checks.length > 0) report.facts.jobChecks = checks;
    report.facts.exit = end ? end.exit : shellExit;
    // A build's result does not wait for the daemon that it started. From here on, the job is that daemon.
    if (shellExit !== undefined) Object.assign(job, { shellExit: undefined, awaited: job.ended });
    if (!end) report.facts.expectedRepeat = true;
    if (report.facts.exit) throw new ToolError("command_failed", output);
    return output;
  },
});
