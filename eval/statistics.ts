import { sum } from "../src/text/counts";

/** A share from 0 to 1, or a difference of two, with its 95% confidence interval. */
export interface Estimate {
  value: number;
  interval?: [low: number, high: number];
}

const Z = 1.96;
const T_BY_FREEDOM = [NaN, 12.706, 4.303, 3.182, 2.776];

export function mean(values: number[]): number {
  return sum(values, (value) => value) / values.length;
}

/** Wilson's interval, which holds at 0% and 100% too. */
export function accuracy(right: number, total: number): Estimate {
  const centre = (right + Z ** 2 / 2) / (total + Z ** 2);
  const margin = (Z * Math.sqrt((right * (total - right)) / total + Z ** 2 / 4)) / (total + Z ** 2);
  return { value: right / total, interval: [Math.max(centre - margin, 0), Math.min(centre + margin, 1)] };
}

/**
 * The mean of paired differences. Seeds of one chat may fail together, so the standard error is the larger of
 * that over chats and that over seeds. Where the differences do not vary, the data give no interval.
 */
export function pairedDifference(pairs: { chat: number; difference: number }[]): Estimate {
  const value = mean(pairs.map(({ difference }) => difference));
  function marginOver(groups: number[]): number {
    const sums = new Map<number, number>();
    pairs.forEach(({ difference }, index) => {
      const group = groups[index] ?? 0;
      sums.set(group, (sums.get(group) ?? 0) + difference - value);
    });
    const freedom = sums.size - 1;
    const squares = sum(sums.values(), (each) => each ** 2);
    const t = T_BY_FREEDOM[freedom] ?? Z + 2.37 / freedom + 3.4 / freedom ** 2;
    return (t * Math.sqrt((squares * sums.size) / freedom)) / pairs.length;
  }
  const margin = Math.max(marginOver(pairs.map(({ chat }) => chat)), marginOver([...pairs.keys()]));
  return margin > 0
    ? { value, interval: [Math.max(value - margin, -1), Math.min(value + margin, 1)] }
    : { value };
}
