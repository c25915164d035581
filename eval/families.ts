import { type ArmName, ARMS } from "./arms";
import { codingTask } from "./families/coding";
import { countingTask } from "./families/counting";
import { paceTask } from "./families/pace";
import { retentionTask } from "./families/retention";
import { stateTask } from "./families/state";
import type { Task } from "./task";

export interface Family {
  task(seed: number): Task;
  /** How many a run takes unless told otherwise: whole chats, so that each kind of case has its share. */
  seeds: number;
  arms: ArmName[];
}

const MAIN_ARMS: ArmName[] = ["none", "policies", "readings"];

export const FAMILIES = {
  counting: { task: countingTask, seeds: 108, arms: Object.keys(ARMS) as ArmName[] },
  pace: { task: paceTask, seeds: 102, arms: MAIN_ARMS },
  state: { task: stateTask, seeds: 24, arms: MAIN_ARMS },
  retention: { task: retentionTask, seeds: 24, arms: MAIN_ARMS },
  coding: { task: codingTask, seeds: 12, arms: MAIN_ARMS },
} satisfies Record<string, Family>;
export type FamilyName = keyof typeof FAMILIES;
