/** How many items the two have in common at their start, and how many of the rest at their end. */
export function sharedEnds(one: ArrayLike<string>, other: ArrayLike<string>): [head: number, tail: number] {
  const shorter = Math.min(one.length, other.length);
  let [head, tail] = [0, 0];
  while (head < shorter && one[head] === other[head]) head++;
  while (head + tail < shorter && one[one.length - 1 - tail] === other[other.length - 1 - tail]) tail++;
  return [head, tail];
}

/** The items of `after` that `before` does not account for. Two with one identity count as two. */
export function addedTo<Item>(before: Item[], after: Item[], identityOf: (item: Item) => string): Item[] {
  const left = new Map<string, number>();
  for (const identity of before.map(identityOf)) left.set(identity, (left.get(identity) ?? 0) + 1);
  return after.filter((item) => {
    const count = left.get(identityOf(item)) ?? 0;
    left.set(identityOf(item), count - 1);
    return count <= 0;
  });
}
