import { conclude } from "./conclude";
import type { Format, Rule } from "./format";
import { FORMATS } from "./formats/all";
import { createRuns, type Runs } from "./runs";
import type { Summary } from "./summary";

const MAX_TASKS = 200;

/** What task runners put before each line of a task. */
const PREFIX = new RegExp(
  `^(?:${[
    /[@\w/][\w@/#.-]*:[a-z][\w:-]*:/, // turbo
    /\[(?!INFO|WARN|ERROR|gw\d+\])(?:[A-Za-z@/][\w@/:.-]*|\d\d?)\]/, // mise and concurrently; not Maven's levels or pytest's workers
    /[@\w.][\w@/.-]* (?:test|check|lint|type|e2e|ci|build|verify)[\w:-]*:/, // pnpm and bun
    /[\w.-]+[-_]\d+ +\|/, // docker compose
  ]
    .map(({ source }) => source)
    .join("|")})(?: |$)`,
);

/** npm adds no prefix, but announces each script of each workspace. */
const NPM_SCRIPT = /^> ((?:@[\w.-]+\/)?[\w.-]+@\d\S* \S+)/;

type Task = { format: Format; runs: Runs; rules: Rule[] }[];

export interface Reader {
  /** Returns whether the line is needed for the summary. */
  read(line: string): boolean;
  summary(): Summary | undefined;
  /** The runners of the formats that found a run. */
  speakers(): string[];
}

interface Filters {
  any: RegExp;
  byFormat: RegExp[];
}

let filters: Filters | undefined;

function anyOf(patterns: RegExp[]): RegExp {
  return new RegExp(`^(?:${patterns.map(({ source }) => source.slice(1)).join("|")})`);
}

/** Nearly all lines fit no rule, and one pattern finds that out much sooner than a hundred do. */
function filtersOf(task: Task): Filters {
  const patterns = task.map(({ rules }) => rules.map(([pattern]) => pattern));
  return { any: anyOf([NPM_SCRIPT, ...patterns.flat()]), byFormat: patterns.map(anyOf) };
}

/** Hands each line to the rules of every format, and keeps the tasks of a task runner apart. */
export function createReader(onPass: (runner: string, name: string) => void = () => {}): Reader {
  const tasks = new Map<string, Task>();
  let script = "";
  let clock = 0;

  function taskNamed(wanted: string): Task {
    const name = tasks.size < MAX_TASKS || tasks.has(wanted) ? wanted : "";
    let task = tasks.get(name);
    if (!task) {
      task = FORMATS.map((format) => {
        const runs = createRuns(
          format,
          () => clock,
          (test) => onPass(format.runner, test),
        );
        return { format, runs, rules: format.rules(runs) };
      });
      tasks.set(name, task);
    }
    return task;
  }

  const { any, byFormat } = (filters ??= filtersOf(taskNamed("")));

  return {
    read(whole) {
      const prefix = PREFIX.exec(whole)?.[0] ?? "";
      const line = whole.slice(prefix.length).trimEnd();
      if (!any.test(line)) return false;
      const announced = prefix ? undefined : NPM_SCRIPT.exec(line)?.[1];
      if (announced) {
        script = announced;
        return true;
      }
      clock++;
      let isNeeded = false;
      for (const [index, { rules }] of taskNamed(prefix.trimEnd() || script).entries()) {
        if (!byFormat[index]?.test(line)) continue;
        for (const [pattern, read] of rules) {
          const match = pattern.exec(line);
          if (match && read(match) !== false) isNeeded = true;
        }
      }
      return isNeeded;
    },
    summary: () =>
      conclude(
        [...tasks]
          .sort(([a], [b]) => (a < b ? -1 : 1))
          .map(([, task]) => task.flatMap(({ format, runs }) => runs.all().map((run) => ({ format, run })))),
      ),
    speakers: () =>
      [...tasks.values()].flat().flatMap(({ format, runs }) => (runs.all().length > 0 ? format.runner : [])),
  };
}
