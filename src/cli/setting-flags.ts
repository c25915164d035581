import type * as z from "zod";
import { InputError } from "../agent/input-error";
import { defaultOf, type Flag, type Setting, SETTINGS } from "../agent/settings";
import { TEXT } from "./flags";

/** What `parseArgs` found. */
export type Given = Record<string, unknown>;

const nameOf = ({ usage }: Flag<unknown>): string => usage.slice("--".length, usage.indexOf(" "));

/** For `parseArgs`. */
export function flagsOf(settings: Setting[]): Record<string, typeof TEXT> {
  return Object.fromEntries(settings.flatMap(({ flag }) => (flag ? [[nameOf(flag), TEXT]] : [])));
}

/** The setting's value by its flag, else its default. */
export function readFlag<Schema extends z.ZodType>(
  values: Given,
  setting: Setting<Schema>,
): z.output<Schema> {
  const { flag } = setting;
  const text = flag && values[nameOf(flag)];
  if (!flag || typeof text !== "string") return defaultOf(setting);
  const value = "choices" in flag ? flag.choices.find((choice) => choice === text) : flag.parse(text);
  if (value !== undefined) return value;
  const takes = "choices" in flag ? `one of: ${flag.choices.join(", ")}` : flag.takes;
  throw new InputError(`--${nameOf(flag)} takes ${takes}. Got "${text}".`);
}

/** A line for each setting that has a flag. */
export function settingsUsage(): string {
  const settings: Setting[] = Object.values(SETTINGS).toSorted((one, other) => one.order - other.order);
  const lines = settings.flatMap(({ flag, default: usual }) => {
    if (!flag) return [];
    const marked = (choice: unknown): unknown => (choice === usual ? `${String(choice)} (default)` : choice);
    const choices = "choices" in flag ? `: ${flag.choices.map(marked).join(", ")}` : "";
    return `  ${flag.usage.padEnd(21)} ${flag.help}${choices}`;
  });
  return lines.join("\n");
}
