import * as path from "node:path";
import { parseArgs } from "node:util";
import { InputError } from "../agent/input-error";
import { type AgentSettings, agentValues, DEFAULT_SETTINGS, SETTINGS } from "../agent/settings";
import { newTranscriptName } from "../transcript/log";
import { makeTallyHome } from "../workspace/home";
import { duration, requireFolder, rootNamed, TEXT, WORKSPACE_FLAGS } from "./flags";
import { MODEL_FLAGS, modelSettings } from "./model-flags";
import { flagsOf, readFlag } from "./setting-flags";

export interface RunOptions {
  prompt: string;
  root: string;
  transcript: string;
  timeBudgetMs?: number;
  json: boolean;
  plansFirst: boolean;
  requiresVerified: boolean;
  settings: AgentSettings;
}

const OPTIONS = {
  ...flagsOf(Object.values(SETTINGS)),
  ...MODEL_FLAGS,
  ...WORKSPACE_FLAGS,
  transcript: TEXT,
  "time-budget": TEXT,
  plan: { type: "boolean" } as const,
  "require-verified": { type: "boolean" } as const,
};

export function parseRunOptions(args: string[]): RunOptions {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: OPTIONS });
  const [prompt, ...extra] = positionals;
  if (!prompt?.trim() || extra.length > 0)
    throw new InputError('Give the task as one argument, in quotes: tally run "Fix the test".');
  const root = requireFolder("workspace", rootNamed(values.workspace));

  return {
    prompt,
    root,
    transcript: path.resolve(values.transcript ?? path.join(makeTallyHome(), "chats", newTranscriptName())),
    timeBudgetMs: duration("time-budget", values["time-budget"]),
    json: values.json ?? false,
    plansFirst: values.plan ?? false,
    requiresVerified: values["require-verified"] ?? false,
    settings: {
      ...agentValues((setting) => readFlag(values, setting)),
      skills: DEFAULT_SETTINGS.skills,
      ...modelSettings(values),
    },
  };
}
