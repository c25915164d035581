import { setTimeout as sleep } from "node:timers/promises";
import { listFromProc, listFromPs, type ProcessEntry, readProcess } from "./process-table";
import { createWatchdog } from "./watchdog";

/** A shell and all that it started. It is ended if Tally dies, until `release`. */
export interface ProcessTree {
  isAlive(): Promise<boolean>;
  end(): Promise<void>;
  release(): void;
}

export const MARK_VARIABLE = "TALLY_COMMAND";
/** For cleaning up after SIGTERM. Stop as a whole has 200 ms. */
const GRACE_MS = 100;
const KILL_WAIT_MS = 1000;
const POLL_MS = 10;

/** The same search as below, less the parents. Each entry is `leader:since:mark`. */
const WATCHDOG = `
while read -r line; do entries=$line; done
each() { for file in /proc/[0-9]*/stat; do read -r stat < "$file" && $1 \${stat##*) }; done; }
sort_out() {
  [ "\${20}" -lt "$since" ] && older="$older$4 "
  case $marked in *"\${file%stat}"*) ours="$ours$4 " ;; esac
}
end() {
  case $older in *" $4 "*) return ;; esac
  case $ours in *" $4 "*) [ "$3" -gt 1 ] && kill -s KILL -- "-$3" ;; esac
}
for entry in $entries; do
  leader=\${entry%%:*} rest=\${entry#*:}
  since=\${rest%:*} older=" " ours=" $leader "
  kill -s KILL -- "-$leader"
  marked=$(grep -lF "${MARK_VARIABLE}=\${rest#*:}" /proc/[0-9]*/environ)
  each sort_out
  each end
done`;

const endWithTally = createWatchdog("/bin/sh", ["-c", WATCHDOG], { PATH: "/usr/bin:/bin" });

let lastMarkedAt = 0;

/** A value for `MARK_VARIABLE` that no other command has. It changes only as a time does, which `steady` ignores. */
export function newMark(): string {
  lastMarkedAt = Math.max(Date.now(), lastMarkedAt + 1);
  return `${process.pid}-${lastMarkedAt}`;
}

/**
 * `leader` leads a session. Its process group is not enough: `timeout` and many test runners put their children
 * in groups of their own, and a daemon leaves its session and its parent too. That one still carries `mark`.
 */
export function processTree(
  leader: number,
  mark: string,
  hasProc = process.platform === "linux",
): ProcessTree {
  const first = hasProc ? readProcess(leader) : undefined;
  const since = first?.startedAt ?? 0;
  const release = endWithTally(`${leader}:${since}:${mark}`);
  // A session is remembered, as the parent that led to it may be the first to die.
  let sessions = new Set([leader]);
  let members: ProcessEntry[] = [];

  async function findMembers(): Promise<ProcessEntry[]> {
    const all = await (first
      ? listFromProc(`${MARK_VARIABLE}=${mark}`, since)
      : listFromPs().catch(() => []));
    // A program such as `code` hands its environment to one that the user had started. That is not ours.
    const older = new Set(all.flatMap(({ session, startedAt }) => (startedAt < since ? [session] : [])));
    const candidates = all.filter(({ session }) => !older.has(session));
    for (const { session, isMarked } of candidates) if (isMarked) sessions.add(session);
    for (let known = 0; known < sessions.size;) {
      known = sessions.size;
      members = candidates.filter(({ session }) => sessions.has(session));
      const pids = new Set(members.map(({ pid }) => pid));
      for (const { parent, session } of candidates) if (pids.has(parent)) sessions.add(session);
    }
    // The number of an empty session may be given to a process that is not ours.
    sessions = new Set([leader, ...members.map(({ session }) => session)]);
    return members;
  }

  function isStillThere({ pid, group, startedAt }: ProcessEntry): boolean {
    if (!first) return signalGroup(group, 0);
    const now = readProcess(pid);
    return now?.startedAt === startedAt && !now.hasEnded;
  }

  /** Signals all that can be found, and waits for those to end. Returns whether there were any. */
  async function signalAll(signal: NodeJS.Signals, waitMs: number): Promise<boolean> {
    const deadline = performance.now() + waitMs;
    const found = await findMembers();
    for (const group of new Set([leader, ...found.map(({ group }) => group)])) signalGroup(group, signal);
    while (found.some(isStillThere) && performance.now() < deadline) await sleep(POLL_MS);
    return found.length > 0;
  }

  return {
    release,
    isAlive: async () =>
      members.some(isStillThere) || (first ? (await findMembers()).length > 0 : signalGroup(leader, 0)),
    async end() {
      await signalAll("SIGTERM", GRACE_MS);
      // Again and again, for those that fork meanwhile. One that runs as another user outlasts this.
      const deadline = performance.now() + KILL_WAIT_MS;
      while (performance.now() < deadline && (await signalAll("SIGKILL", GRACE_MS)));
    },
  };
}

function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return group > 1 && process.kill(-group, signal);
  } catch {
    return false;
  }
}
