import { topicsOf, withoutExclusions } from "./lint-description";
import { MAX_DESCRIPTION_LENGTH } from "./skill";

export interface Described {
  name: string;
  description: string;
}

/** The share of their terms that two descriptions must have in common. */
const THRESHOLD = 0.55;
/** A description's subject is at its start, and the work grows with the square of the skills times this. */
const MAX_TERMS = 48;

interface Profile extends Described {
  terms: Set<string>;
  /** Products and languages: capitalised in mid-sentence, or Latin within Chinese. */
  properNouns: string[];
}

/** Indexes `skills` once. Returns a function that names another skill whose description is too like the given one. */
export function overlapFinder(skills: readonly Described[]): (skill: Described) => string | undefined {
  const profiles = skills.map(profileOf);
  const holders = new Map<string, number[]>();
  for (const [index, { terms }] of profiles.entries()) {
    for (const term of terms) {
      const list = holders.get(term);
      if (list) list.push(index);
      else holders.set(term, [index]);
    }
  }

  return (skill) => {
    const own = profileOf(skill);
    const shared = new Uint8Array(profiles.length);
    for (const term of own.terms)
      for (const index of holders.get(term) ?? []) shared[index] = (shared[index] ?? 0) + 1;
    let [rival, best]: [string | undefined, number] = [undefined, THRESHOLD];
    profiles.forEach((other, index) => {
      const score = (2 * (shared[index] ?? 0)) / (own.terms.size + other.terms.size);
      if (score > best && other.name !== own.name && !areToldApart(own, other))
        [rival, best] = [other.name, score];
    });
    return rival;
  };
}

function profileOf({ name, description }: Described): Profile {
  const text = withoutExclusions(description.slice(0, MAX_DESCRIPTION_LENGTH));
  const nouns = text.match(/(?<=[^\s.!?:] )[A-Z][\w#+]*|(?<=\p{sc=Han} ?)[A-Za-z][\w#+]*/gu) ?? [];
  const terms = new Set([...topicsOf(text)].slice(0, MAX_TERMS));
  return {
    name,
    description,
    terms,
    properNouns: [...topicsOf(nouns.join(" "))].filter((noun) => terms.has(noun)),
  };
}

/** As in "Reviews Go code" and "Reviews Rust code", or when one sends the model on to the other. */
function areToldApart(a: Profile, b: Profile): boolean {
  return (hasOwnNoun(a, b) && hasOwnNoun(b, a)) || refersTo(a, b) || refersTo(b, a);
}

function hasOwnNoun(one: Profile, other: Profile): boolean {
  return one.properNouns.some((noun) => !other.terms.has(noun));
}

/** A one-word name counts only after "use", as it may simply be the subject of both. */
function refersTo({ description }: Profile, { name }: Profile): boolean {
  return description.includes(name.includes("-") ? name : `use ${name}`);
}
