import { followBranch } from "../transcript/branch";
import type { ChatEvent } from "../transcript/events";
import type { LoadedSkill } from "../transcript/facts";

interface HeldSkill {
  hash: string;
  /** The event whose text holds the instructions. */
  seq: number;
  lastUseSeq: number;
}

export interface SkillUse {
  fold(event: ChatEvent): void;
  /** The catalog as the model has it. While this is empty, the next turn sends the whole of it. */
  told(): Record<string, string>;
  /** The skills whose instructions the model has, the last used last. Any other is sent in full when it is used. */
  loaded(): ReadonlyMap<string, HeldSkill>;
  /** Those that a compaction had no room for. */
  dropped(): ReadonlySet<string>;
  /** In the whole chat, rewound parts too. */
  timesUsed(name: string): number;
}

/** What the model can see of skills. */
interface Sight {
  told: Record<string, string>;
  loaded: Map<string, HeldSkill>;
  dropped: Set<string>;
  fold(event: ChatEvent): void;
}

function skillUsedIn(event: ChatEvent): LoadedSkill | undefined {
  return event.type === "tool_result" ? event.facts.skill : event.type === "notice" ? event.skill : undefined;
}

function foldSight(sight: Sight, event: ChatEvent): void {
  const { loaded, dropped } = sight;
  if (event.type === "notice" && event.skills) sight.told = event.skills;
  if (event.type === "epoch" && event.view) {
    sight.told = {};
    const carried = new Set(
      event.view.skills.flatMap(({ name, state }) => (state === "dropped" ? [] : name)),
    );
    for (const [name, held] of loaded) {
      // A compaction carries the instructions, but not what later uses added to them.
      held.lastUseSeq = held.seq;
      if (carried.has(name)) continue;
      loaded.delete(name);
      dropped.add(name);
    }
  }
  const used = skillUsedIn(event);
  if (!used) return;
  const { name, hash } = used;
  const held = loaded.get(name);
  dropped.delete(name);
  loaded.delete(name);
  loaded.set(name, { hash, seq: held?.hash === hash ? held.seq : event.seq, lastUseSeq: event.seq });
}

export function foldSkills(): SkillUse {
  const branch = followBranch(() => {
    const sight: Sight = {
      told: {},
      loaded: new Map(),
      dropped: new Set(),
      fold: (event) => foldSight(sight, event),
    };
    return sight;
  });
  const uses = new Map<string, number>();
  return {
    told: () => branch.current().told,
    loaded: () => branch.current().loaded,
    dropped: () => branch.current().dropped,
    timesUsed: (name) => uses.get(name) ?? 0,

    fold(event) {
      branch.fold(event);
      const used = skillUsedIn(event);
      if (used) uses.set(used.name, (uses.get(used.name) ?? 0) + 1);
    },
  };
}
