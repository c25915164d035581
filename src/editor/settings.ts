import * as vscode from "vscode";
import type * as z from "zod";
import { type AgentSettings, agentValues, type Setting, SETTINGS } from "../agent/settings";
import {
  type Endpoint,
  type HttpEndpoint,
  normalizeBaseUrl,
  isSetUp,
  isVendor,
  resolveEndpoint,
  SetupError,
} from "../models/endpoint";
import type { Prices } from "../models/price";
import type { ApprovalMode } from "../permissions/decide";
import { editorEndpoint } from "./models/provider";
import { readSkillSettings } from "./skills/settings";

export type Server = z.output<typeof SETTINGS.servers.schema>[number];

/** Only the user's own value is read, so no repository can redirect the key or approve its own commands. */
function read<Schema extends z.ZodType>({ id, schema, default: usual }: Setting<Schema>): z.output<Schema> {
  const parsed = schema.safeParse(
    vscode.workspace.getConfiguration("tally").inspect(id)?.globalValue ?? usual,
  );
  if (parsed.success) return parsed.data;
  const { path = [], message } = parsed.error.issues[0] ?? {};
  throw new SetupError(`The setting ${["tally", id, ...path].join(".")} is not valid: ${message}.`);
}

let saving: Promise<unknown> = Promise.resolve();

/** Writes user settings, in this order. No turn of this window begins with only some of them. */
export function saveSettings(changes: Record<string, unknown>): Promise<void> {
  const saved = saving.then(async () => {
    for (const [name, value] of Object.entries(changes))
      await vscode.workspace.getConfiguration("tally").update(name, value, vscode.ConfigurationTarget.Global);
  });
  saving = saved.catch(() => undefined);
  return saved;
}

export function secretName(url: string): string {
  return `apiKey:${url}`;
}

/** Stored for a server that was connected without a key, which then does not get the environment's either. */
export const NO_KEY = "no key";

export function withWorkspaceId(env = process.env): NodeJS.ProcessEnv {
  return { ...env, ANTHROPIC_WORKSPACE_ID: read(SETTINGS.workspaceId) || env.ANTHROPIC_WORKSPACE_ID };
}

/** Each key is stored under its server's URL, and goes to no other. */
export async function endpointFor(
  secrets: vscode.SecretStorage,
  { provider, url }: Pick<Server, "provider"> & Partial<Server>,
  env = process.env,
): Promise<HttpEndpoint> {
  const endpoint = resolveEndpoint(url, withWorkspaceId(env), provider);
  const stored = await secrets.get(secretName(endpoint.url));
  if (stored !== undefined) return { ...endpoint, key: stored === NO_KEY ? undefined : stored };
  // Another window can see a new server's URL before its protocol, which spells that URL differently.
  const isOfOtherProtocol =
    url !== undefined &&
    url !== endpoint.url &&
    (isVendor({ url }) || (await secrets.get(secretName(url))) !== undefined);
  return isOfOtherProtocol ? { ...endpoint, key: undefined } : endpoint;
}

export async function configuredEndpoint(secrets: vscode.SecretStorage): Promise<Endpoint> {
  const provider = read(SETTINGS.provider);
  if (provider === "editor") return editorEndpoint(configuredModel());
  return endpointFor(secrets, { provider, url: read(SETTINGS.baseUrl) || undefined });
}

export function configuredModel(): string {
  return read(SETTINGS.model);
}

export function configuredApproval(): ApprovalMode {
  return read(SETTINGS.approval);
}

export function configuredPrices(): Prices {
  return read(SETTINGS.prices);
}

/** Those whose models the picker offers. */
export function rememberedServers(): Server[] {
  return read(SETTINGS.servers).map((server) => {
    try {
      return { ...server, url: normalizeBaseUrl(server.url, server.provider) };
    } catch (error) {
      throw new SetupError(`The setting tally.servers is not valid. ${(error as Error).message}`);
    }
  });
}

export async function readSettings(secrets: vscode.SecretStorage): Promise<AgentSettings> {
  await saving;
  return {
    ...agentValues(read),
    skills: readSkillSettings(),
    // Last, so that all the settings are read at one moment.
    endpoint: await configuredEndpoint(secrets),
  };
}

/** Nothing while they are not valid, which the chat reports. */
export function validSettings(secrets: vscode.SecretStorage): Promise<AgentSettings | undefined> {
  return readSettings(secrets).catch(() => undefined);
}

/** A key counts as a setting. */
export function onSettingsChange(secrets: vscode.SecretStorage, listener: () => unknown): vscode.Disposable {
  return vscode.Disposable.from(
    secrets.onDidChange(listener),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("tally") && listener()),
  );
}

/** The settings for a request to the model. Throws if there is no model. */
export async function readModelSettings(secrets: vscode.SecretStorage): Promise<AgentSettings> {
  const settings = await readSettings(secrets);
  if (isSetUp(settings.endpoint)) return settings;
  throw new SetupError('No model is set up. Run "Tally: Connect to a Server".');
}
