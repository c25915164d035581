import * as z from "zod";
import { answerFields, askFields } from "./access";
import { attachmentSchema, imageSchema } from "./attachments";
import { factsSchema, failureSchema, loadedSkillSchema, planSchema } from "./facts";
import { proofFields, receiptSchema, trialFields } from "./proof";
import { readingSchema } from "./readings";
import { reviewFields, rewindFields, snapshotFields } from "./undo";
import { pinnedSchema, viewSchema } from "./view";

export const FORMAT_VERSION = 4;
/** How the reason of an epoch begins when it allows for a quirk that was just learnt. */
export const FORM_REFUSED = "the server refused the request's form";

const jsonObject = z.record(z.string(), z.unknown());

const callSchema = z.object({
  type: z.literal("tool_use"),
  id: z.string(),
  name: z.string(),
  input: jsonObject,
});
export type ToolCall = z.infer<typeof callSchema>;

const blockSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("thinking"), thinking: z.string(), signature: z.string() }),
  z.object({ type: z.literal("redacted_thinking"), data: z.string() }),
  callSchema,
]);
export type ReplyBlock = z.infer<typeof blockSchema>;

const toolSpecSchema = z.object({ name: z.string(), description: z.string(), input_schema: jsonObject });
export type ToolSpec = z.infer<typeof toolSpecSchema>;

const usageSchema = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number().optional(),
  cacheWrite: z.number().optional(),
  /** The provider reports none, so its tokenizer was asked to count the text. */
  estimated: z.boolean().optional(),
});
export type Usage = z.infer<typeof usageSchema>;

const dollars = z.number().min(0);
export const priceSchema = z.strictObject({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
});

export type Image = z.infer<typeof imageSchema>;

const stopReasonSchema = z.enum([
  "done",
  "stopped",
  "interrupted",
  "max_turns",
  "spend_limit",
  "loop",
  "max_tokens",
  "context_full",
  "budget_too_small",
  "refusal",
  "empty_reply",
  "error",
]);
export type StopReason = z.infer<typeof stopReasonSchema>;

function event<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type>; seq: z.ZodNumber; at: z.ZodNumber } & Shape> {
  return z.object({ type: z.literal(type), seq: z.number(), at: z.number(), ...shape });
}

const messageFields = {
  text: z.string(),
  stamp: z.string().optional(),
  attachments: z.array(attachmentSchema).optional(),
  /** It was sent in plan mode. */
  plansFirst: z.boolean().optional(),
};

const callEvents = [
  event("tool_start", {
    callId: z.string(),
    effect: z.enum(["count", "read", "write", "run", "remember"]),
    /** Set when it is a verify command that starts, rather than the call itself. */
    verify: z.string().optional(),
    /** The command is known only to read. */
    onlyReads: z.boolean().optional(),
    sandboxed: z.boolean().optional(),
    /** The places, among the line's commands, of those that are counted each time that they start. */
    held: z.array(z.number()).optional(),
  }),
  /** One of those commands is let through, with its words as they expanded. */
  event("part_start", { callId: z.string(), command: z.string() }),
  event("tool_result", {
    callId: z.string(),
    tool: z.string(),
    text: z.string(),
    failure: failureSchema.optional(),
    durationMs: z.number(),
    facts: factsSchema,
    diff: z.string().optional(),
    image: imageSchema.optional(),
  }),
] as const;

