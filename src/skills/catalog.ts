import { plural, sum } from "../text/counts";
import { quoteWhole } from "../text/quote";
import { estimateTokens, fitTokens } from "../text/tokens";
import { MAX_DESCRIPTION_LENGTH, type Skill } from "./skill";

/** Descriptions by name, as the model gets them: one may be shortened, or empty. */
export type Catalog = Record<string, string>;
type Listing = [name: string, description: string];

/** In tokens. A description that is cut shorter is left out, as it says no more than the name. */
const MIN_SHOWN = 10;
/** How much of the room the workspace's skills leave for the names of the others. */
const OTHERS_SHARE = 0.2;
const CUT = "…";

const HOW_TO_LOAD = "When a description fits the task, first load that skill with use_skill:";
const howToSearch = (leftOut: number): string =>
  `${leftOut > 0 ? plural(leftOut, "more skill") : "Some descriptions"} did not fit. To search them, give use_skill a few keywords as the name.`;
const FRAME_TOKENS = estimateTokens(
  `<tally_notice>\nNew or changed skills. ${HOW_TO_LOAD}\n${howToSearch(10_000)}\n</tally_notice>`,
);

/** In tokens. */
export function catalogBudget(contextWindow: number): number {
  return Math.max(400, Math.floor(contextWindow * 0.02));
}

export function isForModel({ state, modelInvocable }: Skill): boolean {
  return state.kind === "offered" && modelInvocable;
}

export function listingOf({ name, description }: Pick<Skill, "name" | "description">): Listing {
  return [name, description.replace(/\s+/g, " ").slice(0, MAX_DESCRIPTION_LENGTH).toWellFormed()];
}

export function lineOf([name, description]: Listing): string {
  return `- ${quoteWhole(name)}${description && `: ${description}`}`;
}

/** What the skill's line costs in every request, when it is not shortened. */
export function catalogTokens(skill: Pick<Skill, "name" | "description">): number {
  return tokensOf([listingOf(skill)]);
}

function tokensOf(listings: Listing[]): number {
  return sum(listings, (listing) => estimateTokens(`${lineOf(listing)}\n`));
}

function fitCatalog(skills: Skill[], budget: number): Listing[] {
  const own = skills.filter(({ source }) => source === "workspace").map(listingOf);
  const others = skills.filter(({ source }) => source !== "workspace").map(listingOf);
  const room = budget - FRAME_TOKENS;
  const first = fitGroup(own, room - tokensOf(namesWithin(others, room * OTHERS_SHARE)));
  const left = room - tokensOf(first);
  const isWhole = own.every(([, description], index) => first[index]?.[1] === description);
  return [...first, ...(isWhole ? fitGroup(others, left) : namesWithin(others, left))];
}

/** Cuts the longest descriptions to one length, the greatest that fits. */
function fitGroup(listings: Listing[], room: number): Listing[] {
  if (tokensOf(listings) <= room) return listings;
  const cutTo = (tokens: number): Listing[] =>
    listings.map(([name, description]) => [name, shorten(description, tokens)]);
  if (tokensOf(cutTo(MIN_SHOWN)) > room) return namesWithin(listings, room);
  let [fits, tooLong] = [MIN_SHOWN, Math.ceil(room)];
  while (tooLong - fits > 1) {
    const middle = Math.floor((fits + tooLong) / 2);
    if (tokensOf(cutTo(middle)) <= room) fits = middle;
    else tooLong = middle;
  }
  return cutTo(fits);
}

function shorten(description: string, tokens: number): string {
  const start = fitTokens(description, tokens);
  return start === description ? start : start.replace(/ [!-~]{0,15}$/, "") + CUT;
}

function namesWithin(listings: Listing[], room: number): Listing[] {
  const names = listings.map(([name]): Listing => [name, ""]);
  const end = names.findIndex((listing) => (room -= tokensOf([listing])) < 0);
  return end === -1 ? names : names.slice(0, end);
}

interface CatalogNews {
  text: string;
  /** The whole catalog as the model knows it after reading `text`. */
  catalog: Catalog;
}

/**
 * The changes since the model was `told`, if any. A line is not sent again merely because it would now be cut
 * at another length: one new skill would otherwise repeat the whole list.
 */
export function catalogNews(told: Catalog, all: readonly Skill[], budget: number): CatalogNews | undefined {
  const skills = all.filter(isForModel);
  const current = new Map(skills.map(listingOf));
  const before = Object.entries(told);
  const known = new Map(before.filter(([name, shown]) => isStillTrue(shown, current.get(name))));
  const added = fitCatalog(skills, budget).filter(([name]) => !known.has(name));
  // The model must not go on with an outdated description, even of a skill that no longer fits.
  for (const [name] of before) {
    if (current.has(name) && !known.has(name) && !added.some(([each]) => each === name))
      added.push([name, ""]);
  }
  const removed = before.flatMap(([name]) => (current.has(name) ? [] : [quoteWhole(name)]));
  if (added.length + removed.length === 0) return undefined;
  const leftOut = skills.length - known.size - added.length;
  const lines = [
    added.length > 0 && `${before.length === 0 ? "Skills" : "New or changed skills"}. ${HOW_TO_LOAD}`,
    ...added.map(lineOf),
    removed.length > 0 && `Skills no longer on offer: ${removed.join(", ")}`,
    (leftOut > 0 || added.some(([, description]) => !description)) && howToSearch(leftOut),
  ];
  return { text: lines.filter(Boolean).join("\n"), catalog: Object.fromEntries([...known, ...added]) };
}

function isStillTrue(shown: string, description: string | undefined): boolean {
  if (description === undefined) return false;
  return (
    shown === description ||
    ((shown === "" || shown.endsWith(CUT)) && description.startsWith(shown.slice(0, -1)))
  );
}
