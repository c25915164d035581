import type { Runs } from "./runs";
import { MAX_FAILURES } from "./summary";

/** A linter's errors, which are held until its summary shows that they were a linter's. */
export interface Findings {
  /** The name leaves out the line, so that an error is the same one after the code above it has changed. */
  add(file: string, line: string, message: string): boolean;
  finish(errors: number): void;
}

export function createFindings(runs: Runs): Findings {
  const held: [name: string, place: string][] = [];
  return {
    add: (file, line, message) =>
      held.length < MAX_FAILURES && held.push([`${file}: ${message}`, `${file}:${line}`]) > 0,
    finish(errors) {
      for (const [name, place] of held.splice(0)) if (errors > 0) runs.fail(name, place);
      runs.finish({ errors });
    },
  };
}
