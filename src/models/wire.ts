import { editorRequest } from "./editor-request";
import type { RequestBody } from "./model";
import { toChatCompletion } from "./openai-request";
import { type Dialect, has, protocolOf } from "./quirks";
import { toResponsesRequest } from "./responses-request";
import { withStrictRoles } from "./strict-roles";

/** Old requests are rebuilt through these, so each is pure and frozen: other bytes need a new quirk or `ENCODER_VERSION`. */
const TRANSLATIONS: Record<ReturnType<typeof protocolOf>, (body: RequestBody, dialect: Dialect) => object> = {
  anthropic: (body) => body,
  openai: toChatCompletion,
  "openai-responses": toResponsesRequest,
  editor: editorRequest,
};

/** What a provider is sent for `body`. */
export function wireBody(body: RequestBody, dialect: Dialect): object {
  const fitted = has(dialect, "strict roles") ? { ...body, messages: withStrictRoles(body.messages) } : body;
  return TRANSLATIONS[protocolOf(dialect)](fitted, dialect);
}
