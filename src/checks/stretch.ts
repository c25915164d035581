import type { SimpleCommand } from "../workspace/processes/command-line";
import type { Site } from "./line";
import { type InstallPlace, installPlace } from "./names";

/** The commands that ran between two scans of the workspace, or that will. */
export interface Stretch {
  /** The titles of its checks. */
  checks: string[];
  /** The other commands that may change files, each with the folder that it ran in. */
  writers: { command: SimpleCommand; cwd?: string }[];
  installs?: InstallPlace;
}

interface Step {
  site: Site;
  isCheck: boolean;
  cwd?: string;
  exit?: number;
}

export function stretchOf(steps: Step[]): Stretch {
  const checks = steps.filter(({ isCheck }) => isCheck).map(({ site }) => site);
  // In `npm test | tee log`, the file is the check's own output.
  const keepsOutput = ({ words, command }: Site): boolean =>
    words[0] === "tee" &&
    !!command.pipeline?.stage &&
    checks.some((check) => check.command.pipedInto !== undefined);
  const writers = steps.filter(({ site, isCheck }) => !isCheck && site.mayWrite && !keepsOutput(site));
  const places = steps.map(({ site, exit }) => (exit ? undefined : installPlace(site.words)));
  return {
    checks: checks.map(({ title }) => title),
    writers: writers.map(({ site, cwd }) => ({ command: site.command, cwd })),
    installs: places.includes("anywhere") ? "anywhere" : places.find(Boolean),
  };
}

/** As the text of a line has it. */
export function expectedOf(sites: Site[]): Stretch {
  return stretchOf(sites.map((site) => ({ site, isCheck: site.isCheck, cwd: site.directory })));
}
