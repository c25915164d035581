import * as z from "zod";
import { defineTool, ToolError } from "./tool";

export const delegateTool = defineTool({
  name: "delegate",
  description:
    "Give a task to a subagent, which sees nothing of this chat, and get its report. Calls in one reply run at once. " +
    "agent is general (default), or explore, which only reads.",
  effect: "none",
  input: z.object({ task: z.string().trim().min(1).max(100_000), agent: z.string().trim().optional() }),

  run({ task, agent }, context) {
    if (!context.delegate)
      throw new ToolError("unavailable", "There are no subagents here.", "Do it yourself.");
    return context.delegate(task, agent || "general", context);
  },
});
