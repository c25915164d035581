import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The first of `names` that is on PATH, else the first of `usualPlaces` that exists. */
export function findProgram(names: string[], usualPlaces: string[] = []): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const suffixes = process.platform === "win32" ? [".exe", ".cmd", ".bat"] : [""];
  const onPath = names.flatMap((name) =>
    folders.flatMap((folder) => suffixes.map((suffix) => join(folder, name + suffix))),
  );
  return [...onPath, ...usualPlaces].find(isProgram);
}

/** The program that an environment variable names. A wrong name is an error, not a reason to look on. */
export function programFromVariable(variable: string): string | undefined {
  const name = process.env[variable];
  if (!name) return undefined;
  const program = findProgram([name], [name]);
  if (!program) throw new Error(`${variable} is "${name}", which is not a program. Correct it or unset it.`);
  return program;
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
