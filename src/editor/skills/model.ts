import type * as vscode from "vscode";
import type { AgentSettings } from "../../agent/settings";
import { isSetUp, SetupError } from "../../models/endpoint";
import { readSettings } from "../settings";

/** The settings for a request to the model. Throws if there is no model. */
export async function readModelSettings(secrets: vscode.SecretStorage): Promise<AgentSettings> {
  const settings = await readSettings(secrets);
  if (isSetUp(settings.endpoint)) return settings;
  throw new SetupError('No model is set up. Run "Tally: Set API Key" or "Tally: Connect to a Server".');
}