export const eventSchema = z.discriminatedUnion("type", [
  event("chat", { version: z.number() }),
  event("user", {
    ...messageFields,
    maxTurns: z.number(),
    timeBudgetMs: z.number().optional(),
    /** The plan is finished, but some of its evidence no longer holds. */
    keepsPlan: z.boolean().optional(),
  }),
  /** What the user said during a task, which goes on. */
  event("steer", messageFields),
  event("resume", { maxTurns: z.number() }),
  event("epoch", {
    reason: z.string(),
    /** The protocol that is spoken, and the names of the server's departures from it. */
    provider: z.enum(["anthropic", "openai", "openai-responses", "editor"]),
    quirks: z.array(z.string()).optional(),
    /** The replies after this event keep, from earlier epochs, the reasoning that their server demands back. */
    reasoningSince: z.number().optional(),
    /** As the server gave it, in dollars for a million tokens. */
    price: priceSchema.optional(),
    endpoint: z.string(),
    model: z.string(),
    system: z.string(),
    tools: z.array(toolSpecSchema),
    strategy: z.enum(["append", "replace", "off"]),
    strategyReason: z.string(),
    replayThinking: z.boolean(),
    /** Whether the images in tool results are sent. */
    images: z.boolean().optional(),
    pinned: z.array(pinnedSchema).optional(),
    /** The context window in tokens, as the settings have it and as the server turned out to. */
    window: z.object({ configured: z.number(), tokens: z.number() }).optional(),
    /** Set when the epoch begins with a compaction. */
    view: viewSchema.optional(),
    /** Of the request for that compaction's narrative. */
    usage: usageSchema.optional(),
  }),
  event("observation", { reading: readingSchema }),
  event("notice", {
    kind: z.enum([
      "skills",
      "empty_reply",
      "cut_off",
      "call_as_text",
      "stopped",
      "reconcile",
      "proof",
      "todo_edit",
      "skill",
      "revert",
      "rewind",
      "recalled",
      "plan_mode",
    ]),
    text: z.string(),
    /** For a catalog: the description of every skill now on offer, by name. */
    skills: z.record(z.string(), z.string()).optional(),
    /** The skill whose instructions the text holds. */
    skill: loadedSkillSchema.optional(),
    /** The records that the text brings back into view. */
    records: z.array(z.number()).optional(),
  }),
  event("pin", {
    /** A user's message, or the result of a call of `remember`. */
    target: z.number(),
    pinned: z.boolean(),
  }),
  /** The name that the user gave the chat, or "" for none. It is never sent, and no rewind takes it back. */
  event("title", { text: z.string() }),
  event("status", {
    turn: z.number(),
    text: z.string(),
    /** It and any notices went ahead of the user's words. Otherwise it was the last message. */
    isAhead: z.boolean().optional(),
    /** Each line's values, and the version of the rules that they were counted by. Formats before 4 have neither. */
    values: z.array(jsonObject).optional(),
    counting: z.number().optional(),
    /** Lines that failed their recount and went out as `unknown`. */
    withheld: z.array(z.object({ key: z.string(), computed: z.string(), recounted: z.string() })),
  }),
  event("request", {
    turn: z.number(),
    epoch: z.number(),
    last: z.number(),
    params: jsonObject,
    /** The gauges that the user had switched off. */
    off: z.array(z.string()),
    /** Our own estimate of its tokens, to compare with the server's figure. */
    estimate: z.number().optional(),
    encoder: z.number(),
    sha256: z.string(),
  }),
  event("retry", { turn: z.number(), attempt: z.number(), waitMs: z.number(), reason: z.string() }),
  event("reply", {
    turn: z.number(),
    content: z.array(blockSchema),
    stopReason: z.string(),
    /** Kept for the record, never sent back and never acted on. */
    discarded: z.boolean(),
    usage: usageSchema.optional(),
    latencyMs: z.number(),
  }),
  event("ask", askFields),
  event("answer", answerFields),
  ...callEvents,
  /** A subagent begins. `subagent` is the id of the call of `delegate`, here and below. */
  event("subagent_start", { subagent: z.string(), name: z.string(), model: z.string() }),
  /** It has had a reply or a summary, which this chat pays for. */
  event("subagent_turn", {
    subagent: z.string(),
    turn: z.number(),
    by: z.object({ endpoint: z.string(), model: z.string(), price: priceSchema.optional() }),
    usage: usageSchema.optional(),
  }),
  /**
   * An event about another agent's call. The chat gets those of its subagents. A subagent gets the starts of the
   * others' calls that a counter counts.
   */
  event("relayed", {
    /** Missing for a call of the main agent. */
    subagent: z.string().optional(),
    /** It comes with each start, and with a result that had none. */
    call: callSchema.optional(),
    event: z.discriminatedUnion("type", callEvents),
  }),
  event("proof_start", { callId: z.string(), ...trialFields }),
  event("proof", proofFields),
  /** Takes the place of the last task's receipt, after the user had the runs made that it offered. */
  event("receipt", { receipt: receiptSchema }),
  event("snapshot", snapshotFields),
  event("review", reviewFields),
  event("rewind", rewindFields),
  event("label", {
    callId: z.string(),
    counter: z.string(),
    question: z.string(),
    /** Missing when the model gave none of the counter's labels. */
    label: z.string().optional(),
    /** Who was asked, which after a switch is not yet the epoch's model. */
    by: z.object({ endpoint: z.string(), model: z.string() }).optional(),
    usage: usageSchema.optional(),
  }),
  event("todo_edit", {
    action: z.enum(["add", "tick", "reopen", "remove"]),
    title: z.string(),
    /** The todo had stayed behind in an earlier phase. */
    fromEarlierPhase: z.boolean(),
    plan: planSchema,
  }),
  event("task_end", {
    reason: stopReasonSchema,
    message: z.string().optional(),
    /** What is not finished, in words. */
    open: z.array(z.string()),
    /** Formats before 4 have none. */
    receipt: receiptSchema.optional(),
    /** Added by the log: see `sealOf`. */
    seal: z.string().optional(),
  }),
]);

export type ChatEvent = z.infer<typeof eventSchema>;
export type EventOf<Type extends ChatEvent["type"]> = Extract<ChatEvent, { type: Type }>;

type Unstamped<Event> = Event extends ChatEvent ? Omit<Event, "seq" | "at"> : never;
export type NewEvent = Unstamped<ChatEvent>;
