import { existsSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "./environment";
import { outputOf } from "./launch";

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  session: number;
  /** In clock ticks since boot. */
  startedAt: number;
  /** Whether its environment holds the mark that was asked about. */
  isMarked?: boolean;
}

const MAX_ROUNDS = 10;
const EXEC_WAIT_MS = 3;
const EXITING_FLAG = 4;
const FEW_IDS = 64;

/** From Linux's /proc. Returns nothing for a process that has ended, even if nobody has collected its exit code. */
export function readProcess(
  pid: number,
): (ProcessEntry & { hasEnded: boolean; isExiting: boolean; isLoading: boolean }) | undefined {
  const stat = readProc(pid, "stat");
  if (!stat) return undefined;
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [parent = 0, group = 0, session = 0] = fields.slice(1, 4).map(Number);
  return {
    pid,
    parent,
    group,
    session,
    startedAt: Number(fields[19]),
    // The state is the first thread's, which the others may outlive.
    hasEnded: (fields[0] === "Z" || fields[0] === "X") && Number(fields[17]) <= 1,
    isExiting: (Number(fields[6]) & EXITING_FLAG) !== 0,
    // A program that is being loaded has no environment yet. Nor has a kernel thread, whose session is 0.
    isLoading: session !== 0 && fields[48] === "0",
  };
}

/** The running processes on Linux. `mark` is looked for in those that started at `since` or later. */
export async function listFromProc(mark: string, since: number): Promise<ProcessEntry[]> {
  const entries = new Map<number, ProcessEntry>();
  const settled = new Set<number>();
  const doubted = new Set<number>();
  // A process that forks and exits during one listing hides its child from that listing.
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const pids = readdirSync("/proc")
      .map(Number)
      .filter((pid) => pid > 0 && !settled.has(pid));
    if (pids.length === 0) break;
    for (const pid of pids) {
      const entry = readProcess(pid);
      settled.add(pid);
      entries.delete(pid);
      if (!entry || entry.hasEnded) continue;
      entries.set(pid, entry);
      if (entry.startedAt < since) continue;
      const environment = readProc(pid, "environ");
      entry.isMarked = environment?.includes(mark);
      if (environment) continue;
      if (!doubted.has(pid) || entry.isExiting || (environment === "" && entry.isLoading))
        settled.delete(pid);
      doubted.add(pid);
    }
    if (round > 0 && pids.some((pid) => !settled.has(pid))) await sleep(EXEC_WAIT_MS);
  }
  return [...entries.values()];
}

/**
 * Whether all processes that were started since `pid` have ended, as it has; false if that is not quick to tell.
 * Linux hands out ids in order, so this holds only while they cannot have gone all the way round.
 */
export function haveAllEndedSince(pid: number): boolean {
  const lastId = (): number => Number(readProc("sys", "kernel/ns_last_pid"));
  const last = lastId();
  if (!(last >= pid && last - pid < FEW_IDS)) return false;
  for (let id = pid; id <= last; id++) if (existsSync(`/proc/${id}`)) return false;
  return lastId() === last;
}

let adopter: Promise<number> | undefined;

/** The process that becomes the parent of our orphans: init, or one that stands in for it, as `systemd --user` does. */
export function findAdopter(): Promise<number> {
  return (adopter ??= outputOf("/bin/sh", ["-c", "sleep 2 > /dev/null 2>&1 & echo $!"], {
    env: { PATH: "/usr/bin:/bin" },
    cwd: "/",
  })
    .then(
      (stdout) => readProcess(Number(stdout))?.parent,
      () => undefined,
    )
    .then((pid) => {
      if (pid === undefined) adopter = undefined;
      return pid ?? 1;
    }));
}

/** For systems without /proc. `ps` has no portable word for a session, so the group stands in for it. */
export async function listFromPs(): Promise<ProcessEntry[]> {
  const columns = ["pid", "ppid", "pgid", "stat"].flatMap((name) => ["-o", `${name}=`]);
  const stdout = await outputOf(findProgram("ps") ?? "/bin/ps", ["-A", ...columns], {
    env: {},
    timeout: 2000,
  });
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]/gm)].map((row) => {
    const [pid = 0, parent = 0, group = 0] = row.slice(1).map(Number);
    return { pid, parent, group, session: group, startedAt: 0 };
  });
}

function readProc(folder: number | string, name: string): string | undefined {
  try {
    return readFileSync(`/proc/${folder}/${name}`, "latin1");
  } catch {
    return undefined;
  }
}
