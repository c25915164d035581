import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { reasonOf, UsageError } from "../scripts/system/errors";
import { startingFolder } from "../scripts/system/paths";
import { type AgentSettings, DEFAULT_SETTINGS } from "../src/agent/settings";
import { duration, oneOf, TEXT } from "../src/cli/flags";
import { modelSettings } from "../src/cli/model-flags";
import { HTTP_PROVIDERS } from "../src/models/endpoint";
import { TOOLS } from "../src/tools/registry";
import { type ArmName, ARMS } from "./arms";
import { FAMILIES, type FamilyName } from "./families";
import type { Setup } from "./results";
import type { Selection } from "./schedule";

export interface Options {
  settings: AgentSettings;
  setup: Setup;
  selection: Selection;
  timeBudgetMs: number;
  out: string;
}

const FAMILY_NAMES = Object.keys(FAMILIES) as FamilyName[];
const ARM_NAMES = Object.keys(ARMS) as ArmName[];
const TOOL_NAMES = TOOLS.map(({ spec }) => spec.name);
const MAX_SEEDS = 10_000;

export const USAGE = `Usage: npm run eval -- [--provider ${HTTP_PROVIDERS.join("|")}] [--base-url URL] [--model ID] [--effort LEVEL]
  [--time-budget 1h] [--max-output-tokens 4096] [--out DIR] [--seeds FIRST-LAST] [--tools NAME,NAME]
  [--families ${FAMILY_NAMES.join(",")}] [--arms ${ARM_NAMES.join(",")}]`;

export function parseOptions(args: string[]): Options {
  try {
    return optionsOf(args);
  } catch (error) {
    throw new UsageError(`${reasonOf(error)}\n${USAGE}`);
  }
}

function optionsOf(args: string[]): Options {
  const { values } = parseArgs({
    args,
    options: {
      provider: TEXT,
      "base-url": TEXT,
      model: TEXT,
      effort: TEXT,
      "time-budget": TEXT,
      "max-output-tokens": TEXT,
      out: TEXT,
      seeds: TEXT,
      families: TEXT,
      arms: TEXT,
      tools: TEXT,
    },
  });
  const timeBudgetMs = duration("time-budget", values["time-budget"]) ?? 3600_000;
  const maxOutputTokens = wholeNumber("max-output-tokens", values["max-output-tokens"]) ?? 4096;
  const selection = {
    families: listOf("families", values.families, FAMILY_NAMES) ?? FAMILY_NAMES,
    arms: listOf("arms", values.arms, ARM_NAMES),
    seeds: values.seeds === undefined ? undefined : rangeOf(values.seeds),
  };
  const { endpoint, model, effort } = modelSettings(values);
  return {
    selection,
    settings: {
      ...DEFAULT_SETTINGS,
      endpoint,
      model,
      effort,
      profile: { maxOutputTokens },
      approval: "ask",
      // With old blocks left in, the arms would share no history.
      strategy: "replace",
      skills: { folders: [], disabled: [] },
    },
    setup: { model, effort, maxOutputTokens, tools: listOf("tools", values.tools, TOOL_NAMES) },
    timeBudgetMs,
    out: resolve(startingFolder(), values.out ?? `out/eval/${model.replace(/[^\w.-]+/g, "-")}`),
  };
}

function listOf<Name extends string>(
  flag: string,
  value: string | undefined,
  names: Name[],
): Name[] | undefined {
  const given = value?.split(",").flatMap((name) => oneOf(flag, name.trim(), names) ?? []);
  return given && [...new Set(given)];
}

function rangeOf(value: string): Selection["seeds"] {
  const [, from, to = from] = /^(\d{1,9})(?:-(\d{1,9}))?$/.exec(value) ?? [];
  const [first, last] = [Number(from), Number(to)];
  if (last >= first && last - first < MAX_SEEDS) return { first, last };
  throw new Error(`--seeds takes a range of up to ${MAX_SEEDS} seeds, such as 0-99.`);
}

function wholeNumber(flag: string, value: string | undefined): number | undefined {
  if (value === undefined) return undefined;
  if (!/^[1-9]\d{0,8}$/.test(value)) throw new Error(`--${flag} takes a whole number from 1.`);
  return Number(value);
}
