const START = Date.UTC(2026, 2, 2, 10, 30);

export interface Clock {
  advance(ms: number): void;
  restore(): void;
}

/**
 * Stops this process's clocks. Nine minutes can then pass in no time, the model's own speed uses up no budget,
 * and every arm gets the same stamps and durations.
 */
export function stopClock(): Clock {
  const real = { date: Date.now, performance: performance.now.bind(performance) };
  const origin = Math.ceil(real.performance());
  let passed = 0;
  Date.now = () => START + passed;
  performance.now = () => origin + passed;
  return {
    advance: (ms) => void (passed += ms),
    restore() {
      Date.now = real.date;
      performance.now = real.performance;
    },
  };
}
