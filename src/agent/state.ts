import { createRecount, type Recount } from "../audit/recount/recount";
import { type Conversation, createConversation } from "../context/conversation";
import { createDeliveryChooser, type DeliveryChooser } from "../context/delivery";
import { createMeter, type Meter } from "../context/meter";
import { createPins, type Pins } from "../context/pins";
import { createSizeMeter, type SizeMeter } from "../context/size";
import { type ChatFacts, createFacts } from "../facts/facts";
import type { ChatEvent, EventOf } from "../transcript/events";
import { callsOf } from "../transcript/messages";

/** All that the agent knows about a chat. It is a fold over the transcript and nothing else. */
export interface ChatState {
  facts: ChatFacts;
  recount: Recount;
  conversation: Conversation;
  delivery: DeliveryChooser;
  size: SizeMeter;
  pins: Pins;
  meter: Meter;
  callIds: Set<string>;
  askedToReconcile: boolean;
  /** On whatever branch. */
  lastEpoch?: EventOf<"epoch">;
  lastRequest?: EventOf<"request">;
  /** How the last task ended, unless another has begun. */
  end?: EventOf<"task_end">;
}

export function initialState(): ChatState {
  return {
    facts: createFacts(),
    recount: createRecount(),
    conversation: createConversation(),
    delivery: createDeliveryChooser(),
    size: createSizeMeter(),
    pins: createPins(),
    meter: createMeter(),
    callIds: new Set(),
    askedToReconcile: false,
  };
}

export function foldState(state: ChatState, event: ChatEvent): void {
  const { facts, recount, conversation, delivery, size, pins, meter } = state;
  for (const part of [facts, recount, conversation, delivery, size, pins, meter]) part.fold(event);
  if (event.type === "notice" && event.kind === "reconcile") state.askedToReconcile = true;
  if (event.type === "user") state.askedToReconcile = false;
  if (event.type === "user" || event.type === "resume" || event.type === "rewind") state.end = undefined;
  if (event.type === "epoch") state.lastEpoch = event;
  if (event.type === "request") state.lastRequest = event;
  if (event.type === "reply") for (const { id } of callsOf(event)) state.callIds.add(id);
  if (event.type === "task_end") state.end = event;
}
