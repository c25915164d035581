import type { Gauge } from "../gauge";

export interface SkillsGauge extends Gauge {
  /** The catalog as the model has it. */
  told(): Record<string, string>;
}

export function skillsGauge(): SkillsGauge {
  let told: Record<string, string> = {};
  return {
    told: () => told,
    fold(event) {
      if (event.type === "notice") told = event.skills ?? told;
    },
    lines: () => [],
  };
}
