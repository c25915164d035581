import { quote } from "../text/quote";
import type { Skill } from "./discover";

/** Descriptions by name. */
export type Catalog = Record<string, string>;

const MAX_DESCRIPTION = 1024;

export function catalogOf(skills: Skill[]): Catalog {
  return Object.fromEntries(
    skills.map(({ name, description }) => [
      name,
      description.replace(/\s+/g, " ").slice(0, MAX_DESCRIPTION).toWellFormed(),
    ]),
  );
}

/** What the model has yet to be told, if anything. */
export function describeChanges(told: Catalog, now: Catalog): string | undefined {
  const added = Object.entries(now).filter(([name, description]) => told[name] !== description);
  const removed = Object.keys(told).filter((name) => !Object.hasOwn(now, name));
  const heading = Object.keys(told).length === 0 ? "Skills" : "New or changed skills";
  const lines = [
    ...(added.length > 0 ? [`${heading}. Load one with use_skill when its description fits the task:`] : []),
    ...added.map(([name, description]) => `- ${quote(name)}: ${description}`),
    ...(removed.length > 0
      ? [`Skills no longer on offer: ${removed.map((name) => quote(name)).join(", ")}`]
      : []),
  ];
  return lines.join("\n") || undefined;
}
