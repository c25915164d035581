import { sha256 } from "../src/text/hash";

export interface Random {
  /** From 0 up to, but not including, 1. */
  fraction(): number;
  between(least: number, most: number): number;
  pick<Item>(items: readonly Item[]): Item;
  shuffle<Item>(items: readonly Item[]): Item[];
}

/** The same key gives the same draws on every machine. */
export function randomFor(...key: (string | number)[]): Random {
  let draws = 0;
  const fraction = (): number => parseInt(sha256(`${key.join(" ")} ${draws++}`).slice(0, 8), 16) / 2 ** 32;
  const between = (least: number, most: number): number =>
    least + Math.floor(fraction() * (most - least + 1));
  return {
    fraction,
    between,
    pick(items) {
      const item = items[between(0, items.length - 1)];
      if (item === undefined) throw new Error("There is nothing to pick from.");
      return item;
    },
    shuffle: (items) =>
      items
        .map((item) => ({ item, place: fraction() }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}
