import * as vscode from "vscode";
import * as z from "zod";
import { type AgentSettings, DEFAULT_SETTINGS } from "../agent/settings";
import { CONTEXT_MODES } from "../context/assemble";
import { STRATEGIES } from "../context/delivery";
import { type Endpoint, isSetUp, resolveEndpoint, SetupError } from "../models/endpoint";
import { EFFORTS } from "../models/profile";
import { APPROVAL_MODES } from "../permissions/decide";
import { GAUGE_NAMES } from "../status/status";
import { SHELL_CHOICES } from "../workspace/shell";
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

/** Only the user's own value is read, so no repository can redirect the key or approve its own commands. */
function read<Value>(name: string, schema: z.ZodType<Value>): Value | undefined {
  const value = vscode.workspace.getConfiguration("tally").inspect(name)?.globalValue;
  const parsed = schema.optional().safeParse(value ?? undefined);
  if (parsed.success) return parsed.data;
  throw new SetupError(`The setting tally.${name} is not valid: ${parsed.error.issues[0]?.message}.`);
}

export function secretName(url: string): string {
  return `apiKey:${url}`;
}

/** Each key is stored under its server's URL, and goes to no other. */
export async function endpointFor(
  secrets: vscode.SecretStorage,
  baseUrl = read("baseUrl", z.string()),
): Promise<Endpoint> {
  const { url, key } = resolveEndpoint(baseUrl, process.env);
  return { url, key: (await secrets.get(secretName(url))) ?? key };
}

export function configuredModel(): string {
  return read("model", z.string())?.trim() || DEFAULT_SETTINGS.model;
}

export async function readSettings(secrets: vscode.SecretStorage): Promise<AgentSettings> {
  const gauges = read("status.gauges", z.record(z.string(), z.boolean())) ?? {};
  const effort = read("effort", z.enum(["default", ...EFFORTS]));
  return {
    endpoint: await endpointFor(secrets),
    model: configuredModel(),
    profile: read("modelProfile", profileSchema),
    effort: effort === "default" ? undefined : effort,
    approval: read("approvalMode", z.enum(APPROVAL_MODES)) ?? DEFAULT_SETTINGS.approval,
    strategy: read("status.strategy", z.enum(STRATEGIES)) ?? DEFAULT_SETTINGS.strategy,
    contextMode: read("context.mode", z.enum(CONTEXT_MODES)) ?? DEFAULT_SETTINGS.contextMode,
    gaugesOff: GAUGE_NAMES.filter((name) => gauges[name] === false),
    maxTurns: read("maxTurns", z.int().min(1)) ?? DEFAULT_SETTINGS.maxTurns,
    verifyTimeoutS:
      read("verifyTimeoutSeconds", z.number().min(1).max(86_400)) ?? DEFAULT_SETTINGS.verifyTimeoutS,
    shell: read("shell", z.enum(SHELL_CHOICES)) ?? DEFAULT_SETTINGS.shell,
    skills: readSkillSettings(),
  };
}

/** The settings for a request to the model. Throws if there is no model. */
export async function readModelSettings(secrets: vscode.SecretStorage): Promise<AgentSettings> {
  const settings = await readSettings(secrets);
  if (isSetUp(settings.endpoint)) return settings;
  throw new SetupError('No model is set up. Run "Tally: Set API Key" or "Tally: Connect to a Server".');
}
