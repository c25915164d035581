import { editor } from "../parts/host";
import type { ChatAction, FromChat, FromLog } from "./protocol";

export function post(message: FromChat | FromLog): void {
  editor.postMessage(message);
}

export function act(action: ChatAction): () => void {
  return () => post({ type: "action", action });
}

/** Enter, but not the Enter that confirms a word in an input method. Safari reports that one only by its key code. */
export function isSubmit(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229;
}
