import { editor } from "../parts/host";
import type { FromComposer } from "./composer/protocol";

export function tell(message: FromComposer): void {
  editor.postMessage(message);
}
