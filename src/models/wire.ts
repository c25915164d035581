import type { EventOf } from "../transcript/events";
import { editorRequest } from "./editor-request";
import type { RequestBody } from "./model";
import { toChatCompletion } from "./openai-request";

export type Target = Pick<EventOf<"epoch">, "provider" | "endpoint">;

/** Old requests are rebuilt through these, so each is pure and frozen: other bytes need a new `ENCODER_VERSION`. */
const TRANSLATIONS: Partial<Record<Target["provider"], (body: RequestBody, url: string) => object>> = {
  openai: toChatCompletion,
  editor: editorRequest,
};

/** What a provider is sent for `body`. */
export function wireBody(body: RequestBody, { provider, endpoint }: Target): object {
  return TRANSLATIONS[provider]?.(body, endpoint) ?? body;
}
