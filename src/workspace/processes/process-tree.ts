import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  findAdopter,
  haveAllEndedSince,
  listFromProc,
  listFromPs,
  type ProcessEntry,
  readProcess,
} from "./process-table";
import { createWatchdog, type Watched } from "./watchdog";

/** A shell and all that it started. It is ended if Tally dies, until `release`. */
export interface ProcessTree {
  /** To be asked often once the shell has exited: it also forgets the ids that others may now be given. */
  isAlive(): Promise<boolean>;
  end(): Promise<void>;
  release(): void;
}

export const MARK_VARIABLE = "TALLY_COMMAND";
/** For cleaning up after SIGTERM. Stop as a whole has 200 ms. */
const GRACE_MS = 100;
const KILL_WAIT_MS = 1000;
const POLL_MS = 10;
/** Too short for process ids to go all the way round. */
const BRIEF_MS = 1000;

// esbuild.js copies the script next to the bundles.
const endWithTally = createWatchdog("/bin/sh", [join(__dirname, "watchdog.sh")], { PATH: "/usr/bin:/bin" });

let lastMarkedAt = 0;

/** A value for `MARK_VARIABLE` that no other command has. It changes only as a time does, which `steady` ignores. */
export function newMark(): string {
  lastMarkedAt = Math.max(Date.now(), lastMarkedAt + 1);
  return `${process.pid}-${lastMarkedAt}`;
}

/** For the moment in which a shell is running and its id is not known yet. */
export function watchMark(mark: string): Watched {
  return endWithTally(`0:${mark}`);
}

/**
 * `leader` leads a session. Its process group is not enough: `timeout` and many test runners put their children
 * in groups of their own, and a daemon leaves its session and its parent too. That one still carries `mark`.
 */
export function processTree(
  leader: number,
  mark: string,
  hasProc = process.platform === "linux",
  knownAdopter?: number,
): ProcessTree {
  const begunAt = performance.now();
  const first = hasProc ? readProcess(leader) : undefined;
  const since = first?.startedAt ?? 0;
  // Remembered, as the parent that led to a session may be the first to die.
  let members: ProcessEntry[] = [
    { pid: leader, parent: 0, group: leader, session: leader, startedAt: since },
  ];
  /** Once the mark has reached a program of the user's, whatever they start there has it too. */
  let hasLeaked = false;
  let searching: Promise<Set<number>> | undefined;
  const entry = (): string => [since, hasLeaked ? "leaked" : mark, ...sessionsOf(members)].join(":");
  const watched = endWithTally(entry());

  /** The sessions of the orphans that carry the mark. */
  async function findDaemons(all: ProcessEntry[], known: Set<number>): Promise<number[]> {
    const marked = all.filter(({ isMarked, session }) => isMarked && !known.has(session));
    if (marked.length === 0) return [];
    const older = all.filter(({ startedAt }) => startedAt < since);
    const isUnderInit = !marked.some(({ parent }) => parent !== 1 && older.some(({ pid }) => pid === parent));
    const adopter = knownAdopter ?? (isUnderInit ? 1 : await findAdopter());
    const pids = new Set(all.map(({ pid }) => pid));
    hasLeaked ||= marked.some(({ parent, session }) =>
      older.some((other) => other.session === session || (other.pid === parent && parent !== adopter)),
    );
    if (hasLeaked) return [];
    return marked
      .filter(({ parent }) => parent === adopter || !pids.has(parent))
      .filter(({ pid, session }) => pid === session || !pids.has(session))
      .map(({ session }) => session);
  }

  /** Renews `members`. Returns their sessions, and those that they were in a moment ago. */
  function findMembers(): Promise<Set<number>> {
    // One at a time, or an older listing might replace a newer one.
    return (searching ??= search().finally(() => (searching = undefined)));
  }

  async function search(): Promise<Set<number>> {
    const all = await (first
      ? listFromProc(`${MARK_VARIABLE}=${mark}`, since)
      : listFromPs().catch(() => members.filter(isStillThere)));
    const sessions = sessionsOf(members);
    // The number of a session that has emptied may be given to any process, such as the user's next shell.
    for (const { pid, startedAt } of all.filter(({ pid }) => sessions.has(pid)))
      if (!members.some((known) => known.pid === pid && known.startedAt === startedAt)) sessions.delete(pid);
    for (const session of await findDaemons(all, sessions)) sessions.add(session);
    let count;
    do {
      count = sessions.size;
      members = all.filter(({ session }) => sessions.has(session));
      const pids = new Set(members.map(({ pid }) => pid));
      for (const { parent, session } of all) if (pids.has(parent)) sessions.add(session);
    } while (count < sessions.size);
    watched.change(entry());
    return sessions;
  }

  function isStillThere({ pid, group, session, startedAt }: ProcessEntry): boolean {
    if (!first) return signalGroup(group, 0);
    const now = readProcess(pid);
    return now?.startedAt === startedAt && now.session === session && !now.hasEnded;
  }

  /** Signals all that can be found, and waits for those to end. Returns whether there were any. */
  async function signalAll(signal: NodeJS.Signals, waitMs: number): Promise<boolean> {
    const deadline = performance.now() + waitMs;
    // A session's own group too, for a process that forks and exits too fast to be listed.
    const sessions = await findMembers();
    const found = members;
    for (const group of new Set([...sessions, ...found.map(({ group }) => group)]))
      signalGroup(group, signal);
    while (found.some(isStillThere) && performance.now() < deadline) await sleep(POLL_MS);
    return found.length > 0;
  }

  return {
    release: () => watched.release(),
    async isAlive() {
      const staying = sessionsOf(members.filter(isStillThere)).size;
      if (staying > 0 && staying === sessionsOf(members).size) return true;
      // Most commands leave nothing, and listing a desktop's processes takes longer than they do.
      const isBrief = performance.now() - begunAt < BRIEF_MS;
      if (first ? isBrief && haveAllEndedSince(leader) : staying === 0) members = [];
      else await findMembers();
      return members.length > 0;
    },
    async end() {
      await signalAll("SIGTERM", GRACE_MS);
      // Again and again, for those that fork meanwhile. One that runs as another user outlasts this.
      const deadline = performance.now() + KILL_WAIT_MS;
      while (performance.now() < deadline && (await signalAll("SIGKILL", GRACE_MS)));
    },
  };
}

function sessionsOf(entries: ProcessEntry[]): Set<number> {
  return new Set(entries.map(({ session }) => session));
}

function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return group > 1 && process.kill(-group, signal);
  } catch {
    return false;
  }
}
