import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { reasonOf } from "../system/errors";
import { PROJECT_ROOT } from "../system/paths";

export interface SuiteRun {
  /** The suite's own folder, removed afterwards. */
  scratch: string;
  env: NodeJS.ProcessEnv;
  grep?: string;
}

/** The machine has no editor or browser for a suite, which says nothing about the code. */
export class UnavailableError extends Error {}

export async function prerequisite<T>(install: Promise<T>): Promise<T> {
  return install.catch((error: unknown) => {
    throw new UnavailableError(reasonOf(error));
  });
}

export function testFiles(suite: string): string[] {
  const folder = join(PROJECT_ROOT, "test", suite);
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  const files = names.filter((name) => name.endsWith(".test.ts")).sort();
  if (files.length === 0) throw new Error(`test/${suite} has no *.test.ts files.`);
  return files.map((name) => join(folder, name));
}
