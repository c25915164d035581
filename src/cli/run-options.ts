import { homedir } from "node:os";
import * as path from "node:path";
import { parseArgs } from "node:util";
import { InputError } from "../agent/input-error";
import { type AgentSettings, DEFAULT_SETTINGS } from "../agent/settings";
import { CONTEXT_MODES } from "../context/assemble";
import { STRATEGIES } from "../context/delivery";
import { APPROVAL_MODES } from "../permissions/decide";
import { GAUGE_NAMES } from "../status/status";
import { newTranscriptName } from "../transcript/log";
import { SHELL_CHOICES } from "../workspace/shell";
import { duration, oneOf, requireFolder, rootNamed, TEXT, wholeNumber, WORKSPACE_FLAGS } from "./flags";
import { MODEL_FLAGS, modelSettings } from "./model-flags";

export interface RunOptions {
  prompt: string;
  root: string;
  transcript: string;
  timeBudgetMs?: number;
  json: boolean;
  settings: AgentSettings;
}

const OPTIONS = {
  ...WORKSPACE_FLAGS,
  ...MODEL_FLAGS,
  transcript: TEXT,
  approve: TEXT,
  strategy: TEXT,
  "max-turns": TEXT,
  "time-budget": TEXT,
  "gauges-off": TEXT,
  "verify-timeout": TEXT,
  shell: TEXT,
  "context-mode": TEXT,
};

export function parseRunOptions(args: string[]): RunOptions {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: OPTIONS });
  const [prompt, ...extra] = positionals;
  if (!prompt?.trim() || extra.length > 0)
    throw new InputError('Give the task as one argument, in quotes: tally run "Fix the test".');
  const root = requireFolder("workspace", rootNamed(values.workspace));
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
      approval: oneOf("approve", values.approve, APPROVAL_MODES) ?? DEFAULT_SETTINGS.approval,
      strategy: oneOf("strategy", values.strategy, STRATEGIES) ?? DEFAULT_SETTINGS.strategy,
      contextMode:
        oneOf("context-mode", values["context-mode"], CONTEXT_MODES) ?? DEFAULT_SETTINGS.contextMode,
      gaugesOff: (values["gauges-off"]?.split(",") ?? []).flatMap(
        (name) => oneOf("gauges-off", name.trim(), GAUGE_NAMES) ?? [],
      ),
      maxTurns: wholeNumber("max-turns", values["max-turns"]) ?? DEFAULT_SETTINGS.maxTurns,
      verifyTimeoutS: verifyTimeoutMs ? verifyTimeoutMs / 1000 : DEFAULT_SETTINGS.verifyTimeoutS,
      shell: oneOf("shell", values.shell, SHELL_CHOICES) ?? DEFAULT_SETTINGS.shell,
      skills: DEFAULT_SETTINGS.skills,
      ...modelSettings(values),
    },
  };
}
