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
