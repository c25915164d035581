import { createRecount, type Recount } from "../audit/recount";
import { type Conversation, createConversation } from "../context/conversation";
import { createDeliveryChooser, type DeliveryChooser } from "../context/delivery";
import { createPins, type Pins } from "../context/pins";
import { createSizeMeter, type SizeMeter } from "../context/size";
import { createStatus, type Status } from "../status/status";
import { createTrail, type Trail } from "../status/trail";
import { type Branch, followBranch } from "../transcript/branch";
import type { ChatEvent, EventOf } from "../transcript/events";
import type { Reading, ReadingOf } from "../transcript/readings";
import { callsOf } from "../transcript/replies";

/** All that the agent knows about a chat. It is a fold over the transcript and nothing else. */
export interface ChatState {
  conversation: Conversation;
  delivery: DeliveryChooser;
  size: SizeMeter;
  pins: Pins;
  trail: Branch<Trail>;
  status: Status;
  recount: Pick<Recount, "check"> & { fold(event: ChatEvent): void };
  readings: { [Kind in Reading["kind"]]?: ReadingOf<Kind> };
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
    conversation: createConversation(),
    delivery: createDeliveryChooser(),
    size: createSizeMeter(),
    pins: createPins(),
    trail: followBranch(createTrail),
    status: createStatus(),
    recount: recountOnDemand(),
    readings: {},
    callIds: new Set(),
    askedToReconcile: false,
  };
}

/** Only a request needs the recount, so a chat that is opened to be read does not wait for it. */
function recountOnDemand(): ChatState["recount"] {
  const recount = createRecount();
  const waiting: ChatEvent[] = [];
  return {
    fold: (event) => void waiting.push(event),
    check(block, off) {
      for (const event of waiting.splice(0)) recount.fold(event);
      return recount.check(block, off);
    },
  };
}

export function foldState(state: ChatState, event: ChatEvent): void {
  state.conversation.fold(event);
  state.delivery.fold(event);
  state.size.fold(event);
  state.pins.fold(event);
  state.trail.fold(event);
  state.status.fold(event);
  state.recount.fold(event);
  if (event.type === "observation") Object.assign(state.readings, { [event.reading.kind]: event.reading });
  if (event.type === "notice" && event.kind === "reconcile") state.askedToReconcile = true;
  if (event.type === "user") state.askedToReconcile = false;
  if (event.type === "user" || event.type === "resume" || event.type === "rewind") state.end = undefined;
  if (event.type === "epoch") state.lastEpoch = event;
  if (event.type === "request") state.lastRequest = event;
  if (event.type === "reply") for (const { id } of callsOf(event)) state.callIds.add(id);
  if (event.type === "task_end") state.end = event;
}
