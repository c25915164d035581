import * as vscode from "vscode";
import { ModelError } from "../../models/model";
import { oneLine, startOf } from "../../text/clip";

// Past its three codes the editor passes on whatever the model's extension threw, so there are only words to go by.
const OVERFLOW =
  /exceeds? (the )?(\w+ )?(token limit|context)|(prompt|input) is too long|context.length|too many tokens/i;
const PASSING =
  /rate.?limit|too many requests|overloaded|server error|unavailable|timed? ?out|network|fetch failed|ECONNRESET|try again|\b(429|50[0234]|529)\b/i;
const SPENT = /quota|allowance|credit|billing/i;

export function missingModel(model: string): ModelError {
  return new ModelError(
    "fatal",
    `The editor does not offer the model "${model}". Check that its extension is enabled and signed in, or run "Tally: Choose Model".`,
  );
}

/** Only what is known to pass is tried again, as each request may count against a quota. */
export function explainError(error: unknown, model: string): ModelError {
  if (error instanceof ModelError) return error;
  const said = startOf(oneLine(error instanceof Error ? error.message : String(error)), 400);
  const fatal = (message: string): ModelError => new ModelError("fatal", message);
  switch (error instanceof vscode.LanguageModelError ? error.code : undefined) {
    case "NoPermissions":
      return fatal(
        `Tally is not allowed to use ${model}. Try again and choose Allow, or grant it under Accounts, Manage Language Model Access. The editor said: ${said}`,
      );
    case "Blocked":
      return fatal(
        `Requests to ${model} are blocked, as happens when a quota is used up. Wait, or choose another model. The editor said: ${said}`,
      );
    case "NotFound":
      return missingModel(model);
    default:
  }
  if (OVERFLOW.test(said)) return new ModelError("overflow", said);
  return !SPENT.test(said) && PASSING.test(said)
    ? new ModelError("passing", `${model} failed: ${said}`)
    : fatal(`The request to ${model} failed. Its extension said: ${said}`);
}
