import type { VNode } from "preact";

export function LiveCommand(_: { callId: string }): VNode | null {
  return null;
}
