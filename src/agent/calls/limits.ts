import type { Counters } from "../../facts/counters";
import { type CountedCall, countedPart, type Hit, hitsOf } from "../../rules/hits";
import { quote, quoteWhole } from "../../text/quote";
import { type Report, ToolError } from "../../tools/tool";
import type { CounterRule } from "../../transcript/readings";

/** What a call would add to one counter. */
export interface Use extends Hit {
  rule: CounterRule;
  /** Which call of its key this would be. */
  ordinal: number;
}

/** A loop may make any number of calls, and the block has the totals. */
const MOST_USES_NOTED = 20;

export function usesOf(
  counters: Counters,
  call: CountedCall,
  keep: (hit: Hit) => boolean = () => true,
): Use[] {
  const uses: Use[] = [];
  for (const rule of counters.rules().counters) {
    for (const hit of rule.question === undefined ? hitsOf(rule, call).filter(keep) : []) {
      const { key } = hit;
      const earlier = uses.filter((use) => use.rule === rule && use.key === key).length;
      uses.push({ ...hit, rule, ordinal: key === undefined ? 0 : counters.count(rule, key) + earlier + 1 });
    }
  }
  return uses;
}

/** The command without those of its expanded words that no counter needs, as any of them may be a secret. */
export function asCounted(counters: Counters, line: CountedCall, words: string[]): string {
  const countOf = (each: string[]): string =>
    JSON.stringify(
      usesOf(counters, countedPart(line, each.join(" "))).map(({ rule, key }) => [rule.name, key]),
    );
  const [count, written] = [countOf(words), String(line.input.command).split(/\s+/)];
  let kept = words;
  words.forEach((word, index) => {
    const fewer = kept.with(index, "_");
    if (!written.includes(word) && countOf(fewer) === count) kept = fewer;
  });
  return kept.join(" ");
}

/** Throws if one of the uses is past a limit that blocks. `consequence` ends the message. */
export function requireWithinLimits(uses: Use[], consequence = ""): void {
  const blocked = uses.find((use) => isPastLimit(use) && use.rule.atLimit === "block");
  if (!blocked) return;
  throw new ToolError(
    "refused",
    `${describeExcess(blocked)} ${consequence}`.trim(),
    "Do not try it another way. Go on without it, or tell the user.",
  );
}

export function reportUses(uses: Use[], { notes, facts }: Report): void {
  const room = MOST_USES_NOTED - notes.filter((note) => note.startsWith("counter ")).length;
  notes.push(
    ...uses
      .filter(({ key }) => key !== undefined)
      .slice(0, room)
      .map(describeUse),
  );
  const limited = uses.filter(({ rule, key }) => rule.limit !== undefined && key !== undefined);
  if (limited.length > 0) facts.expectedRepeat = (facts.expectedRepeat ?? true) && !limited.some(isPastLimit);
}

function isPastLimit({ rule, ordinal }: Use): boolean {
  return ordinal > (rule.limit ?? Infinity);
}

export function reasonToAsk(use: Use): string | undefined {
  const { rule, exact } = use;
  if (rule.limit === undefined || rule.atLimit === "warn") return undefined;
  if (isPastLimit(use)) return describeExcess(use);
  return exact
    ? undefined
    : `It may count towards the limit on ${quote(rule.name)}, but a wrapper or a substitution hides how often; a direct call is counted exactly.`;
}

function describeExcess({ rule, key, ordinal }: Use): string {
  return `This would be call ${ordinal}${rule.by ? ` for ${quote(key ?? "")}` : ""}, and the workspace limits ${quote(rule.name)} to ${rule.limit}.`;
}

function describeUse(use: Use): string {
  const { rule, key = "", ordinal } = use;
  const of = rule.limit === undefined ? "" : `/${rule.limit}`;
  return `counter ${quoteWhole(rule.name)}${rule.by ? ` for ${quote(key, 200)}` : ""} ${ordinal}${of}${isPastLimit(use) ? ", past its limit" : ""}`;
}
