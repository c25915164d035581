import * as z from "zod";
import { defineTool } from "./tool";

const DECIDE = "Decide for yourself, go on, and state in your answer what you assumed.";

export const askUserTool = defineTool({
  name: "ask_user",
  description: "Ask the user what only they can decide. They pick an option or type an answer.",
  effect: "none",
  input: z.object({
    question: z.string().trim().min(1).max(4000),
    options: z.array(z.string().trim().min(1).max(500)).max(10).optional(),
  }),

  async run({ question, options = [] }, context) {
    const reply = await context.consult({ effect: "question", question, options: [...new Set(options)] });
    const answer = (reply?.allowed ? reply.answer : reply?.reason)?.trim();
    context.report.notes.push(answer ? "answered by the user" : "no answer");
    return answer || `${reply ? "The user chose not to answer." : "There is nobody to ask."} ${DECIDE}`;
  },
});
