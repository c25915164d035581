import { type Window, windowOf } from "../context/window";
import { profileOf } from "../models/profile";
import type { Session } from "./session";
import type { AgentSettings } from "./settings";

/** The window as configured, unless an overflow has shown that of this server and model to be smaller. */
export function currentWindow(
  { log, state }: Pick<Session, "log" | "state">,
  settings: AgentSettings,
): Window {
  const { contextWindow, maxOutputTokens } = profileOf(settings.model, settings.profile);
  const { endpoint, model, window } = state.lastEpoch ?? {};
  const stillHolds =
    window?.configured === contextWindow &&
    model === settings.model &&
    endpoint === log.redact(settings.endpoint.url);
  return windowOf(stillHolds ? window.tokens : contextWindow, maxOutputTokens);
}
