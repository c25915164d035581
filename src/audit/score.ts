export interface Score {
  checked: number;
  matched: number;
}

/** Rounded down, so that only a faultless record reads 100%. */
export function percent({ checked, matched }: Score): string {
  return checked === 0 ? "–" : `${Math.floor((1000 * matched) / checked) / 10}%`;
}
