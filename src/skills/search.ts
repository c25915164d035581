import { similarity } from "../text/closest";
import { slashName, type Skill } from "./skill";

const MAX_TERMS = 30;
/** Scripts that are written without spaces. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

/** By its name, also in another letter case, as it is typed after a slash, or as its folder is named. */
export function skillNamed(skills: readonly Skill[], typed: string): Skill | undefined {
  const loose = typed
    .trim()
    .replace(/^\/|^"(.*)"$/, "$1")
    .toLowerCase();
  const isNamed = (name: string): boolean => slashName(name.toLowerCase()) === slashName(loose);
  const matches = skills.filter(
    ({ name, file }) => isNamed(name) || file.split(/[\\/]/).at(-2)?.toLowerCase() === loose,
  );
  const rank = ({ name, state }: Skill): number =>
    (isNamed(name) ? 4 : 0) + (state.kind === "offered" ? 2 : 0) + (name === typed ? 1 : 0);
  return matches.sort((a, b) => rank(b) - rank(a))[0];
}

/** The skills that a misspelt name or a few keywords may mean, the likeliest first. */
export function closestSkills(skills: readonly Skill[], query: string): Skill[] {
  const scored = skills.map((skill) => {
    const likeness = similarity(query, skill.name);
    const [name, description] = [skill.name.toLowerCase(), skill.description.toLowerCase()];
    return { skill, name, description, score: likeness > 0.5 ? 10 * likeness : 0 };
  });
  for (const term of keywordsOf(query)) {
    const pattern = new RegExp(UNSPACED.test(term) ? term : `(?<![\\p{L}\\p{N}])${term}`, "u");
    const hits = scored.filter(({ name, description }) => pattern.test(name) || pattern.test(description));
    // A word that most skills have tells little.
    const weight = Math.log(1 + skills.length / hits.length);
    for (const hit of hits) hit.score += pattern.test(hit.name) ? 2 * weight : weight;
  }
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ skill }) => skill);
}

/** The stems of its words, and each pair of characters in unspaced text. */
function keywordsOf(query: string): string[] {
  const words =
    query
      .slice(0, 500)
      .toLowerCase()
      .match(/[a-z\d]+|[^\P{L}a-z]+/gu) ?? [];
  const terms = words.flatMap((word) => {
    if (!UNSPACED.test(word)) return word.length > 1 ? [word.replace(/(?<=...)(ing|ed|es|s)$/, "")] : [];
    const characters = Array.from(word);
    return characters.length < 2 ? [word] : characters.slice(1).map((second, at) => characters[at] + second);
  });
  return [...new Set(terms)].slice(0, MAX_TERMS);
}
