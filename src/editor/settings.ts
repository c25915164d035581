import * as vscode from "vscode";
import * as z from "zod";
import { type AgentSettings, DEFAULT_SETTINGS } from "../agent/settings";
import { CONTEXT_MODES } from "../context/assemble";
import { STRATEGIES } from "../context/delivery";
import {
  type Endpoint,
  HTTP_PROVIDERS,
  type HttpEndpoint,
  normalizeBaseUrl,
  isSetUp,
  isVendor,
  resolveEndpoint,
  SetupError,
} from "../models/endpoint";
import type { Prices } from "../models/price";
import { EFFORTS } from "../models/profile";
import { APPROVAL_MODES, type ApprovalMode } from "../permissions/decide";
import { GAUGE_NAMES } from "../status/status";
import { SHELL_CHOICES } from "../workspace/shell";
import { editorEndpoint } from "./models/provider";
import { readSkillSettings } from "./skills/settings";

const profileSchema = z
  .strictObject({
    prefixBound: z.boolean(),
    adaptiveThinking: z.boolean(),
    maxOutputTokens: z.int().min(1),
    contextWindow: z.int().min(1),
    images: z.boolean(),
  })
  .partial();

const dollarsSchema = z.number().min(0);
const priceSchema = z.strictObject({
  input: dollarsSchema,
  output: dollarsSchema,
  cacheRead: dollarsSchema.optional(),
  cacheWrite: dollarsSchema.optional(),
});

const serverSchema = z.object({
  provider: z.enum(HTTP_PROVIDERS),
  url: z.string(),
  model: z.string().optional(),
});
export type Server = z.infer<typeof serverSchema>;

/** Only the user's own value is read, so no repository can redirect the key or approve its own commands. */
function read<Value>(name: string, schema: z.ZodType<Value>): Value | undefined {
  const value = vscode.workspace.getConfiguration("tally").inspect(name)?.globalValue;
  const parsed = schema.optional().safeParse(value ?? undefined);
  if (parsed.success) return parsed.data;
  const { path = [], message } = parsed.error.issues[0] ?? {};
  throw new SetupError(`The setting ${["tally", name, ...path].join(".")} is not valid: ${message}.`);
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

/** Each key is stored under its server's URL, and goes to no other. */
export async function endpointFor(
  secrets: vscode.SecretStorage,
  { provider, url }: Pick<Server, "provider"> & Partial<Server>,
  env = process.env,
): Promise<HttpEndpoint> {
  const endpoint = resolveEndpoint(url, env, provider);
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
  const provider = read("provider", z.enum([...HTTP_PROVIDERS, "editor"])) ?? "anthropic";
  if (provider === "editor") return editorEndpoint(configuredModel());
  return endpointFor(secrets, { provider, url: read("baseUrl", z.string()) });
}

export function configuredModel(): string {
  return read("model", z.string())?.trim() || DEFAULT_SETTINGS.model;
}

export function configuredApproval(): ApprovalMode {
  return read("approvalMode", z.enum(APPROVAL_MODES)) ?? DEFAULT_SETTINGS.approval;
}

export function configuredPrices(): Prices | undefined {
  return read("prices", z.record(z.string(), priceSchema));
}

/** Those whose models the picker offers. */
export function rememberedServers(): Server[] {
  return (read("servers", z.array(serverSchema)) ?? []).map((server) => {
    try {
      return { ...server, url: normalizeBaseUrl(server.url, server.provider) };
    } catch (error) {
      throw new SetupError(`The setting tally.servers is not valid. ${(error as Error).message}`);
    }
  });
}

export async function readSettings(secrets: vscode.SecretStorage): Promise<AgentSettings> {
  await saving;
  const gauges = read("status.gauges", z.record(z.string(), z.boolean())) ?? {};
  const effort = read("effort", z.enum(["default", ...EFFORTS]));
  return {
    model: configuredModel(),
    prices: configuredPrices(),
    spendLimit: read("spendLimit", dollarsSchema) || undefined,
    profile: read("modelProfile", profileSchema),
    effort: effort === "default" ? undefined : effort,
    approval: configuredApproval(),
    strategy: read("status.strategy", z.enum(STRATEGIES)) ?? DEFAULT_SETTINGS.strategy,
    contextMode: read("context.mode", z.enum(CONTEXT_MODES)) ?? DEFAULT_SETTINGS.contextMode,
    gaugesOff: GAUGE_NAMES.filter((name) => gauges[name] === false),
    maxTurns: read("maxTurns", z.int().min(1)) ?? DEFAULT_SETTINGS.maxTurns,
    verifyTimeoutS:
      read("verifyTimeoutSeconds", z.number().min(1).max(86_400)) ?? DEFAULT_SETTINGS.verifyTimeoutS,
    shell: read("shell", z.enum(SHELL_CHOICES)) ?? DEFAULT_SETTINGS.shell,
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
