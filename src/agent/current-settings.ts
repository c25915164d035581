import { GAUGE_NAMES } from "../block/lines";
import { type Window, windowOf } from "../context/window";
import { profileOf } from "../models/profile";
import { APPROVAL_MODES } from "../permissions/decide";
import type { Session } from "./session";
import type { AgentSettings } from "./settings";
import { askAboutModel, withReported } from "./turn/reported-model";

/**
 * The user's settings as they are now, within what the agent's profile allows and the server says of the model.
 * A task gives its signal before each turn, so that the server is asked when that is due.
 */
export async function currentSettings(session: Session, task?: AbortSignal): Promise<AgentSettings> {
  const { host, log, agent } = session;
  const settings = await host.settings();
  log.hide(settings.endpoint.key ?? "");
  if (task) await askAboutModel(session, settings, task);
  const isTooLoose = APPROVAL_MODES.indexOf(settings.approval) > APPROVAL_MODES.indexOf(agent.loosestMode);
  return {
    ...withReported(session, settings),
    approval: isTooLoose ? agent.loosestMode : settings.approval,
    gaugesOff: [
      ...new Set([...settings.gaugesOff, ...GAUGE_NAMES.filter((name) => !agent.gauges.includes(name))]),
    ],
  };
}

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
