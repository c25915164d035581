import { followBranch } from "../transcript/branch";
import type { ChatEvent } from "../transcript/events";
import { unwrapped } from "../transcript/messages";
import { foldCalls, foldJobs } from "./calls";
import { foldChecks } from "./checks";
import { foldCounters } from "./counters";
import { foldFiles } from "./files";
import { foldOutOfView } from "./out-of-view";
import { foldPace } from "./pace";
import { foldPlanning } from "./plan";
import { foldRepeats } from "./repeats";
import { foldSkills } from "./skills";
import { foldTask, initialTask, type Readings } from "./task";
import { foldTrail } from "./trail";
import { foldWork } from "./work";

/**
 * What Tally knows about a chat. Each part is a fold over the transcript that reads no clock and no file, and whose
 * cost for one event does not grow with the chat.
 */
export type ChatFacts = ReturnType<typeof createFacts>;

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- the type would list each fold again
export function createFacts() {
  const task = initialTask();
  const readings: Readings = {};
  const checks = foldChecks(task);
  const folds = {
    checks,
    plan: foldPlanning(checks, readings),
    calls: foldCalls(),
    jobs: foldJobs(),
    files: foldFiles(),
    work: foldWork(),
    skills: foldSkills(),
    counters: foldCounters(task),
    repeats: foldRepeats(task),
    pace: foldPace(task),
    outOfView: followBranch(foldOutOfView),
    trail: followBranch(foldTrail),
  };
  const all = Object.values(folds);
  /** These are about the workspace, whichever agent worked in it. The others are about this agent's own conduct. */
  const shared = [checks, folds.jobs, folds.files, folds.work];
  return {
    task,
    readings,
    ...folds,
    fold(event: ChatEvent): void {
      if (event.type === "observation") Object.assign(readings, { [event.reading.kind]: event.reading });
      foldTask(task, event);
      for (const each of all) each.fold(event);
      if (event.type === "relayed") for (const each of shared) each.fold(unwrapped(event));
    },
  };
}
