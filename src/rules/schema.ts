import * as z from "zod";

const MAX_COUNTERS = 10;

const name = z.string().trim().min(1).max(40);
const pattern = z.string().min(1).max(1000);

const counter = z.strictObject({
  name: name.describe("What is counted, as the status block names it."),
  tool: z.string().min(1).describe("The tool whose calls are counted, such as run_command."),
  match: z
    .record(z.string(), pattern)
    .optional()
    .describe("Input field: RE2 pattern. All must match. A command is matched one simple command at a time."),
  by: z.string().min(1).optional().describe("Count apart for each value of this named group or input field."),
  limit: z.int().min(0).optional().describe("The most calls allowed, for each value of `by`."),
  at_limit: z
    .enum(["block", "warn", "ask"])
    .optional()
    .describe("What happens to a call past the limit. Default: block."),
  scope: z
    .enum(["chat", "task"])
    .optional()
    .describe("Count over the whole chat (default), or afresh in each task."),
  question: z
    .string()
    .trim()
    .min(1)
    .max(500)
    .optional()
    .describe("Put to the model about each matching result. Such a counter only ever warns."),
  labels: z
    .array(name)
    .min(2)
    .max(10)
    .optional()
    .describe("The answers that the model may give to `question`."),
});

const check = z.strictObject({
  name: name.describe("The check's name in the status block."),
  match: pattern
    .optional()
    .describe("An RE2 pattern, matched against each simple command. Default: `command` as it is."),
  command: z
    .string()
    .trim()
    .min(1)
    .max(1000)
    .optional()
    .describe("The command line with which Tally runs it."),
  required: z.boolean().optional().describe("Work is verified only when every required check passes."),
});

/** `.tally/status.yaml`. `npx tsx scripts/rules-schema.ts` writes it to media/ as a JSON schema. */
export const rulesFileSchema = z.strictObject({
  version: z.literal(1).optional().describe("The format's version."),
  counters: z.array(counter).max(MAX_COUNTERS).optional().describe("Calls to count, and their limits."),
  checks: z
    .array(check)
    .max(50)
    .optional()
    .describe("Commands that count as checks, besides the usual runners."),
});

export function rulesJsonSchema(): object {
  return z.toJSONSchema(rulesFileSchema.meta({ title: "Tally's counters and checks" }), {
    target: "draft-7",
  });
}
