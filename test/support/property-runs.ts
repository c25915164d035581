/** The same few cases on every run. `TALLY_FUZZ=20` tries twenty times as many, from a new seed. */
export function propertyRuns(usual) {
  const factor = Number(process.env.TALLY_FUZZ);
  return factor ? { numRuns: usual * factor } : { numRuns: usual, seed: 1 };
}
