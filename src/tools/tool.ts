import type * as z from "zod";
import type { Records } from "../context/records";
import type { SkillShelf } from "../skills/shelf";
import type { Access } from "../transcript/access";
import type { Image } from "../transcript/events";
import type { Facts, Failure, Plan } from "../transcript/facts";
import type { Rules } from "../transcript/readings";
import type { Keys } from "../transcript/secrets";
import type { Shell } from "../workspace/shell";
import type { Workspace } from "../workspace/workspace";
import type { Processes } from "./processes";

/** A failure that the model can act on. It reaches the model as text, with no stack trace. */
export class ToolError extends Error {
  constructor(
    readonly kind: Failure,
    message: string,
    readonly fix?: string,
  ) {
    super(message);
  }
}

/** What a call has done so far. It is filled in as the call goes, so that a failure loses none of it. */
export interface Report {
  facts: Omit<Facts, "signature" | "fingerprint">;
  /** Parts of the result's first line, which only the harness writes. */
  notes: string[];
  diff?: string;
  image?: Image;
}

export interface ToolContext {
  callId: string;
  workspace: Workspace;
  signal: AbortSignal;
  report: Report;
  /** Returns the time at which the access, once allowed, was put on record. Otherwise throws a `ToolError`. */
  permit(access: Access): Promise<number>;
  /** Whether reading the file needs no approval. */
  mayRead(path: string): boolean;
  /** The file as the model last knew it. */
  seen(path: string): Facts["seen"];
  plan(): Plan;
  declaredChecks: Rules["checks"];
  /** Whether a check with this key has run in the chat. */
  isCheck(key: string): boolean;
  verifyTimeoutMs: number;
  processes: Processes;
  shell: Shell;
  skills: SkillShelf;
  /** Puts the file's content on record, flushed, before it is replaced. `before` is missing for a new file. */
  keepSnapshot(path: string, before: Buffer | undefined, after: Buffer): Promise<void>;
  /** The most that the result's text may cost, by `estimateTokens`. */
  maxTokens: number;
  seesImages: boolean;
  /** Those that the next request will carry. */
  images(): Image[];
  records: Records;
  /** A part of a secret cannot be recognised, so text is redacted before it is cut or matched. */
  keys: Keys;
}

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** `none`: it only changes the chat's own state, and asks `permit` for anything more. */
  effect: "none" | "read" | "write" | "run";
  run(input: Input, context: ToolContext): Promise<string>;
}

/** Infers the executor's input from the schema. */
export function defineTool<Input>(tool: Tool<Input>): Tool {
  return tool;
}
