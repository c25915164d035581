import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import { parseArgs } from "node:util";
import { InputError } from "../agent/input-error";
import { type AgentSettings, DEFAULT_SETTINGS } from "../agent/settings";
import { CONTEXT_MODES } from "../context/assemble";
import { STRATEGIES } from "../context/delivery";
import { type HttpEndpoint, HTTP_PROVIDERS, isSetUp, OPENAI_URL, resolveEndpoint } from "../models/endpoint";
import { EFFORTS } from "../models/profile";
import { APPROVAL_MODES } from "../permissions/decide";
import { GAUGE_NAMES } from "../status/status";
import { parseDuration } from "../text/time";
import { newTranscriptName } from "../transcript/log";
import { SHELL_CHOICES } from "../workspace/shell";
import { throughLinks } from "../workspace/workspace";

export interface RunOptions {
  prompt: string;
  root: string;
  transcript: string;
  timeBudgetMs?: number;
  json: boolean;
  settings: AgentSettings;
}

const text = { type: "string" } as const;
const OPTIONS = {
  workspace: text,
  transcript: text,
  provider: text,
  model: text,
  "base-url": text,
  approve: text,
  strategy: text,
  "max-turns": text,
  "time-budget": text,
  effort: text,
  "gauges-off": text,
  "verify-timeout": text,
  shell: text,
  "context-window": text,
  "context-mode": text,
  json: { type: "boolean" },
} as const;

export function parseRunOptions(args: string[]): RunOptions {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: OPTIONS });
  const [prompt, ...extra] = positionals;
  if (!prompt?.trim() || extra.length > 0)
    throw new InputError('Give the task as one argument, in quotes: tally run "Fix the test".');
  const root = throughLinks(path.resolve(values.workspace ?? "."));
  if (!existsSync(root) || !statSync(root).isDirectory())
    throw new InputError(`--workspace: ${root} is not a folder.`);
  const maxTurns = values["max-turns"] ?? String(DEFAULT_SETTINGS.maxTurns);
  if (!/^[1-9]\d{0,8}$/.test(maxTurns)) throw new InputError("--max-turns takes a whole number from 1.");
  const contextWindow = tokenCount(values["context-window"]);
  const verifyTimeoutMs = duration("verify-timeout", values["verify-timeout"]);
  if (verifyTimeoutMs && verifyTimeoutMs > 24 * 3600_000)
    throw new InputError("--verify-timeout can be 24h at most.");

  return {
    prompt,
    root,
    transcript: path.resolve(
      values.transcript ?? path.join(homedir(), ".tally", "chats", newTranscriptName()),
    ),
    timeBudgetMs: duration("time-budget", values["time-budget"]),
    json: values.json ?? false,
    settings: {
      effort: oneOf("effort", values.effort, EFFORTS),
      approval: oneOf("approve", values.approve, APPROVAL_MODES) ?? DEFAULT_SETTINGS.approval,
      strategy: oneOf("strategy", values.strategy, STRATEGIES) ?? DEFAULT_SETTINGS.strategy,
      profile: contextWindow === undefined ? undefined : { contextWindow },
      contextMode:
        oneOf("context-mode", values["context-mode"], CONTEXT_MODES) ?? DEFAULT_SETTINGS.contextMode,
      gaugesOff: (values["gauges-off"]?.split(",") ?? []).flatMap(
        (name) => oneOf("gauges-off", name.trim(), GAUGE_NAMES) ?? [],
      ),
      maxTurns: Number(maxTurns),
      verifyTimeoutS: verifyTimeoutMs ? verifyTimeoutMs / 1000 : DEFAULT_SETTINGS.verifyTimeoutS,
      shell: oneOf("shell", values.shell, SHELL_CHOICES) ?? DEFAULT_SETTINGS.shell,
      skills: DEFAULT_SETTINGS.skills,
      ...modelFor(values),
    },
  };
}

export function oneOf<Choice extends string>(
  flag: string,
  value: string | undefined,
  choices: readonly Choice[],
): Choice | undefined {
  const choice = choices.find((each) => each === value);
  if (value !== undefined && !choice)
    throw new InputError(`--${flag} takes one of: ${choices.join(", ")}. Got "${value}".`);
  return choice;
}

export function tokenCount(value: string | undefined): number | undefined {
  if (value === undefined) return undefined;
  const [, digits, unit = ""] =
    /^([1-9]\d{0,8})([km]?)$/.exec(value.toLowerCase().replace(/[,_](?=\d{3})/g, "")) ?? [];
  if (!digits) throw new InputError("--context-window takes a number of tokens, such as 16384 or 200k.");
  return Number(digits) * (unit === "m" ? 1e6 : unit === "k" ? 1e3 : 1);
}

function duration(flag: string, value: string | undefined): number | undefined {
  const ms = value === undefined ? undefined : parseDuration(value);
  if (value !== undefined && !ms)
    throw new InputError(`--${flag} takes a time with a unit, such as 90s, 10m or 1h30m.`);
  return ms;
}

export function modelFor(
  values: Partial<Record<"provider" | "base-url" | "model", string>>,
): Pick<AgentSettings, "endpoint" | "model"> {
  const endpoint = endpointFor(values["base-url"], values.provider);
  const model = values.model?.trim();
  if (!model && endpoint.url === OPENAI_URL) throw new InputError("Name the model with --model.");
  return { endpoint, model: model || DEFAULT_SETTINGS.model };
}

export function endpointFor(baseUrl: string | undefined, providerName?: string): HttpEndpoint {
  const provider = oneOf("provider", providerName, HTTP_PROVIDERS);
  let endpoint: HttpEndpoint;
  try {
    endpoint = resolveEndpoint(baseUrl, process.env, provider);
  } catch (error) {
    throw new InputError((error as Error).message);
  }
  // Some versions of Node take a proxy only for `fetch`.
  const hasProxy = Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name));
  if (isSetUp(endpoint)) return { ...endpoint, direct: !hasProxy };
  throw new InputError(
    provider === "openai"
      ? "No model is set up. Set OPENAI_API_KEY, or give --base-url for a server with /chat/completions."
      : "No model is set up. Set ANTHROPIC_API_KEY, or give --base-url and --model for a server with /v1/messages.",
  );
}
