import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { reasonOf, UsageError } from "../scripts/system/errors";
import { startingFolder } from "../scripts/system/paths";
import { type AgentSettings, DEFAULT_SETTINGS } from "../src/agent/settings";
import { endpointFor, oneOf } from "../src/cli/run-options";
import { HTTP_PROVIDERS } from "../src/models/endpoint";
import { EFFORTS } from "../src/models/profile";
import { parseDuration } from "../src/text/time";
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
const TOOL_NAMES = TOOLS.map(({ name }) => name);
const MAX_SEEDS = 10_000;

const USAGE = `Usage: npm run eval -- [--provider ${HTTP_PROVIDERS.join("|")}] [--base-url URL] [--model ID] [--effort LEVEL]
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
  const text = { type: "string" } as const;
  const { values } = parseArgs({
    args,
    options: {
      provider: text,
      "base-url": text,
      model: { ...text, default: DEFAULT_SETTINGS.model },
      effort: text,
      "time-budget": { ...text, default: "1h" },
      "max-output-tokens": { ...text, default: "4096" },
      out: text,
      seeds: text,
      families: text,
      arms: text,
      tools: text,
    },
  });
  const { model } = values;
  const timeBudgetMs = parseDuration(values["time-budget"]);
  if (!timeBudgetMs) throw new Error("--time-budget takes a time with a unit, such as 90s, 10m or 1h30m.");
  if (!/^[1-9]\d{0,5}$/.test(values["max-output-tokens"]))
    throw new Error("--max-output-tokens takes a whole number from 1.");
  const maxOutputTokens = Number(values["max-output-tokens"]);
  const effort = oneOf("effort", values.effort, EFFORTS);
  return {
    selection: {
      families: listOf("families", values.families, FAMILY_NAMES) ?? FAMILY_NAMES,
      arms: listOf("arms", values.arms, ARM_NAMES),
      seeds: values.seeds === undefined ? undefined : rangeOf(values.seeds),
    },
    settings: {
      ...DEFAULT_SETTINGS,
      endpoint: endpointFor(values["base-url"], oneOf("provider", values.provider, HTTP_PROVIDERS)),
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
  return value
    ?.split(",")
    .flatMap((name) => oneOf(flag, name.trim(), names) ?? [])
    .filter((name, index, all) => all.indexOf(name) === index);
}

function rangeOf(value: string): Selection["seeds"] {
  const [, from, to = from] = /^(\d{1,9})(?:-(\d{1,9}))?$/.exec(value) ?? [];
  const [first, last] = [Number(from), Number(to)];
  if (last >= first && last - first < MAX_SEEDS) return { first, last };
  throw new Error(`--seeds takes a range of up to ${MAX_SEEDS} seeds, such as 0-99.`);
}
