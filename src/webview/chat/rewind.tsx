import type { VNode } from "preact";
import type { EventOf } from "../../transcript/events";

export function RewindButton(_: { seq: number; busy: boolean }): VNode | null {
  return null;
}

export function UndoNote(_: { event: EventOf<"rewind" | "review">; busy: boolean }): VNode | null {
  return null;
}
