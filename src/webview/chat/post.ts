import { editor } from "../parts/host";
import type { ChatAction, FromChat, FromLog } from "./protocol";

export function post(message: FromChat | FromLog): void {
  editor.postMessage(message);
}

export function act(action: ChatAction): () => void {
  return () => post({ type: "action", action });
}

/** The key is an input method's. Safari reports the one that confirms a word only by its key code. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

/** Enter, but not the Enter that confirms a word in an input method. */
export function isSubmit(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !isComposing(event);
}
