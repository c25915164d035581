import { createRecount, type Recount } from "../audit/recount";
import { type Conversation, createConversation } from "../context/conversation";
import { createDeliveryChooser, type DeliveryChooser } from "../context/delivery";
import { createMeter, type Meter } from "../context/meter";
import { createPins, type Pins } from "../context/pins";
import { createSizeMeter, type SizeMeter } from "../context/size";
import { createStatus, type Status } from "../status/status";
import { createTrail, type Trail } from "../status/trail";
import { type Branch, followBranch } from "../transcript/branch";
import type { ChatEvent, EventOf } from "../transcript/events";
import { foldOnDemand } from "../transcript/on-demand";
import type { Reading, ReadingOf } from "../transcript/readings";
import { callsOf } from "../transcript/replies";

/** The folds that a request is made from. */
interface RequestState {
  conversation: Conversation;
  delivery: DeliveryChooser;
  size: SizeMeter;
  pins: Pins;
  trail: Branch<Trail>;
  recount: Recount;
}

/** All that the agent knows about a chat. It is a fold over the transcript and nothing else. */
export interface ChatState extends Readonly<RequestState> {
  foldForRequests(event: ChatEvent): void;
  status: Status;
  meter: Meter;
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
  const folds: RequestState = {
    conversation: createConversation(),
    delivery: createDeliveryChooser(),
    size: createSizeMeter(),
    pins: createPins(),
    trail: followBranch(createTrail),
    recount: createRecount(),
  };
  const all = Object.values(folds) as { fold(event: ChatEvent): unknown }[];
  const later = foldOnDemand(folds, (event) => all.forEach((each) => each.fold(event)));
  const rest = {
    status: createStatus(),
    meter: createMeter(),
    readings: {},
    callIds: new Set<string>(),
    askedToReconcile: false,
  };
  return Object.assign(later.parts, rest, { foldForRequests: later.fold });
}

export function foldState(state: ChatState, event: ChatEvent): void {
  state.foldForRequests(event);
  state.status.fold(event);
  state.meter.fold(event);
  if (event.type === "observation") Object.assign(state.readings, { [event.reading.kind]: event.reading });
  if (event.type === "notice" && event.kind === "reconcile") state.askedToReconcile = true;
  if (event.type === "user") state.askedToReconcile = false;
  if (event.type === "user" || event.type === "resume" || event.type === "rewind") state.end = undefined;
  if (event.type === "epoch") state.lastEpoch = event;
  if (event.type === "request") state.lastRequest = event;
  if (event.type === "reply") for (const { id } of callsOf(event)) state.callIds.add(id);
  if (event.type === "task_end") state.end = event;
}
