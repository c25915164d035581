import type { ArmName } from "./arms";
import { FAMILIES, type FamilyName } from "./families";
import type { Result } from "./results";
import { accuracy, type Estimate, pairedDifference } from "./statistics";

interface ArmSummary {
  arm: ArmName;
  results: Result[];
  accuracy: Estimate;
  /** Over the seeds that both this arm and `none` have. */
  gain?: Estimate;
}

export interface FamilySummary {
  family: FamilyName;
  arms: ArmSummary[];
}

export function summarise(all: Result[]): FamilySummary[] {
  return (Object.keys(FAMILIES) as FamilyName[]).flatMap((family) => {
    const of = (arm: ArmName): Result[] => all.filter((each) => each.family === family && each.arm === arm);
    const baseline = new Map(of("none").map(({ seed, right }) => [seed, right]));
    const arms = FAMILIES[family].arms.flatMap((arm): ArmSummary[] => {
      const results = of(arm);
      const pairs = results
        .filter(({ seed }) => arm !== "none" && baseline.has(seed))
        .map(({ seed, chat, right }) => ({ chat, difference: Number(right) - Number(baseline.get(seed)) }));
      const gain = pairs.length > 0 ? pairedDifference(pairs) : undefined;
      const right = results.filter(({ right }) => right).length;
      return results.length > 0 ? [{ arm, results, accuracy: accuracy(right, results.length), gain }] : [];
    });
    return arms.length > 0 ? [{ family, arms }] : [];
  });
}

export function historyLengths({ arms }: FamilySummary): number[] {
  return [...new Set(arms.flatMap(({ results }) => results.map(({ history }) => history)))].sort(
    (a, b) => a - b,
  );
}
