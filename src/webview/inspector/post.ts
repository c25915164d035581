import { editor } from "../parts/host";
import type { FromInspector } from "./protocol";

export function request(message: FromInspector): void {
  editor.postMessage(message);
}
