import * as z from "zod";
import { lastingOf } from "../rules/lasting";
import { quote } from "../text/quote";
import { isFolder } from "../workspace/files";
import { runInBackground } from "./command-jobs";
import { roomForOutput, runToEnd } from "./command-runner";
import { prepareCommand } from "./command-start";
import { targetOf } from "./file-access";
import { defineTool, ToolError } from "./tool";

const DEFAULT_TIMEOUT_S = 120;
export const MAX_WAIT_S = 3600;

const NOT_FOUND = "The program was not found. Check its name and path, or use another.";
const FIXES: Record<number, string> = {
  126: "The program cannot be run as it is. Check its permissions, or run it through its interpreter.",
  127: NOT_FOUND,
  // cmd's own code for it.
  9009: NOT_FOUND,
};

export const runCommandTool = defineTool({
  name: "run_command",
  description:
    "Run a shell command, with no input and no state kept between calls. Long output is cut for you. " +
    "Use background for servers and slow work.",
  effect: "run",
  input: z.object({
    command: z.string().trim().min(1).max(100_000),
    cwd: z.string().optional(),
    timeout_s: z.number().positive().max(MAX_WAIT_S).optional().describe(`Default ${DEFAULT_TIMEOUT_S}`),
    background: z.boolean().optional(),
    unsandboxed: z.boolean().optional().describe("Only after the sandbox blocked it"),
  }),

  async run({ command: line, cwd, timeout_s = DEFAULT_TIMEOUT_S, background, unsandboxed }, context) {
    const { facts, notes } = context.report;
    const folder = targetOf(context.workspace, cwd || ".");
    if (!isFolder(folder.file)) {
      throw new ToolError(
        "invalid_input",
        `cwd ${quote(folder.path)} is not a folder.`,
        "Leave cwd out, or name one that exists.",
      );
    }
    const command = { ...prepareCommand(line, folder.file, context), unsandboxed };
    if (background) {
      notes.push(`job ${await runInBackground(command, context)} started`);
      return "It is running. Use job to read its output, wait for it or stop it.";
    }
    const limits = { timeoutMs: timeout_s * 1000, maxTokens: roomForOutput(context, line) };
    const { exit, output, allowedMs } = await runToEnd(command, limits, context);
    Object.assign(facts, { exit, empty: output === "" });
    if (exit === undefined) {
      facts.lasting = "passing";
      const message = `${output}\nIt was ended after ${allowedMs / 1000}s.`.trimStart();
      throw new ToolError("timeout", message, "Raise timeout_s, or set background.");
    }
    if (exit === 0) return output || "[No output.]";
    // A failing test may print anything, "404" too, and says nothing about trying again.
    facts.lasting = exit in FIXES ? "permanent" : !facts.checks?.length ? lastingOf(output) : undefined;
    throw new ToolError("command_failed", output || "[No output.]", FIXES[exit]);
  },
});
