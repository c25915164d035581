/** How many items the two have in common at their start, and how many of the rest at their end. */
export function sharedEnds(one: ArrayLike<string>, other: ArrayLike<string>): [head: number, tail: number] {
  const shorter = Math.min(one.length, other.length);
  let [head, tail] = [0, 0];
  while (head < shorter && one[head] === other[head]) head++;
  while (head + tail < shorter && one[one.length - 1 - tail] === other[other.length - 1 - tail]) tail++;
  return [head, tail];
}
