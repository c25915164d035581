import type { ChatEvent } from "./events";

interface EventTraits {
  /** Flushed to disk at once. A power cut may lose other events, but none of the user's words or of a file's history. */
  flushed?: true;
  /** It is sent to the model as a message, so a hash must cover it. */
  message?: true;
  /** Only a running task writes it. */
  signOfLife?: true;
  /** It belongs to the turn that follows it, with which it is sent. */
  precedesTurn?: true;
  /** The list of chats reads it, for a title or a search. */
  listed?: true;
}

/** A new type of event does not compile until it has a row here. */
export const EVENT_TRAITS: Record<ChatEvent["type"], EventTraits> = {
  chat: { listed: true },
  user: { flushed: true, message: true, signOfLife: true, precedesTurn: true, listed: true },
  steer: { flushed: true, message: true, precedesTurn: true, listed: true },
  resume: { signOfLife: true, precedesTurn: true },
  title: { flushed: true, listed: true },
  epoch: { precedesTurn: true },
  observation: { precedesTurn: true },
  notice: { message: true, precedesTurn: true },
  status: {},
  request: { signOfLife: true },
  retry: {},
  reply: { message: true, signOfLife: true, listed: true },
  ask: {},
  answer: {},
  tool_start: { signOfLife: true },
  part_start: { signOfLife: true },
  tool_result: { message: true },
  subagent_start: { signOfLife: true },
  subagent_turn: { signOfLife: true },
  relayed: {},
  proof_start: { signOfLife: true },
  proof: {},
  receipt: { flushed: true },
  label: {},
  todo_edit: { precedesTurn: true },
  pin: { flushed: true },
  snapshot: { flushed: true },
  review: { flushed: true },
  rewind: { flushed: true, listed: true },
  task_end: { flushed: true },
};
