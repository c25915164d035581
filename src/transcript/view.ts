import * as z from "zod";

/** Text that is in every request, word for word. */
export const pinnedSchema = z.object({
  source: z.enum(["file", "memory", "message", "note"]),
  /** Of a file. */
  path: z.string().optional(),
  text: z.string(),
});
export type Pinned = z.infer<typeof pinnedSchema>;

const decisionSchema = z.object({
  /** The event that begins the record. */
  seq: z.number(),
  /** Why it had its place in the queue. The first three are required. */
  why: z.enum(["request", "latest", "unanswered", "hit", "user", "recent"]),
  /** `bare`: a message without its bulky attachments. */
  shown: z.enum(["whole", "stub", "bare", "no"]),
  cost: z.number(),
  /** The room left after this decision. */
  left: z.number(),
});
export type Decision = z.infer<typeof decisionSchema>;

const summarySchema = z.object({
  /** As it is sent. */
  text: z.string(),
  /** The part of it that a model wrote, now or at an earlier compaction. */
  narrative: z.string().optional(),
  /** Why the turns that leave the view now have no narrative. */
  failure: z.string().optional(),
});

const carriedSkillSchema = z.object({
  name: z.string(),
  /** `kept`: the record that loaded it is still in view. */
  state: z.enum(["kept", "attached", "dropped"]),
  /** The notice that holds its instructions, or that says that they are gone. */
  text: z.string().optional(),
});
export type CarriedSkill = z.infer<typeof carriedSkillSchema>;

/** What a compaction leaves in view. A record with no decision is out of view. */
export const viewSchema = z.object({
  mode: z.enum(["recent", "retrieve"]),
  /** In tokens: the request's size before, the budget, its required part, and the size after. */
  before: z.number(),
  budget: z.number(),
  required: z.number(),
  after: z.number(),
  decisions: z.array(decisionSchema),
  summary: summarySchema.optional(),
  skills: z.array(carriedSkillSchema),
  /** The user's message that awaits an answer. It comes after the summary, so that the request still ends on it. */
  endsOn: z.number().optional(),
});
export type View = z.infer<typeof viewSchema>;
