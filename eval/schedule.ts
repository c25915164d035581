import type { ArmName } from "./arms";
import { FAMILIES, type FamilyName } from "./families";
import type { Task } from "./task";

export interface Selection {
  families: FamilyName[];
  arms?: ArmName[];
  seeds?: { first: number; last: number };
}

export interface Planned {
  family: FamilyName;
  seed: number;
  arm: ArmName;
  task: Task;
}

/** The arms that show one history. Going through one group at a time lets a server read that history once. */
const groupOf = (arm: ArmName): number => (arm === "none" ? 0 : arm === "status-only" ? 2 : 1);

/** One chat at a time, with the families taking turns, so that a run that is cut short has some of each. */
export function schedule({ families, arms, seeds }: Selection): Planned[] {
  const ranked = families.flatMap((family, familyIndex) => {
    const { first, last } = seeds ?? { first: 0, last: FAMILIES[family].seeds - 1 };
    const own = FAMILIES[family].arms.filter((arm) => arms?.includes(arm) ?? true);
    const tasks = Array.from({ length: last - first + 1 }, (_, index) =>
      FAMILIES[family].task(first + index),
    );
    const chats = [...new Set(tasks.map(({ chat }) => chat))];
    return tasks.flatMap((task, index) =>
      own.map((arm) => ({
        planned: { family, seed: first + index, arm, task },
        progress: chats.indexOf(task.chat) / chats.length,
        familyIndex,
      })),
    );
  });
  return ranked
    .sort(
      (a, b) =>
        a.progress - b.progress ||
        a.familyIndex - b.familyIndex ||
        groupOf(a.planned.arm) - groupOf(b.planned.arm),
    )
    .map(({ planned }) => planned);
}
