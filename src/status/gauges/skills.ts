import { followBranch } from "../../transcript/branch";
import type { ChatEvent } from "../../transcript/events";
import type { LoadedSkill } from "../../transcript/facts";
import { type Gauge, namesOf } from "../gauge";

export interface HeldSkill {
  hash: string;
  /** The event whose text holds the instructions. */
  seq: number;
  lastUseSeq: number;
}

export interface SkillsGauge extends Gauge {
  /** The catalog as the model has it. While this is empty, the next turn sends the whole of it. */
  told(): Record<string, string>;
  /** The skills whose instructions the model has, by name. Any other is sent in full when it is used. */
  loaded(): ReadonlyMap<string, HeldSkill>;
  /** In the whole chat, rewound parts too. */
  timesUsed(name: string): number;
}

/** What the model can see of skills. */
interface Sight {
  told: Record<string, string>;
  loaded: Map<string, HeldSkill>;
  fold(event: ChatEvent): void;
}

function skillUsedIn(event: ChatEvent): LoadedSkill | undefined {
  return event.type === "tool_result" ? event.facts.skill : event.type === "notice" ? event.skill : undefined;
}

function createSight(): Sight {
  return {
    told: {},
    loaded: new Map(),
    fold(event) {
      if (event.type === "notice" && event.skills) this.told = event.skills;
      const { name, hash = "" } = skillUsedIn(event) ?? {};
      if (name === undefined) return;
      const held = this.loaded.get(name);
      this.loaded.delete(name);
      this.loaded.set(name, { hash, seq: held?.hash === hash ? held.seq : event.seq, lastUseSeq: event.seq });
    },
  };
}

export function skillsGauge(): SkillsGauge {
  const sight = followBranch(createSight);
  const uses = new Map<string, number>();
  let changed: string[] = [];
  return {
    told: () => sight.current().told,
    loaded: () => sight.current().loaded,
    timesUsed: (name) => uses.get(name) ?? 0,

    fold(event) {
      sight.fold(event);
      if (event.type === "observation" && event.reading.kind === "skills") changed = event.reading.changed;
      const used = skillUsedIn(event);
      if (used) uses.set(used.name, (uses.get(used.name) ?? 0) + 1);
    },

    lines(view) {
      const names = [...sight.current().loaded.keys()].reverse();
      if (names.length === 0) return [];
      const stale = names.filter((name) => changed.includes(name));
      const flag = `; changed on disk ${namesOf(stale, view)} -> load again with use_skill before relying on it`;
      return [{ key: "skills", text: `loaded ${namesOf(names, view)}${stale.length > 0 ? flag : ""}` }];
    },
  };
}
