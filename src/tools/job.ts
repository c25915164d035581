import * as z from "zod";
import { stopJob } from "../workspace/jobs";
import { within } from "./within";
import { MAX_WAIT_S } from "./run-command";
import { defineTool, ToolError } from "./tool";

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

  async run({ id, action, wait_s = 0 }, { processes: { jobs }, signal, report }) {
    const job = jobs.get(id);
    if (!job) {
      const known =
        jobs.size > 0
          ? `The jobs are ${[...jobs.keys()].join(", ")}.`
          : "Start one with run_command and background.";
      throw new ToolError("not_found", `There is no job ${id}. Jobs end when Tally does.`, known);
    }
    if (action === "stop") await stopJob(job);
    else await within(job.ended, wait_s * 1000, signal);
    const output = job.process.takeOutput() || "[No new output.]";
    report.notes.push(`job ${id} ${job.stopped ? "stopped" : job.end ? "ended" : "running"}`);
    report.facts.exit = job.end?.exit;
    if (!job.end) report.facts.expectedRepeat = true;
    if (job.end?.exit) throw new ToolError("command_failed", output);
    return output;
  },
});
