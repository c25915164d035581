import * as z from "zod";

/** What a tool wants to do, as shown to the user for approval. */
const accessSchema = z.discriminatedUnion("effect", [
  z.object({ effect: z.literal("read"), path: z.string() }),
  z.object({ effect: z.literal("write"), path: z.string(), diff: z.string() }),
  z.object({ effect: z.literal("run"), command: z.string(), cwd: z.string() }),
  z.object({ effect: z.literal("count") }),
]);
export type Access = z.infer<typeof accessSchema>;

export const askFields = { callId: z.string(), access: accessSchema, why: z.string().optional() };
export const answerFields = { callId: z.string(), allowed: z.boolean() };

/** The user's answer to a question. */
export interface Approval {
  allowed: boolean;
  /** For the model. */
  reason?: string;
}
