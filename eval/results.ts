import { appendFileSync, existsSync, mkdirSync, readFileSync, truncateSync } from "node:fs";
import { dirname } from "node:path";
import { UsageError } from "../scripts/system/errors";
import type { ArmName } from "./arms";
import type { FamilyName } from "./families";
import type { Task } from "./task";
import type { Outcome } from "./trial";

const VERSION = 1;

/** What has to be the same for two results to go in one table. */
export interface Setup {
  model: string;
  effort?: string;
  maxOutputTokens: number;
  tools?: string[];
}

export interface Result extends Outcome, Pick<Task, "kind" | "calledFor" | "chat"> {
  family: FamilyName;
  seed: number;
  arm: ArmName;
}

export interface ResultsFile {
  all: Result[];
  add(result: Result): void;
}

/** One JSON line a trial, after a line for the setup. A trial that was killed as it wrote is run again. */
export function openResults(file: string, setup: Setup): ResultsFile {
  const header = JSON.stringify({ version: VERSION, ...setup });
  mkdirSync(dirname(file), { recursive: true });
  const text = existsSync(file) ? readFileSync(file, "utf8") : "";
  const whole = text.slice(0, text.lastIndexOf("\n") + 1);
  const [first, ...lines] = whole
    .split("\n")
    .slice(0, -1)
    .map((line) => line.trim());
  if (first === undefined ? !header.startsWith(text) : first !== header)
    throw new UsageError(
      `${file} holds a run with another setup: ${(first ?? text).slice(0, 200)}. Give another --out folder.`,
    );
  const all = lines.map((line, index) => {
    try {
      return JSON.parse(line) as Result;
    } catch {
      throw new UsageError(
        `${file}, line ${index + 2}: this is not JSON. Remove the line, or give another --out folder.`,
      );
    }
  });
  if (whole !== text) truncateSync(file, Buffer.byteLength(whole));
  if (first === undefined) appendFileSync(file, `${header}\n`);
  return {
    all,
    add(result) {
      appendFileSync(file, `${JSON.stringify(result)}\n`);
      all.push(result);
    },
  };
}
