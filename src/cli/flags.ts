import * as path from "node:path";
import { InputError } from "../agent/input-error";
import { parseDuration } from "../text/time";
import { describeDamage, type ParsedTranscript, readTranscript } from "../transcript/read";
import { isFolder } from "../workspace/files";
import { throughLinks } from "../workspace/workspace";

export const TEXT = { type: "string" } as const;

/** For `parseArgs`. Every command that acts on a workspace takes these. */
export const WORKSPACE_FLAGS = { workspace: TEXT, json: { type: "boolean" } } as const;

/** The folder that `--workspace` names, which need not exist. */
export function rootNamed(workspace = "."): string {
  return throughLinks(path.resolve(workspace));
}

export function requireFolder(flag: string, folder: string): string {
  if (!isFolder(folder)) throw new InputError(`--${flag}: ${folder} is not a folder.`);
  return folder;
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

/** In milliseconds. */
export function duration(flag: string, value: string | undefined): number | undefined {
  const ms = value === undefined ? undefined : parseDuration(value);
  if (value !== undefined && !ms)
    throw new InputError(`--${flag} takes a time with a unit, such as 90s, 10m or 1h30m.`);
  return ms;
}

/** The one transcript that a command names, as far as it is valid. */
export function readNamedTranscript(positionals: string[]): ParsedTranscript & { file: string } {
  const [file, ...rest] = positionals;
  if (file === undefined || rest.length > 0) throw new InputError("Name one transcript file.");
  let parsed: ParsedTranscript;
  try {
    parsed = readTranscript(file);
  } catch (error) {
    throw new InputError((error as Error).message);
  }
  if (parsed.events.length === 0)
    throw new InputError(parsed.damage ? describeDamage(file, parsed.damage) : `${file} is empty.`);
  return { ...parsed, file };
}
