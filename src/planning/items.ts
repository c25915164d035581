import { quote } from "../text/quote";
import type { Phase, Plan, Todo } from "../transcript/facts";
import { PlanError } from "./plan";

type Item = Todo | Phase;

export interface ItemInput {
  title: string;
  id?: string;
  /** The title of the item that this one rewords. */
  was?: string;
  /** Left out, the item keeps the one it had; empty, it is dropped. */
  verify?: string;
}

export interface VerifyResult {
  /** `not_run`: the command was refused or stopped, which says nothing about the work. */
  verdict: "passed" | "failed" | "not_run";
  check?: string[];
  untested?: boolean;
}

export function requireDistinct(inputs: ItemInput[], noun: string): void {
  for (const field of ["title", "id"] as const) {
    const values = inputs.flatMap((input) => input[field] ?? []);
    const twice = values.find((value, index) => values.indexOf(value) !== index);
    if (twice !== undefined) throw new PlanError(`Two ${noun} have ${quote(twice)}. Give each its own.`);
  }
}

/**
 * For each input, the old item that it stands for: the one with its title, else an open one with its id.
 * A finished item is never matched by id, or new work that reuses an id would inherit its evidence.
 */
export function matchItems<Old extends Item>(inputs: ItemInput[], old: Old[]): (Old | undefined)[] {
  const byTitle = inputs.map(({ title, was = title }) => old.find((item) => item.title === was));
  const isFree = (item: Item): boolean =>
    !byTitle.includes(item as Old) &&
    ("done" in item ? !item.done : item.status !== "completed" && !item.addedByUser);
  return inputs.map(
    ({ id }, index) =>
      byTitle[index] ??
      old.find((item, at) => id !== undefined && (item.id ?? String(at + 1)) === id && isFree(item)),
  );
}

/** The fields that todos and phases share, carried over from the old item unless the input changes them. */
export function rewriteItem(
  plan: Plan,
  input: ItemInput,
  old: Item | undefined,
  key: number,
): Pick<Item, "key" | "id" | "title" | "verify" | "verdict" | "check" | "untested"> {
  const verify = (input.verify ?? old?.verify) || undefined;
  const kept =
    old && verify === old.verify ? { verdict: old.verdict, check: old.check, untested: old.untested } : {};
  // A failed command that is put back brings its failure along, or dropping it once more would be silent.
  const restored = plan.abandoned.findLast((entry) => entry.title === input.title && entry.verify === verify);
  const evidence = restored && !kept.verdict ? { verdict: "failed" as const, check: restored.check } : kept;
  return { key, id: input.id ?? old?.id, title: input.title, verify, ...evidence };
}

/** The plan's abandoned checks, once `before` has been rewritten as `after`. */
export function abandonedAfter(plan: Plan, before: Item[], after: Item[]): Plan["abandoned"] {
  const dropped = before.flatMap(({ key, title, verify, verdict, check }) =>
    verify && verdict === "failed" && !after.some((item) => item.key === key && item.verify === verify)
      ? [{ title, verify, check }]
      : [],
  );
  const restored = ({ title, verify }: Plan["abandoned"][number]): boolean =>
    after.some((item) => item.title === title && item.verify === verify);
  return [...plan.abandoned, ...dropped].filter((entry) => !restored(entry)).slice(-20);
}

export function withResult<Target extends Item>(
  item: Target,
  { verdict, check, untested }: VerifyResult,
): Target {
  return verdict === "not_run" ? item : { ...item, verdict, check, untested };
}
