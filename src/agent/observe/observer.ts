import { within } from "../../tools/within";
import type { ProbeName, Reading, ReadingOf } from "../../transcript/readings";

export interface Observer {
  /** A write, a command or the user may have changed anything. */
  invalidate(): void;
  /** Refreshes what is out of date, for `waitMs` at most. Slower probes go on in the background. */
  observe(
    names: ProbeName[],
    waitMs: number,
    signal: AbortSignal,
  ): Promise<{ readings: Reading[]; late: ReadingOf<"clock">["late"] }>;
  close(): void;
}

interface Watch {
  probe: Probe;
  running?: Promise<void>;
  last?: { readAt: number; generation: number };
  tookMs?: number;
}

/** A probe that takes longer is not waited for when nothing but time has passed. Nor is one that would be late. */
const SLOW_MS = 30;

export function createObserver(probes: Probe[]): Observer {
  const watches: Watch[] = probes.map((probe) => ({ probe }));
  const closing = new AbortController();
  const arrived: Reading[] = [];
  let generation = 0;

  async function refresh(watch: Watch): Promise<void> {
    const started = { readAt: Date.now(), generation };
    try {
      const reading = await watch.probe.read(closing.signal);
      if (reading) arrived.push(reading);
      watch.last = started;
      watch.tookMs = Date.now() - started.readAt;
    } catch {
      // It is reported as late, with its last reading's age.
    }
  }

  return {
    invalidate: () => void generation++,
    close: () => closing.abort(),

    async observe(names, waitMs, signal) {
      // Starting a probe takes time too, which is part of the wait.
      const deadline = performance.now() + waitMs;
      const due = watches.filter(
        ({ probe, last }) =>
          names.includes(probe.name) &&
          !(last?.generation === generation && probe.staysTrue(Date.now() - last.readAt)),
      );
      const current = new Set<Watch>();
      // One that is still running from an earlier turn is not waited for again.
      const started = due
        .filter((watch) => !watch.running)
        .map((watch) => {
          const before = watch.last;
          const running = (watch.running = refresh(watch).then(() => {
            watch.running = undefined;
            if (watch.last !== before) current.add(watch);
          }));
          const isOnlyOld = before?.generation === generation && watch.probe.staysTrue(0);
          return (watch.tookMs ?? 0) > (isOnlyOld ? SLOW_MS : waitMs) ? Promise.resolve() : running;
        });
      await within(Promise.all(started), Math.max(deadline - performance.now(), 0), signal);
      const late = due
        .filter((watch) => !current.has(watch))
        .map(({ probe, last }) => ({ probe: probe.name, readAt: last?.readAt }));
      return { readings: arrived.splice(0), late };
    },
  };
}

/** One way of looking outside the conversation. It may be slow, and it may fail. */
export interface Probe {
  name: ProbeName;
  /** Whether a reading from `ageMs` ago will do, when the agent has had no effect since. */
  staysTrue(ageMs: number): boolean;
  /** Nothing means that there is nothing to log. */
  read(signal: AbortSignal): Promise<Reading | undefined>;
}
