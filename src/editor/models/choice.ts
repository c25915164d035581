import * as vscode from "vscode";
import type { AgentSettings } from "../../agent/settings";
import { ANTHROPIC_URL, type Endpoint, isSetUp, OPENAI_URL } from "../../models/endpoint";
import type { ModelInfo } from "../../models/model";
import { rememberedServers, saveSettings, type Server, validSettings } from "../settings";

export type Source = Pick<Endpoint, "provider" | "url">;

export function isSameSource(one: Source, other: Source): boolean {
  return (one.provider ?? "anthropic") === (other.provider ?? "anthropic") && one.url === other.url;
}

/** Puts the server first, with the model that was last used on it. */
function withServer(servers: Server[], source: Source, model: string): Server[] {
  const { provider = "anthropic", url } = source;
  if (provider === "editor") return servers;
  return [{ provider, url, model }, ...servers.filter((each) => !isSameSource(each, source))];
}

/** Those remembered, and first the one in use, which may have been set by hand. */
export function knownServers(settings: Pick<AgentSettings, "endpoint" | "model"> | undefined): Server[] {
  const servers = rememberedServers();
  return settings && isSetUp(settings.endpoint)
    ? withServer(servers, settings.endpoint, settings.model)
    : servers;
}

/** Makes this the model of the next turn. Its server stays on offer in the picker, and so does the last one. */
export async function useModel(
  secrets: vscode.SecretStorage,
  source: Source,
  model: ModelInfo,
): Promise<void> {
  const before = await validSettings(secrets);
  const isSameServer = before !== undefined && isSameSource(before.endpoint, source);
  if (isSameServer && before.model === model.id) return;
  const { provider = "anthropic", url } = source;
  await saveSettings({
    // Other windows see each step. With the URL first, none of the steps leads to a third server.
    ...(!isSameServer && provider !== "editor" && { baseUrl: url }),
    ...(!isSameServer && { provider }),
    model: model.id,
    // A model that takes no such effort would refuse every request.
    ...(before?.effort && !model.efforts?.includes(before.effort) && { effort: undefined }),
    ...(!isSameServer && { servers: withServer(knownServers(before), source, model.id) }),
  });
  if (Object.keys(before?.profile ?? {}).length > 0) warnOfProfile();
}

function warnOfProfile(): void {
  void vscode.window
    .showWarningMessage(
      vscode.l10n.t(
        "Your tally.modelProfile setting also applies to the new model. Check that it still fits.",
      ),
      vscode.l10n.t("Open Setting"),
    )
    .then(
      (choice) =>
        choice && vscode.commands.executeCommand("workbench.action.openSettings", "tally.modelProfile"),
    );
}

export function serverName({ provider, url }: Pick<Endpoint, "provider" | "url">): string {
  if (provider === "editor") return vscode.env.appName;
  if (url === ANTHROPIC_URL) return "Anthropic API";
  if (url === OPENAI_URL) return "OpenAI API";
  return url.replace(/^https?:\/\//, "");
}
