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
  meter: Meter;
  /** While this is set, the five folds below lack these events. Only a request needs them: see `catchUp`. */
  putOff?: ChatEvent[];
  recount: Recount;
  conversation: Conversation;
  delivery: DeliveryChooser;
  size: SizeMeter;
  pins: Pins;
  callIds: Set<string>;
  /** The model has been told, in this task, what Tally's own runs found. */
  wasSentBack: boolean;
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
    wasSentBack: false,
  };
}

/** A long chat that is opened only to be read does not wait for the folds that a request needs. */
export function catchUp(state: ChatState): void {
  for (const event of state.putOff ?? []) foldForRequests(state, event);
  state.putOff = undefined;
}

function foldForRequests({ recount, conversation, delivery, size, pins }: ChatState, event: ChatEvent): void {
  for (const part of [recount, conversation, delivery, size, pins]) part.fold(event);
}

export function foldState(state: ChatState, event: ChatEvent): void {
  state.facts.fold(event);
  state.meter.fold(event);
  if (state.putOff) state.putOff.push(event);
  else foldForRequests(state, event);
  if (event.type === "notice" && event.kind === "proof") state.wasSentBack = true;
  if (event.type === "user") state.wasSentBack = false;
  if (event.type === "user" || event.type === "resume" || event.type === "rewind") state.end = undefined;
  if (event.type === "epoch") state.lastEpoch = event;
  if (event.type === "request") state.lastRequest = event;
  if (event.type === "reply") for (const { id } of callsOf(event)) state.callIds.add(id);
  if (event.type === "relayed") state.callIds.add(event.event.callId);
  if (event.type === "task_end") state.end = event;
}
