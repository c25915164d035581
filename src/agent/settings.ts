import type { ContextMode } from "../context/assemble";
import type { StrategySetting } from "../context/delivery";
import { DEFAULT_MODEL, type Endpoint } from "../models/endpoint";
import type { Prices } from "../models/price";
import type { Effort, ModelProfile } from "../models/profile";
import type { ApprovalMode } from "../permissions/decide";
import { DEFAULT_SKILL_SETTINGS, type SkillSettings } from "../skills/settings";
import type { GaugeName } from "../status/status";
import type { ShellChoice } from "../workspace/shell";

export interface AgentSettings {
  endpoint: Endpoint;
  model: string;
  profile?: Partial<ModelProfile>;
  effort?: Effort;
  prices?: Prices;
  /** In dollars, for a task. */
  spendLimit?: number;
  approval: ApprovalMode;
  strategy: StrategySetting;
  contextMode: ContextMode;
  gaugesOff: GaugeName[];
  maxTurns: number;
  verifyTimeoutS: number;
  shell: ShellChoice;
  skills: SkillSettings;
}

export const DEFAULT_SETTINGS: Omit<AgentSettings, "endpoint"> = {
  model: DEFAULT_MODEL,
  approval: "ask",
  strategy: "auto",
  contextMode: "retrieve",
  gaugesOff: [],
  maxTurns: 100,
  verifyTimeoutS: 600,
  shell: "auto",
  skills: DEFAULT_SKILL_SETTINGS,
};
