import { plural } from "../text/plural";
import { quote } from "../text/quote";
import type { Skill } from "./discover";

/** Descriptions by name. */
export type Catalog = Record<string, string>;

const MAX_DESCRIPTION = 1024;
const MAX_CATALOG = 16_000;

/** The first skills, as many as fit. */
export function catalogOf(skills: Skill[]): Catalog {
  let room = MAX_CATALOG;
  return Object.fromEntries(
    skills.flatMap(({ name, description }) => {
      const shown = description.replace(/\s+/g, " ").slice(0, MAX_DESCRIPTION).toWellFormed();
      room -= lineFor(name, shown).length + 1;
      return room < 0 ? [] : [[name, shown]];
    }),
  );
}

function lineFor(name: string, description: string): string {
  return `- ${quote(name)}: ${description}`;
}

/** What the model has yet to be told, if anything. */
export function describeChanges(told: Catalog, now: Catalog, leftOut: number): string | undefined {
  const added = Object.entries(now).filter(([name, description]) => told[name] !== description);
  const removed = Object.keys(told).filter((name) => !Object.hasOwn(now, name));
  const heading = Object.keys(told).length === 0 ? "Skills" : "New or changed skills";
  const lines = [
    ...(added.length > 0 ? [`${heading}. Load one with use_skill when its description fits the task:`] : []),
    ...added.map(([name, description]) => lineFor(name, description)),
    ...(removed.length > 0
      ? [`Skills no longer on offer: ${removed.map((name) => quote(name)).join(", ")}`]
      : []),
  ];
  if (lines.length === 0) return undefined;
  return [
    ...lines,
    ...(leftOut > 0 ? [`${plural(leftOut, "more skill")} did not fit in this list.`] : []),
  ].join("\n");
}
