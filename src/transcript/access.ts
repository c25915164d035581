import * as z from "zod";

/** A plan as the model proposes it, or as the user has edited it. */
const proposalSchema = z.object({
  goal: z.string(),
  phases: z.array(z.object({ title: z.string(), verify: z.string().optional() })),
});
export type Proposal = z.infer<typeof proposalSchema>;

export const MAX_PHASES = 20;
export const MAX_TITLE = 500;
export const MAX_VERIFY = 1000;

/** What a tool wants to do, as shown to the user for approval. */
const accessSchema = z.discriminatedUnion("effect", [
  z.object({ effect: z.literal("read"), path: z.string() }),
  z.object({ effect: z.literal("write"), path: z.string(), diff: z.string() }),
  z.object({
    effect: z.literal("run"),
    command: z.string(),
    cwd: z.string(),
    unsandboxed: z.boolean().optional(),
  }),
  /** A sandboxed command wants to reach this host, or to read this secret file. */
  z.object({ effect: z.enum(["connect", "secret"]), name: z.string() }),
  z.object({
    effect: z.literal("fetch"),
    url: z.string(),
    /** With its port, unless that is the usual one. */
    host: z.string(),
    /** It is, or resolves to, an address of this machine or of a private network. */
    isPrivate: z.boolean().optional(),
    /** The address that redirected to it. */
    from: z.string().optional(),
  }),
  z.object({ effect: z.literal("question"), question: z.string(), options: z.array(z.string()) }),
  z.object({ effect: z.literal("plan"), ...proposalSchema.shape }),
  z.object({ effect: z.literal("count") }),
  z.object({ effect: z.literal("remember"), text: z.string() }),
  z.object({
    effect: z.literal("mcp"),
    /** As the model calls it. `tool` is the server's own name for it. */
    name: z.string(),
    server: z.string(),
    tool: z.string(),
    /** JSON, as the server will get it. */
    input: z.string(),
  }),
]);
export type Access = z.infer<typeof accessSchema>;
/** What a call itself may ask for, as opposed to a command that it runs. */
export type CallAccess = Exclude<Access, { effect: "connect" | "secret" } | Consultation>;
/** What only the user can settle, in any approval mode. */
export type Consultation = Extract<Access, { effect: "question" | "plan" }>;

/** A part of a command line that needs approval, by its offsets. Parts may lie within each other. */
const concernSchema = z.object({ start: z.number(), end: z.number(), why: z.string() });
export type Concern = z.infer<typeof concernSchema>;

/** For a subagent's call, `subagent` is the id of the call of `delegate`. */
const callFields = { callId: z.string(), subagent: z.string().optional() };

export const askFields = {
  ...callFields,
  access: accessSchema,
  why: z.string().optional(),
  concerns: z.array(concernSchema).optional(),
  /** What "always" would remember. Missing when it is not on offer. */
  prefixes: z.array(z.string()).optional(),
  /** The mode `auto` is available, and would have spared this question. */
  offersAuto: z.boolean().optional(),
};
export const answerFields = {
  ...callFields,
  allowed: z.boolean(),
  /** Why the user declined. */
  reason: z.string().optional(),
  /** The plan that the user approved, which ends plan mode. */
  plan: proposalSchema.optional(),
  /** For the record only: a transcript grants nothing. */
  remembered: z.array(z.string()).optional(),
};

/** The user's answer to a question. */
export interface Approval {
  allowed: boolean;
  /** For the model. */
  reason?: string;
  /** The prefixes to allow from now on, as the user edited them. */
  remember?: string[];
  /** For a question: the option that was chosen, or what was typed. */
  answer?: string;
  /** For a plan: as the user edited it. */
  plan?: Proposal;
}
