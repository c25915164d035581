import * as z from "zod";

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
export type CallAccess = Exclude<Access, { effect: "connect" | "secret" }>;

/** A part of a command line that needs approval, by its offsets. Parts may lie within each other. */
const concernSchema = z.object({ start: z.number(), end: z.number(), why: z.string() });
export type Concern = z.infer<typeof concernSchema>;

export const askFields = {
  callId: z.string(),
  access: accessSchema,
  why: z.string().optional(),
  concerns: z.array(concernSchema).optional(),
  /** What "always" would remember. Missing when it is not on offer. */
  prefixes: z.array(z.string()).optional(),
  /** The mode `auto` is available, and would have spared this question. */
  offersAuto: z.boolean().optional(),
};
export const answerFields = {
  callId: z.string(),
  allowed: z.boolean(),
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
}
